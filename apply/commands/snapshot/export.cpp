#include "apply/commands/snapshot/commands.hpp"
#include "apply/commands/snapshot/files.hpp"
#include "apply/commands/snapshot/manifest.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"

#include "apply/commands/snapshot/schema_scripts.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/source_snapshot.hpp"
#include "apply/read/source_state.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "apply/subscribe/member_planner.hpp"
#include "apply/subscribe/selection.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/progress.hpp"
#include "common/base/ranges.hpp"
#include "common/db/copy_format.hpp"

namespace synchpoint::apply {
namespace {

namespace fs = std::filesystem;

// Holds the snapshot's id until it is whole, so that another try takes over what the source keeps
// for it.
constexpr const char* kUnfinished = "unfinished";

void remove_contents(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : {"manifest.json", "manifest.draft", "manifest.sha256", "data", "schema"})
    fs::remove_all(folder / name, ignored);
}

// Returns the snapshot's id.
std::string claim_folder(const fs::path& folder) {
  try {
    fs::create_directories(folder);
    const auto unfinished = read_small_file(folder / kUnfinished);
    if (!fs::is_empty(folder) && (!unfinished || fs::exists(folder / "manifest.json"))) {
      throw UsageError("{} is not empty. Give --to a new folder.", folder.string());
    }
    std::string id = unfinished.value_or("").empty() ? random_token() : *unfinished;
    write_file(folder, kUnfinished, id);
    remove_contents(folder);
    for (const char* name : {"data", "schema"}) fs::create_directory(folder / name);
    return id;
  } catch (const fs::filesystem_error& error) {
    throw UsageError("cannot use {}: {}. Give --to another folder.", folder.string(),
                     error.code().message());
  }
}

class Export {
 public:
  Export(Source& source, const std::string& set_name, std::vector<MemberPlan> plans,
         const fs::path& folder, bool whole_schema, const TableSelection& selection = {})
      : source_(source),
        plans_(std::move(plans)),
        folder_(fs::absolute(folder)),
        manifest_{claim_folder(folder_), set_name, source.connection->address().label()},
        holder_(manifest_.holder(folder_)) {
    manifest_.whole_schema = whole_schema;
    manifest_.distribution_address = distribution_label(source.connection->address());
    if (!selection.is_fixed)
      manifest_.later = {.match = selection.patterns(), .exclude = selection.exclude};
  }

  void run(Duration wait) {
    try {
      write_files(wait);
    } catch (const std::exception& error) {
      remove_contents(folder_);
      const auto* known = dynamic_cast<const Error*>(&error);
      if (known == nullptr || known->code() != ExitCode::TryLater) {
        give_up();
      } else {
        log::warning(
            "the source keeps changes for {0} until this command is repeated. To give them up, "
            "run: synchpoint-apply release --from {0}",
            shell_word(folder_.string()));
      }
      throw;
    }
    fs::remove(folder_ / kUnfinished);
    for (const Manifest::Table& table : manifest_.tables) {
      fmt::print("{}: {} in {}\n", to_string(table.definition.member.source),
                 count_of(table.rows, "row"), table.file.name);
    }
    fmt::print(
        "wrote {} at position {}. The source keeps the later changes for its retention_limit, or "
        "until you run: synchpoint-apply release --from {}\n",
        folder_.string(), manifest_.position.value, shell_word(folder_.string()));
  }

 private:
  void write_files(Duration wait) {
    manifest_.scripts = write_schema_scripts(source_, plans_, folder_, manifest_.whole_schema);
    std::vector<Registration*> registrations;
    for (MemberPlan& plan : plans_) registrations.push_back(&plan.registration);
    const auto snapshot =
        await_snapshot(source_, holder_, map_to(plans_, &MemberPlan::member), registrations, wait);
    const SourceProgress progress = source_.control->progress();
    manifest_.source_id = progress.source_id;
    manifest_.epoch = progress.epoch;
    manifest_.position = snapshot->position();
    manifest_.token = source_.control->commits_from(snapshot->position(), 1).at(0).token;
    manifest_.snapshot = snapshot->id();
    fault_point("snapshot-after-snapshot");
    for (const MemberPlan& plan : plans_)
      write_table(plan, snapshot->table(plan.registration),
                  {snapshot->position(), snapshot->time()});
    snapshot->end();

    manifest_.restore_check = source_.control->send_tracer();
    source_.control->hold_from(holder_, manifest_.position);
    for (const char* name : {"data", "schema"}) sync_folder(folder_ / name);
    fault_point("snapshot-before-manifest");
    write_manifest(folder_, manifest_);
  }

