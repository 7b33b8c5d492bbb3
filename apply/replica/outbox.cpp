#include "apply/replica/outbox.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/read/change_queries.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {

const Registration* replica_registration(const Target& target, const Registrations& registered,
                                         const Member& member) {
  if (const Registration* exact = find_registration(registered, member.target)) return exact;
  const auto folded = [&target](const TableName& name) {
    return TableName{name.schema, target.types.fold_table(name.table)};
  };
  const auto* entry = find_by(
      registered, [&](auto& each) { return folded(each.second.source); }, folded(member.target));
  return entry == nullptr ? nullptr : &entry->second;
}

Reader master_reader(const SubscriptionSet& set) {
  return {kMasterReader, set.source_address, set.qualifier, set.name};
}

std::vector<Member> as_readers(const Target& target, const Registrations& registered,
                               const SubscriptionSet& set, const std::vector<Member>& members) {
  std::vector<Member> readers;
  for (const Member& member : members) {
    const Registration* registration =
        member.uploads() ? replica_registration(target, registered, member) : nullptr;
    if (registration == nullptr) continue;
    Member& reader = readers.emplace_back(Member{.source = registration->source,
                                                 .target = member.target,
                                                 .number = member.number,
                                                 .kind = &change_history(),
                                                 .recorded_synchpoint = set.uploaded});
    life::restore(reader, MemberState::Loaded);
  }
  return readers;
}

PruneControls enrol_uploads(Source& replica, const Target& target, const SubscriptionSet& set,
                            const std::vector<Member>& members) {
  const SourceControl& control = *replica.control;
  const Registrations registered = control.registrations();
  const std::vector<Member> readers = as_readers(target, registered, set, members);
  const auto enrol = [&](bool may_ask) {
    Transaction transaction(*replica.connection);
    PruneControls rows = control.enrol(master_reader(set), readers);
    for (const Member& reader : readers) {
      const PruneControl& row = rows.at(reader.id());
      const bool is_off = !row.start || find_registration(registered, reader.source)->state ==
                                            RegistrationState::Inactive;
      if (may_ask && is_off && !row.start_requested) control.request_start(row);
    }
    transaction.commit();
    return rows;
  };
  PruneControls rows = enrol(true);
  if (!any_of(rows, [](auto& entry) { return !entry.second.start; })) return rows;
  control.gather_changes();
  return enrol(false);
}

void await_replica_capture(Source& replica, const std::vector<Member>& members, Duration wait) {
  try {
    if (replica.control->capture_is_running())
      return void(await_tracer(replica, replica.control->send_tracer(), wait));
    if (replica.engine->is_captured_to_the_end(map_to(members, &Member::target))) return;
  } catch (const TryLater& silence) {
    log::debug("{}", silence.what());
  }
  throw TryLater(
      "the replica may have changes that its Capture has not read. First run: synchpoint-capture "
      "run --once --source {}",
      shell_word(replica.connection->address().label()));
}

std::optional<Position> pending_after(const Member& member, const Registration& registration,
                                      Position uploaded) {
  const Position after = std::max(uploaded, member.upload_start.value_or(uploaded));
  return registration.cd_new_synchpoint > after ? std::optional(after) : std::nullopt;
}

std::variant<ChangeReader::Order, Wait> order_changes(Source& replica, const Reader& reader,
                                                      const ReplicaTable& table,
                                                      Registration& registration, Position after,
                                                      Position through) {
  replica.read_columns_of(registration);
  BoundMember stored{.table = table.bound().table,
                     .key_width = table.key_width(),
                     .definition = {.source = registration.source, .kind = table.member().kind}};
  for (const std::string& name : table.bound().column_names()) {
    const RegisteredColumn* column = live_column_named(registration, name);
    if (column == nullptr || !column->replicated()) {
      return Wait{Wait::For::Capture,
                  fmt::format("the replica's Capture has yet to see the column {} of {}",
                              spell(name), to_string(registration.source))};
    }
    stored.mapping.push_back(plain_mapping(stored.definition, *column));
  }
  const std::string not_ours = fmt::format("COALESCE(uow.ibmsnap_apply_qual, '') <> {}",
                                           replica.connection->dialect().literal(reader.origin()));
  std::vector<Select> selects =
      select_changes(replica, registration, stored, {after, through, not_ours});
  return ChangeReader::Order{std::make_shared<const BoundMember>(std::move(stored)), &registration,
                             std::move(selects)};
}

}  // namespace synchpoint::apply
