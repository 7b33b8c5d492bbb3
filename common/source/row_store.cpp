// CD and UOW tables that are real ones, with a row for each change and each transaction.
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/change_store.hpp"

namespace synchpoint::capture {
namespace {

constexpr int64_t kCommitsPerSlice = 20000;

class RowPruner {
 public:
  RowPruner(Connection& source, std::stop_token stop) : source_(source), stop_(std::move(stop)) {}

  PruneResult run(const PruneBounds& bounds) {
    PruneResult result;
    for (const auto& [id, registration] : bounds.registrations)
      result.cd_rows += prune_cd_table(registration, bounds.of(registration));
    const Position uow_bound = bounds.of_units();
    if (!stop_.stop_requested() && any_of(bounds.registrations, [](auto& entry) {
          return entry.second.cascade_synchpoint.has_value();
        }))
      delete_rows(source_.control_table("cascades"), {}, uow_bound, "1 = 1");
    // After the CD rows, so that none is ever without its UOW row. A rejected one stays until it
    // expires. One from a trigger stays until every set has passed it, since a set may know its
    // source by it.
    result.uow_rows =
        delete_rows(source_.control_table("uow"), {}, uow_bound,
                    fmt::format("((ibmsnap_rej_code = '0' AND (log_position <> '' OR "
                                "ibmsnap_commitseq <= {})) OR ibmsnap_commitseq <= {})",
                                bounds.slowest.value, bounds.expired.value));
    return result;
  }

 private:
  // Deletes the rows after `from` up to `to` that meet the condition, and returns their number.
  int64_t delete_rows(const TableName& table, Position from, Position to,
                      std::string_view condition, std::optional<int> registration_id = {}) {
    const std::string rows =
        fmt::format("FROM {} WHERE ibmsnap_commitseq > ? AND ibmsnap_commitseq <= ? AND {}",
                    quote(table), condition);
    const auto find = [&](const char* aggregate, Position end) {
      return Fields(source_.query(fmt::format("SELECT {}(ibmsnap_commitseq) {}", aggregate, rows),
                                  {from, end})[0])
          .optional(&Fields::position);
    };
    int64_t deleted = 0;
    while (!stop_.stop_requested() && from < to) {
      const auto first = find("min", to);
      if (!first) break;
      const Position end = std::min(to, Position{first->value + kCommitsPerSlice});
      Transaction transaction(source_);
      const Position last = find("max", end).value_or(*first);
      deleted += source_.execute("DELETE " + rows, {from, last});
      if (registration_id) note_pruned(source_, *registration_id, last);
      fault_point("prune-before-commit");
      transaction.commit();
      fault_point("prune-after-commit");
      from = end;
      throw_if_stop_requested();
    }
    if (deleted >= kRowsWorthReclaiming && !stop_.stop_requested())
      source_.dialect().reclaim_space(source_, table);
    return deleted;
  }

  int64_t prune_cd_table(const Registration& registration, Position bound) {
    const Position pruned = registration.cd_old_synchpoint.value_or(Position());
    const Position newest = registration.cd_new_synchpoint.value_or(Position());
    try {
      const int64_t deleted =
          delete_rows(registration.cd, pruned, std::min(bound, newest), "1 = 1", registration.id);
      // Its rows of ibmsnap_cascades go next.
      if (registration.cascade_synchpoint <= pruned) return deleted;
      const auto cascaded = ControlTables(source_).query_position(
          "SELECT max(ibmsnap_commitseq) FROM {cascades} WHERE ibmsnap_commitseq <= ?",
          {std::min(registration.cascade_synchpoint.value(), bound)});
      if (cascaded && !stop_.stop_requested()) note_pruned(source_, registration.id, *cascaded);
      return deleted;
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      log::warning("cannot prune {}: {}", to_string(registration.cd), error.what());
      return 0;
    }
  }

  Connection& source_;
  std::stop_token stop_;
};

class RowStore final : public ChangeStore {
 public:
  explicit RowStore(Connection& source) : source_(source) {}

  void install() override { ControlTables(source_).run_script("uow_table.sql"); }
  void uninstall() override { ControlTables(source_).execute("DROP TABLE IF EXISTS {uow}"); }

  void add_table(const RegisterEngine& engine, Registration& registration) override {
    source_.execute(create_cd_table(engine, registration));
  }

  void alter_table(RegisterEngine& engine, const Registration& before, Registration& /*after*/,
                   const Strings& statements) override {
    engine.alter_cd_table(source_, before, statements);
  }

  // Where DDL commits by itself, drop_stray_cd_tables() does it afterwards.
  void drop_table(const Registration& registration) override {
    if (source_.dialect().ddl_is_transactional())
      source_.execute("DROP TABLE IF EXISTS " + quote(registration.cd));
  }

  void add_unit(const UnitOfWork& unit) override {
    units_.add_integer(unit.position.value);
    units_.add_integer(unit.id);
    units_.add(to_string(unit.commit_time));
    for (const Field field : {Field(unit.log_position), unit.actor, unit.login, unit.origin})
      units_.add(field);
  }

  size_t waiting_bytes() const override { return units_.memory(); }

  void write(const std::vector<TableRows>& tables, std::optional<CommitRange> /*whole*/) override {
    for (const auto& [registration, binding, rows] : tables) {
      BulkInsert into{
          quote(registration->cd),
          map_to(cd_columns(*registration), [](const std::string& name) { return quote(name); }),
          {Binding::Integer, Binding::Integer, Binding::Text}};
      into.bindings.resize(into.columns.size(), binding);
      try {
        source_.insert(into, rows);
      } catch (const DatabaseError& error) {
        if (error.transient()) throw;
        throw BrokenRegistration(*registration, error);
      }
    }
    source_.insert({quote(source_.control_table("uow")), uow_columns_}, units_);
    units_.clear();
  }

  PruneResult prune(const PruneBounds& bounds, const std::stop_token& stop) override {
    return RowPruner(source_, stop).run(bounds);
  }

 private:
  Connection& source_;
  Strings uow_columns_{"ibmsnap_commitseq", "ibmsnap_uowid", "ibmsnap_logmarker", "log_position",
                       "ibmsnap_authid",    "ibmsnap_login", "ibmsnap_apply_qual"};
  RowBatch units_{uow_columns_.size()};
};

}  // namespace

std::unique_ptr<ChangeStore> row_store(Connection& source) {
  return std::make_unique<RowStore>(source);
}

}  // namespace synchpoint::capture