  void write_table(const MemberPlan& plan, const TableShape& table, const CopyFacts& facts) {
    FileWriter file(folder_, fmt::format("data/{:04}_{}.tsv", manifest_.tables.size() + 1,
                                         plain_name(plan.member.target.table, 40)));
    const Select select =
        select_rows(source_, plan.registration, table, plan.member, plan.mapping, facts);
    int64_t rows = 0;
    try {
      Progress progress("writing " + to_string(table.name), source_.engine->estimate_rows(select));
      const auto stream = source_.connection->stream(select);
      std::string lines;
      for (RowBatch batch; stream->next(batch); throw_if_stop_requested()) {
        lines.clear();
        for (const Row row : batch) postgresql::encode_copy_line(row, batch.width(), lines);
        file.write(lines);
        rows += static_cast<int64_t>(batch.size());
        progress.add(batch.size());
      }
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw Failure("{}", unreadable(plan.registration, error));
    }
    manifest_.tables.push_back({{plan.member, plan.mapping}, file.finish(), rows});
  }

  // On another connection, since an abandoned stream takes its own along.
  void give_up() const {
    try {
      Source(source_.connection->address()).control->withdraw(holder_);
      std::error_code ignored;
      fs::remove(folder_ / kUnfinished, ignored);
    } catch (const Error& error) {
      log::warning("the source still keeps changes for {}: {}", folder_.string(), error.what());
    }
  }

  Source& source_;
  std::vector<MemberPlan> plans_;
  fs::path folder_;
  Manifest manifest_;
  Reader holder_;
};

std::vector<MemberPlan> plans_of(Source& source, ChosenSet& found) {
  SourceState state = read_source_state(source, found.set);
  if (state.progress.source_id != found.set.source_id) {
    throw UsageError("{} is not the source of set {}", source.connection->address().label(),
                     found.set.name);
  }
  std::vector<MemberPlan> plans;
  for (Member& member : found.chosen) {
    Registration* registration = state.registration_of(member);
    if (member.refresh_only || member.state == MemberState::Dropped) {
      log::warning("{} takes no changes, so it is left out", to_string(member.target));
    } else if (!member.is_plain_copy()) {
      log::warning("{} is no plain copy of a table, so it is left out", to_string(member.target));
    } else if (registration == nullptr || registration->shape_level != member.shape_level) {
      throw TryLater(
          "{} has yet to follow a change of its source. Run 'synchpoint-apply run' first.",
          to_string(member.target));
    } else {
      registration->columns = read_columns(source.store(), registration->id);
      life::restore(member, MemberState::NeedsRefresh);  // whatever it is at that target
      plans.push_back({*registration, member,
                       live_columns(found.target.control.mapping(found.set.name, member.id()))});
    }
  }
  if (plans.empty())
    throw UsageError("set {} has no plain copy that takes changes", found.set.name);
  return plans;
}

}  // namespace

void write_snapshot(const Address& source_address, const std::string& set_name,
                    const TableRequest& request, const fs::path& folder, bool whole_schema,
                    Duration wait) {
  Source source(source_address);
  std::vector<MemberPlan> plans =
      map_to(select_registrations(source, request), [](const Registration& registration) {
        if (registration.ccd || registration.view)
          throw UsageError("a snapshot is of tables that Capture reads, and {} is none",
                           to_string(registration.source));
        const Member member{.source = registration.source,
                            .registration_id = registration.id,
                            .target = registration.source,
                            .target_prefix = "",
                            .shape_level = registration.shape_level,
                            .row_detail = RowDetail::Key};
        return MemberPlan{registration, member, default_mapping(member, registration)};
      });
  apply_column_flags(source, request, {}, plans);
  // A rule could not pass these on to a later table.
  const bool makes_rules = request.columns.empty() && !request.filter;
  Export(source, set_name, std::move(plans), folder, whole_schema,
         makes_rules ? request.selection : TableSelection())
      .run(wait);
}

void write_snapshot(const SetChoice& choice, const fs::path& folder, bool whole_schema,
                    Duration wait) {
  ChosenSet found(choice);
  if (!found.set.has_captured_member)
    throw UsageError("set {} is refresh-only, so it has no position to mirror from",
                     found.set.name);
  Source source(found.set, choice.source);
  if (source.is_feed())
    throw UsageError("set {} reads CCDs, and a snapshot is of tables that Capture reads",
                     found.set.name);
  std::vector<MemberPlan> plans = plans_of(source, found);
  found.lock.reset();
  Export(source, found.set.name, std::move(plans), folder, whole_schema || found.set.whole_schema)
      .run(wait);
}

void release_snapshot(const fs::path& folder, const std::optional<Address>& source_address) {
  const auto unfinished =
      fs::exists(folder / "manifest.json") ? std::nullopt : read_small_file(folder / kUnfinished);
  if (unfinished && !source_address)
    throw UsageError("{} is an unfinished snapshot, which names no source. Give --source.",
                     folder.string());
  const Manifest manifest = unfinished ? Manifest{*unfinished} : read_manifest(folder);
  const Source source(unfinished ? *source_address : manifest.source(source_address));
  if (!unfinished && source.control->progress().source_id != manifest.source_id) {
    throw UsageError("{} is not the snapshot's source", source.connection->address().label());
  }
  source.control->withdraw_all_sets(manifest.holder(folder).target_id);
  fmt::print("the source no longer keeps changes for {}\n", folder.string());
}

}  // namespace synchpoint::apply
