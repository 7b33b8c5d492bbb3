#include "apply/subscribe/replicas.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/model/member_error.hpp"
#include "apply/replica/key_series.hpp"
#include "apply/replica/outbox.hpp"
#include "apply/replica/resolution.hpp"
#include "apply/replica/unsettled.hpp"
#include "apply/replica/upload_point.hpp"
#include "apply/write/triggers.hpp"
#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/engines/registry.hpp"
#include "common/source/installation.hpp"
#include "common/source/registering.hpp"

namespace synchpoint::apply {
namespace {

constexpr Duration kCaptureWait = std::chrono::seconds(30);

std::vector<Member> uploading(std::vector<Member> members) {
  std::erase_if(members, std::not_fn(&Member::uploads));
  return members;
}

bool is_replica(const MemberPlan& plan) { return plan.member.kind->uploads(); }

void require_fitting_flags(const SubscribeRequest& request) {
  const KindRequest& kind = request.kind;
  for (const auto& [flag, is_given] : {std::pair{"column", !request.tables.columns.empty()},
                                       {"key", kind.key.has_value()},
                                       {"refresh-only", request.tables.refresh_only},
                                       {"changes-where", kind.change_filter.has_value()},
                                       {"target-where", kind.target_filter.has_value()}}) {
    if (is_given)
      throw UsageError(
          "a replica's rows must be the master's own, so --{} does not apply. It takes --where and "
          "--exclude-column.",
          flag);
  }
}

void require_fitting_master(const Registration& registration) {
  const std::string name = to_string(registration.source);
  if (registration.ccd || registration.view) {
    throw UsageError(
        "{} is a {}, which cannot take a replica's changes. Subscribe to the table itself.", name,
        registration.ccd ? "CCD" : "view");
  }
  if (registration.identified_by_whole_row()) {
    throw UsageError(
        "a replica needs a key that tells the rows of {0} apart at every moment. Give it one that "
        "is not deferrable: ALTER TABLE {0} ADD PRIMARY KEY (...);",
        name);
  }
}

void require_master_rights(Target& master, const std::vector<MemberPlan>& plans) {
  std::vector<TableName> tables;
  for (const MemberPlan& plan : plans) {
    if (is_replica(plan)) tables.push_back(plan.registration.source);
  }
  for (const char* name : {"uploads", "conflicts", "unsettled", "row_times"})
    tables.push_back(master.connection->control_table(name));
  Strings lacks;
  for (const TableName& name : tables) {
    auto table = master.connection->describe(name);
    if (!table) {
      lacks.push_back(fmt::format(
          "{}: it cannot be seen. GRANT SELECT, INSERT, UPDATE and DELETE on it to Apply's user.",
          to_string(name)));
      continue;
    }
    for (Column& column : table->columns) {
      if (name.table.starts_with("ibmsnap_")) column.sequence.reset();
    }
    if (const auto missing = master.session.missing_rights(*table, false))
      lacks.push_back(to_string(name) + ": " + *missing);
  }
  if (!lacks.empty())
    throw UsageError("Apply writes a replica's changes to the master:\n  {}", join(lacks, "\n  "));
}

// A table that the user has registered there must tell just as much.
void require_fitting_registration(const Registration& registration) {
  const RegistrationOptions& options = registration.options;
  if (options.before_images && options.all_columns && !options.update_as_delete_insert) return;
  throw UsageError(
      "{0} is registered at the replica, but not with before images, all its columns and updates "
      "as such. Unregister it there, with --force; subscribe then registers "
      "it.",
      to_string(registration.source));
}

// In the letter case that the replica has it in.
std::string as_typed(Target& target, const TableName& name) {
  if (!name.schema.empty()) return quote(name);
  const Strings tables = target.connection->tables_beside_control();
  const std::string* stored = find_by(
      tables, [&target](auto& each) { return target.types.fold_table(each); },
      target.types.fold_table(name.table));
  return quote(stored != nullptr ? *stored : name.table);
}

void register_replicas(Target& target, const std::vector<MemberPlan>& plans) {
  capture::Source replica = capture::open_source(target.connection->address());
  const auto lock = capture::lock_definitions(*replica.connection);
  const Registrations registered = capture_is_installed(*replica.connection)
                                       ? read_register(*replica.connection)
                                       : Registrations();
  capture::RegisterRequest request{.options = {.before_images = true}};
  for (const MemberPlan& plan : plans) {
    const Registration* old = replica_registration(target, registered, plan.member);
    const bool is_captured = old != nullptr && (old->state == RegistrationState::Active ||
                                                old->state == RegistrationState::Inactive);
    if (is_replica(plan) && !is_captured)
      request.selection.tables.push_back(as_typed(target, plan.member.target));
  }
  if (request.selection.empty()) return;
  capture::RegisterPlan plan = capture::plan_request(replica, request);
  for (capture::PlannedTable& table : plan.tables)
    table.registration.recapture = table.replaces && table.replaces->recapture;
  for (const std::string& line : capture::carry_out(replica, std::move(plan)))
    log::debug("at the replica: {}", line);
}

// So that a mistake in it shows now, and not at the first conflict.
void try_resolver(Source& source, Target& master, const MemberPlan& plan) {
  const Member& member = plan.member;
  if (!member.resolver.argument) return;
  try {
    Mapping mapping = live_columns(plan.mapping);
    std::stable_partition(mapping.begin(), mapping.end(), std::mem_fn(&MappedColumn::is_key));
    if (any_of(mapping, [&plan](auto& mapped) {
          return live_column_named(plan.registration, mapped.source_name.value()) == nullptr;
        }))
      throw TryLater(
          "{} has yet to follow a change to its master. Run 'synchpoint-apply run --once' first.",
          to_string(member.target));
    const auto table = describe_master(source, master, member, plan.registration, mapping);
    if (!table) throw_if_waiting(await_master(member));
    if (member.resolver.kind == Resolver::Kind::Sql) try_user_query(master, member, table.value());
  } catch (const MemberError& error) {
    throw UsageError("{}", error.what());
  }
}

void unregister_replicas(ChosenSet& found) {
  capture::Source replica = capture::open_source(found.target.connection->address());
  Connection& connection = *replica.connection;
  const auto lock = capture::lock_definitions(connection);
  const Registrations registered = read_whole_register(connection);
  std::vector<Registration> removed;
  for (const Member& member : found.chosen) {
    const Registration* registration =
        member.kind->uploads() ? replica_registration(found.target, registered, member) : nullptr;
    // With recapture it is the user's own, or feeds another set.
    if (registration != nullptr && !registration->recapture) removed.push_back(*registration);
  }
  if (removed.empty()) return;
  capture::remove_registrations(replica, removed);
  if (!read_register(connection).empty() ||
      !ControlTables(connection).select("regrules", "1", {}).empty())
    return;
  if (const auto idle = capture::try_lock_capture(connection)) return capture::uninstall(replica);
  log::warning(
      "the replica's Capture has nothing left to read. Stop it, and run: synchpoint-capture "
      "uninstall --source {}",
      shell_word(connection.address().label()));
}

}  // namespace

void fit_to_replica(Source& source, Target& target, const SubscribeRequest& request,
                    MemberPlan& plan) {
  Member& member = plan.member;
  if (!member.kind->uploads()) {
    if (request.kind.resolver) throw UsageError("--resolver is for --as replica");
    if (request.kind.keys_apart) throw UsageError("--keys-apart is for --as replica");
    return;
  }
  require_fitting_flags(request);
  require_fitting_master(plan.registration);
  if (is_same_database(source, target))
    throw UsageError("a replica must be in another database than its master");
  if (member.target.schema != target.types.schema_for(member.target.schema, std::nullopt))
    throw UsageError(
        "a replica's tables must be in the database that --target names. Leave out "
        "--target-schema.");
  if (request.kind.resolver) member.resolver = parse_resolver(*request.kind.resolver);
  if (request.kind.keys_apart) member.keys_apart = KeysApart::ByUser;
}

void KeySeparator::keep_apart(MemberPlan& plan) {
  if (!is_replica(plan) || !plan.is_new() || plan.member.keys_apart == KeysApart::ByUser) return;
  if (!master_) master_.emplace(source_.connection->address());
  plan.member.keys_apart = choose_key_series(*master_, target_, plan.member, plan.mapping);
}

void require_way_back(Source& source, Target& target, const std::vector<MemberPlan>& plans) {
  if (!any_of(plans, is_replica)) return;
  Target master(source.connection->address());
  master.session.ask_for_triggers(true);
  require_master_rights(master, plans);
  capture::Source replica = capture::open_source(target.connection->address());
  if (const Strings errors =
          capture::texts_of(replica.engine->check_server(), capture::Finding::Severity::Error);
      !errors.empty())
    throw UsageError("a replica is a source too, and {} cannot be one:\n  {}",
                     target.connection->address().label(), join(errors, "\n  "));
  const Registrations registered = capture_is_installed(*replica.connection)
                                       ? read_register(*replica.connection)
                                       : Registrations();
  for (const MemberPlan& plan : plans) {
    if (!is_replica(plan)) continue;
    if (const Registration* old = replica_registration(target, registered, plan.member))
      require_fitting_registration(*old);
    try_resolver(source, master, plan);
    const auto table = target.connection->describe(plan.member.target);
    if (!table) continue;
    try {
      require_triggers_at_one_end(target, *table, master.session,
                                  require_target_table(master, plan.member.source),
                                  map_to(plans, &MemberPlan::member));
    } catch (const MemberError& error) {
      throw UsageError("{}", error.what());
    }
  }
}

void open_way_back(Target& target, const std::string& set_name, std::vector<MemberPlan>& plans) {
  if (!any_of(plans, is_replica)) return;
  try {
    register_replicas(target, plans);
  } catch (const Error& error) {
    throw Failure(
        "the set is subscribed, but will not run until its tables are registered at the replica. "
        "Mend this, and subscribe again: {}",
        error.what());
  }
  Source replica(target.connection->address());

  enrol_uploads(replica, target, target.control.require_set(set_name),
                target.control.members(set_name));
  if (replica.control->capture_is_running() || !any_of(plans, &MemberPlan::is_new)) return;
  plans.back().warnings.push_back(
      "the replica's own changes need a Capture there: synchpoint-capture run --source " +
      shell_word(target.connection->address().label()));
}

void require_captured_replicas(const ChosenSet& found, Duration wait) {
  std::vector<Member> members = uploading(found.chosen);
  std::erase_if(members, [](const Member& member) {
    return !member.load_synchpoint && !member.upload_start;
  });
  if (members.empty()) return;
  Source replica(found.target.connection->address());
  await_replica_capture(replica, members, wait);
}

void require_uploaded(const ChosenSet& found) {
  if (uploading(found.chosen).empty() || !capture_is_installed(found.target.store())) return;
  require_captured_replicas(found, kCaptureWait);
  const Source replica(found.target.connection->address());
  replica.control->gather_changes();
  const Registrations registered = replica.control->registrations();
  for (const Member& member : uploading(found.chosen)) {
    const Registration* registration = replica_registration(found.target, registered, member);
    if (registration == nullptr ||
        !pending_after(member, *registration, found.set.uploaded.value()))
      continue;
    throw UsageError(
        "{} has changes that the master has not got. Upload them with 'synchpoint-apply run "
        "--once', or give them up with --force.",
        to_string(member.target));
  }
}

void close_way_back(ChosenSet& found, Source* source) {
  const auto is_of_replica = [](const Member& member) { return member.kind->uploads(); };
  if (!any_of(found.chosen, is_of_replica)) return;
  const bool is_last = !any_of(found.others, is_of_replica);
  if (source != nullptr) {
    const Reader reader = found.target.reader(found.set);
    for (const Member& member : found.chosen)
      UnsettledRows(*source->connection, reader).erase_table(member.target);
    if (is_last) UploadPointRow(*source->connection, reader).remove();
  }
  if (!capture_is_installed(found.target.store())) return;
  Source replica(found.target.connection->address());
  if (is_last) {
    replica.control->withdraw(master_reader(found.set));
  } else {
    enrol_uploads(replica, found.target, found.set, found.others);
  }
  unregister_replicas(found);
}

}  // namespace synchpoint::apply
