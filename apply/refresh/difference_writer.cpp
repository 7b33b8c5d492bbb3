#include "apply/refresh/difference_writer.hpp"

#include "apply/compare/row_image.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/refresh/shared_table.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/refresh/versioned_placement.hpp"
#include "apply/store/doubt.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

class DifferenceWriter {
 public:
  DifferenceWriter(LockedSet& set, const Job& job)
      : set_(set),
        target_(set.target),
        member_(*job.member),
        bound_(job.bound),
        job_(job),
        key_(bound_.key_names()),
        stage_(quote(job.stage.rows())),
        gone_(quote(job.stage.gone())) {
    if (!only_logs()) require_own_differences(set, job);
    if (member_.log_table) logged_ = log_differences(set.target, job);
  }

  bool only_logs() const { return member_.refresh_mode == RefreshMode::LogOnly; }
  bool deletes() const {
    return target_.connection->query_flag("SELECT 1 FROM " + gone_ + " LIMIT 1");
  }
  const BoundMember& bound() const { return bound_; }

  // For a table that no foreign key ties to others.
  void write_all() {
    if (target_.versions != nullptr) return void(written_ = mend_versions(set_, job_));
    erase();
    // Without savepoints there is one try, and only an update keeps the table's own values.
    if (!has_savepoints() && !bound_.extra_columns.empty()) {
      update();
      return insert();
    }
    if (member_.refresh_mode == RefreshMode::Standard || !try_update_and_insert()) replace();
  }

  void erase() {
    written_.deleted += execute(target_.writes.delete_listed(bound_.table, gone_, key_));
    for (const auto& [column, rule] : bound_.key()) {
      if (!column.nullable) continue;  // no list can name a row whose key is NULL
      const std::string subset = member_.use_subset ? member_.subset.value().target_where : "1 = 1";
      written_.deleted += execute(fmt::format(
          "DELETE FROM {} AND {} IS NULL",
          rows_where(target_.queries.own_rows(bound_.table), within_share(member_, subset)),
          quote(column.name)));
    }
  }

  void insert() {
    written_.inserted +=
        execute(fmt::format("{} LEFT JOIN {} AS t ON {} WHERE t.{} IS NULL",
                            job_.stage.move_into(bound_), target_.queries.own_rows(bound_.table),
                            same_key(bound_.table, key_, "s"), quote(key_.front())));
  }

  void update() {
    Strings values = bound_.column_names();
    if (!respells_keys_)
      values.erase(values.begin(), values.begin() + static_cast<ptrdiff_t>(key_.size()));
    if (!values.empty())
      written_.updated += target_.writes.update_from(bound_.table, stage_, key_, values);
  }

  // A key can be both missing and extra, as 1.0 and 1.00 are. Where deletes come last, its row
  // must be updated instead.
  void spare_respelt_keys() {
    const BoundMember gone = bound_.moved_to(job_.stage.gone());
    respells_keys_ = execute(target_.writes.delete_listed(gone.table, stage_, key_)) > 0;
  }

  // An updated row may refer to a new one of its own table. The new ones are then rewritten too.
  void insert_and_update() {
    if (try_update_and_insert()) return;
    const std::string held =
        fmt::format("SELECT count(*) FROM {} AS s JOIN {} AS t ON {}", stage_,
                    target_.queries.own_rows(bound_.table), same_key(bound_.table, key_, "s"));
    const int64_t present = Fields(target_.connection->query(held)[0]).integer();
    insert();
    if (present > 0) update();
    written_.updated = present;
  }

  void finish() {
    if (!only_logs()) require_own_differences(set_, job_);
    if (written_.inserted + written_.updated > 0)
      TableWriter(target_, bound_, ErrorDetail::Batch).advance_sequences();
    RowCounts& total = set_.trail.rows;
    total.inserted += written_.inserted;
    total.updated += written_.updated;
    total.deleted += written_.deleted;

    std::string result = only_logs()
                             ? fmt::format("{} missing, {} differing, {} extra; nothing changed",
                                           logged_.inserted, logged_.updated, logged_.deleted)
                             : fmt::format("{} inserted, {} updated, {} deleted", written_.inserted,
                                           written_.updated, written_.deleted);
    if (member_.log_table) result += "; logged in " + to_string(log_table_of(target_, member_));
    if (const Strings ignored = ignored_columns(bound_);
        !ignored.empty() && member_.refresh_mode != RefreshMode::Standard) {
      result += "; not compared: " + join(ignored, ", ", spell);
    }
    log::info("set {}: {}: {}", set_.name(), to_string(member_.target), result);
    member_.refresh_result = result;
    if (only_logs() && logged_.inserted + logged_.updated + logged_.deleted > 0)
      raise_doubt(target_.store(), set_.name(), member_.id(), DoubtKind::Differs, result);
    if (!only_logs() && !member_.use_subset)
      clear_doubt_by_refresh(target_.store(), set_.name(), member_.id());
  }

 private:
  int64_t execute(const std::string& statement) const {
    return target_.connection->execute(statement);
  }

  bool has_savepoints() const { return target_.connection->dialect().has_savepoints(); }

  // Updates can break a unique index on their way, as when two rows swap a value.
  bool try_update_and_insert() {
    if (!has_savepoints()) return false;
    const RowCounts before = written_;
    Savepoint savepoint(target_.store());
    try {
      update();
      insert();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      log::debug("trying another way: {}", error.what());
      written_ = before;
      return false;
    }
    savepoint.keep();
    return true;
  }

  void replace() {
    ExtraValues extras(target_, bound_);
    extras.keep_all(job_.stage.has_key_of(bound_));
    const int64_t replaced = execute(target_.writes.delete_listed(bound_.table, stage_, key_));
    written_.inserted += execute(job_.stage.move_into(bound_)) - replaced;
    written_.updated += replaced;
    extras.restore();
  }

  LockedSet& set_;
  Target& target_;
  Member& member_;
  const BoundMember& bound_;
  const Job& job_;
  Strings key_;
  std::string stage_;
  std::string gone_;
  bool respells_keys_ = false;
  RowCounts logged_;
  RowCounts written_;
};

}  // namespace

void write_differences(LockedSet& set, const std::vector<Job*>& jobs) {
  if (jobs.empty()) return;
  const ForeignKeys foreign_keys(set.target.session.enforced_foreign_keys());
  std::vector<DifferenceWriter> writers =
      map_to(jobs, [&set](const Job* job) { return DifferenceWriter(set, *job); });
  std::vector<DifferenceWriter*> tied;
  for (DifferenceWriter& writer : writers) {
    if (writer.only_logs()) continue;
    if (foreign_keys.tie(writer.bound().table.name)) {
      tied.push_back(&writer);
    } else {
      refusing_rows(writer.bound(), [&writer] { writer.write_all(); });
    }
  }

  const auto tied_tables =
      map_to(tied, [](DifferenceWriter* writer) { return writer->bound().table.name; });
  for (DifferenceWriter* writer : tied) {
    writer->spare_respelt_keys();
    if (writer->deletes())
      foreign_keys.require_no_cascade(set.target, writer->bound().table.name, tied_tables);
    refusing_rows(writer->bound(), [writer] { writer->insert_and_update(); });
  }
  std::reverse(tied.begin(), tied.end());
  for (DifferenceWriter* writer : tied)
    refusing_rows(writer->bound(), [writer] { writer->erase(); });
  for (DifferenceWriter& writer : writers) writer.finish();
}

}  // namespace synchpoint::apply
