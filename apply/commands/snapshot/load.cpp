#include "apply/commands/sets/commands.hpp"
#include "apply/commands/snapshot/commands.hpp"
#include "apply/commands/snapshot/manifest.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/placement.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/set/locked_set.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/control/layout.hpp"
#include "common/db/copy_format.hpp"

namespace synchpoint::apply {
namespace {

// A data file's rows, with the columns that `order` picks.
class DataFile final : public RowStream {
 public:
  DataFile(const std::filesystem::path& folder, const Manifest::Table& table,
           std::vector<size_t> order)
      : file_(folder, table.file),
        order_(std::move(order)),
        line_(table.definition.mapping.size()) {}

  bool next(RowBatch& batch) override {
    batch = RowBatch(order_.size());
    for (size_t searched = text_.size(); batch.empty() && file_.read(text_);
         searched = text_.size()) {
      size_t start = 0;
      for (size_t end = text_.find('\n', searched); end != std::string::npos;
           end = text_.find('\n', start)) {
        line_.clear();
        const std::string_view line = std::string_view(text_).substr(start, end + 1 - start);
        file_.require_fields(line, line_.width());
        postgresql::decode_copy_line(line, line_);
        for (const size_t column : order_) batch.add(line_[0][column]);
        start = end + 1;
      }
      text_.erase(0, start);
    }
    if (batch.empty() && !text_.empty())
      throw UsageError("a data file ends within a line. Write the snapshot again.");
    return !batch.empty();
  }

 private:
  FileReader file_;
  std::vector<size_t> order_;
  RowBatch line_;
  std::string text_;  // of a line that is not whole yet
};

void verify_files(const std::filesystem::path& folder, const Manifest& manifest) {
  std::vector<FileFacts> files = manifest.scripts;
  for (const Manifest::Table& table : manifest.tables) files.push_back(table.file);
  for (const FileFacts& facts : files) {
    FileReader file(folder, facts);
    for (std::string piece; file.read(piece);) piece.clear();
  }
}

// Why a target that is loaded with the snapshot could not mirror from there.
std::optional<std::string> obstacle(Source& source, const Manifest& manifest) {
  const SubscriptionSet set{.source_epoch = manifest.epoch, .synchpoint = manifest.position};
  const Transaction snapshot(source.store(), Access::Snapshot);
  SourceState state = read_source_state(source, set);
  if (state.progress.source_id != manifest.source_id)
    return source.connection->address().label() + " is not its source";
  for (const Manifest::Table& table : manifest.tables) {
    Member member = table.definition.member;
    life::restore(member, MemberState::Loaded);
    member.load_synchpoint = manifest.position;
    const std::string name = to_string(member.source);
    const Registration* registration = state.registration_of(member);
    if (registration == nullptr || registration->shape_level != member.shape_level)
      return name + " has been altered or unregistered";
    if (const auto reason = state.reason_to_refresh(set, member, *registration))
      return name + " would need a refresh, because " + reason->text;
  }
  if (state.commits.empty() || state.commits.front().token != manifest.token ||
      !source.control->tracer(manifest.restore_check).exists)
    return "the source no longer knows it, as after a restore";
  return std::nullopt;
}

// A set that an interrupted load left may be loaded again.
void require_new_set(const LoadRequest& request, const std::string& set_name) {
  if (request.target.scheme() == Address::Scheme::Sqlite &&
      !std::filesystem::exists(request.target.location()))
    return;
  Target target(request.target);
  if (!open_control_tables(target.store(), Side::Target)) return;
  if (!any_of(target.control.members(set_name),
              [](auto& member) { return member.state != MemberState::AwaitsLoad; }))
    return;
  throw UsageError(
      "{} has a set named {} already. Choose another name with --set, or unsubscribe it.",
      request.target.label(), set_name);
}

class Load {
 public:
  Load(const SetChoice& choice, const std::filesystem::path& folder, const Manifest& manifest,
       const std::vector<TableName>& targets, ErrorDetail detail)
      : folder_(folder),
        manifest_(manifest),
        targets_(targets),
        detail_(detail),
        found_(choice),
        source_(found_.set, choice.source),
        set_{found_.target, found_.set, found_.chosen} {}

  void run() {
    source_.control->hold_from(set_.reader(), manifest_.position);
    SourceState state = read_source_state(source_, set_.row);
    Jobs jobs = jobs_of(state);
    stage_circular_tables(jobs);

    set_.run_statements(Moment::SourceBefore, *source_.connection);
    SetTransaction transaction(set_);
    set_.begin_writing();
    put_in_place(set_, jobs, [this](Job& job) { fill(job, job.member->target); });
    for (const Job& job : jobs) {
      Member& member = *job.member;

      member.load_synchpoint = manifest_.position;
      member.load_snapshot = manifest_.snapshot;
      life::show(member);
      member.refresh_result = "loaded " + count_of(job.rows, "row");
      set_.save(member);
    }
    SubscriptionSet next = moved_to(source_, set_.row, manifest_.position);
    next.source_epoch = manifest_.epoch;
    next.load_tracer = source_.control->send_load_tracer(set_.reader());
    set_.record(next, true);
    fault_point("load-before-commit");
    transaction.commit();
    drop_spent_stages(set_);
    set_.run_statements(Moment::SourceAfter, *source_.connection);
    for (const Job& job : jobs) {
      fmt::print("set {}: {}: {}\n", set_.name(), to_string(job.member->target),
                 *job.member->refresh_result);
    }
  }

 private:
  Jobs jobs_of(SourceState& state) {
    Jobs jobs;
    for (Member& member : set_.members) {
      Registration* registration = state.registration_of(member);
      if (member.state != MemberState::AwaitsLoad || !contains(targets_, member.target) ||
          registration == nullptr) {
        throw UsageError(
            "{} is in set {}, but does not wait for this snapshot. Unsubscribe the set, and load "
            "again.",
            to_string(member.target), set_.name());
      }
      registration->columns = read_columns(source_.store(), registration->id);
      jobs.emplace_back(set_, member, registration).bound =
          bind_live_columns(source_, set_, member, *registration);
    }
    put_in_refresh_order(source_, set_.target, jobs);
    return jobs;
  }

  void stage_circular_tables(Jobs& jobs) {
    Target& target = set_.target;
    const ForeignKeys foreign_keys(target.session.enforced_foreign_keys());
    if (!foreign_keys.has_cycle(targets_)) return;
    for (Job& job : jobs) {
      if (!foreign_keys.tie(job.member->target)) continue;
      const TableName stage = job.stage.rows();
      job.stage.drop();
      job.stage.create_rows(job.bound);
      job.route = Route::Stage;
      Transaction transaction(target.store());
      fill(job, stage);
      transaction.commit();
    }
  }

  void fill(Job& job, const TableName& into) {
    const Manifest::Table& table = manifest_.tables.at(
        find_by(targets_, std::identity(), job.member->target) - targets_.data());
    const Mapping as_in_file = set_.mapping_of(*job.member);
    DataFile rows(folder_, table,
                  map_to(job.bound.mapping, [&as_in_file](const MappedColumn& mapped) -> size_t {
                    return find_by(as_in_file, &MappedColumn::target_name, mapped.target_name) -
                           as_in_file.data();
                  }));
    Progress progress("loading " + to_string(job.member->target), table.rows);
    job.rows = TableWriter(set_.target, job.bound, detail_).load(rows, into, progress);
  }

  const std::filesystem::path& folder_;
  const Manifest& manifest_;
  const std::vector<TableName>& targets_;  // of the manifest's tables, in their order
  ErrorDetail detail_;
  ChosenSet found_;
  Source source_;
  LockedSet set_;
};

}  // namespace

void load_snapshot(const LoadRequest& request) {
  const Manifest manifest = read_manifest(request.folder);
  verify_files(request.folder, manifest);
  const Address source_address = manifest.source(request.source);
  const SetChoice choice{request.target, source_address, request.set.value_or(manifest.set_name)};
  if (Source source(source_address); const auto reason = obstacle(source, manifest)) {
    throw UsageError("the snapshot in {} is of no use: {}. Write a new one.",
                     request.folder.string(), *reason);
  }
  require_new_set(request, choice.set);

  const std::vector<TableName> targets =
      subscribe({.source = source_address,
                 .target = request.target,
                 .set = choice.set,
                 .qualifier = request.qualifier,
                 .tables = {.selection = manifest.later,
                            .presets = map_to(manifest.tables, &Manifest::Table::definition)},
                 .replace = request.replace,
                 .await_load = true,
                 .target_schema = request.target_schema,
                 .target_prefix = request.target_prefix,
                 .lowercase_names = request.lowercase_names,
                 .fire_triggers = request.fire_triggers,
                 .whole_schema = request.whole_schema || manifest.whole_schema});
  try {
    Load(choice, request.folder, manifest, targets, ErrorDetail::Batch).run();
  } catch (const RefusedBatch&) {
    Load(choice, request.folder, manifest, targets, ErrorDetail::Row).run();
  }
}

}  // namespace synchpoint::apply
