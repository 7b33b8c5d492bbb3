#include "apply/commands/upkeep/ccd_commands.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/facts.hpp"
#include "apply/read/live_rows.hpp"
#include "apply/refresh/stage.hpp"
#include "apply/store/ccd_progress.hpp"
#include "apply/store/history_notes.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {
namespace {

// Prunes one CCD, in one transaction.
class Pruning {
 public:
  Pruning(Target& target, const SubscriptionSet& set, const Member& member)
      : target_(target),
        database_(target.store()),
        set_(set),
        member_(member),
        table_(require_target_table(target, member.target)) {}

  std::string run(Timestamp cutoff, const std::optional<TableName>& archive) {
    const std::optional<Position> old = last_before(cutoff);
    const auto reader = slowest_reader();
    const bool is_held = old && reader && reader->first < *old;
    const std::string held = is_held ? fmt::format("; set {} still needs those after position {}",
                                                   reader->second, reader->first.value)
                                     : "";
    if (!old) return "no row is that old";
    const Position bound = is_held ? reader->first : *old;
    if (archive) provide_archive(*archive);
    const std::string doomed =
        fmt::format("ibmsnap_commitseq <= {} AND ({}\n) AND {}", bound.value,
                    member_.target_filter.value_or("1 = 1"), not_live(bound));
    const std::string rows = target_.queries.own_rows(table_) + " WHERE " + doomed;
    Transaction transaction(database_);
    target_.control.fence(set_);
    const auto latest =
        Fields(database_.query(
                   fmt::format("SELECT max(ibmsnap_logmarker) FROM {} AND ibmsnap_commitseq <= {}",
                               own_rows(), bound.value))[0])
            .optional(&Fields::time);
    if (archive) copy_to(*archive, rows);
    const int64_t deleted = database_.execute("DELETE FROM " + rows);
    const std::string result =
        archive ? fmt::format("moved {} to {}", count_of(deleted, "row"), to_string(*archive))
                : "pruned " + count_of(deleted, "row");
    if (deleted > 0) {
      raise_ccd_floor(database_, member_, bound);
      add_note(database_, set_.name, member_.id(),
               {HistoryNote::Type::Pruning, result, {}, bound, {}, latest});
    }
    transaction.commit();
    database_.execute("DROP TABLE IF EXISTS " + quote(kept_table()));
    return result + held;
  }

 private:
  std::string own_rows() const {
    return rows_where(target_.queries.own_rows(table_), member_.target_filter.value_or("1 = 1"));
  }

  // The last position up to which every row is older.
  std::optional<Position> last_before(Timestamp cutoff) const {
    const std::string rows = own_rows();
    const auto young = Fields(database_.query("SELECT min(ibmsnap_commitseq) FROM " + rows +
                                                  " AND ibmsnap_logmarker >= ?",
                                              {cutoff})[0])
                           .optional(&Fields::position);
    const std::string older =
        fmt::format("SELECT max(ibmsnap_commitseq) FROM {} AND ibmsnap_commitseq < {}", rows,
                    young.value_or(Position{INT64_MAX}).value);
    return Fields(database_.query(older)[0]).optional(&Fields::position);
  }

  // Its position and name. The readers of an internal CCD have subscribed to its source.
  std::optional<std::pair<Position, std::string>> slowest_reader() const {
    if (!member_.ccd_registration) return std::nullopt;
    const TableName& read = member_.kind->starts_full() ? member_.target : member_.source;
    std::optional<std::pair<Position, std::string>> slowest;
    for (const Row row : ControlTables(database_).query(
             "SELECT m.synchpoint, s.synchpoint, m.kept_synchpoint, m.set_name FROM {pruncntl} m "
             "LEFT JOIN {prune_set} s "
             "ON s.target_server = m.target_server AND s.set_name = m.set_name WHERE "
             "m.source_owner = ? AND m.source_table = ? "
             "AND m.synchpoint IS NOT NULL AND NOT (m.target_server = ? AND m.set_name = ?)",
             {read.schema, read.table, target_.control.target_id(), set_.name})) {
      Fields fields(row);
      const Position started = fields.position();
      const Position applied = fields.position();
      const Position needed = std::max(
          started, std::min(applied, fields.optional(&Fields::position).value_or(applied)));
      if (!slowest || needed < slowest->first) slowest = {needed, fields.text()};
    }
    return slowest;
  }

  TableName kept_table() const { return Stage(target_, set_.name, member_.id()).table("_kept"); }

  // A complete CCD keeps the rows that its source had at the bound, so that it stays complete.
  std::string not_live(Position bound) const {
    if (!member_.kind->starts_full()) return "1 = 1";
    if (member_.kind->marks_deletes()) return "ibmsnap_operation = 'D'";
    if (!member_.ccd_registration) return "1 = 1";
    const Registration ccd =
        as_source(target_.types, member_, target_.control.mapping(set_.name, member_.id()));
    const std::string kept = quote(kept_table());
    database_.execute("DROP TABLE IF EXISTS " + kept);
    target_.ddl.create_keyless_as(
        kept, "SELECT ibmsnap_commitseq AS kept_at, ibmsnap_intentseq AS kept_nth FROM " +
                  live_rows(database_, ccd, table_, bound));
    target_.ddl.provide_index(kept_table(), {"kept_at", "kept_nth"});
    target_.ddl.analyze(kept_table());
    return fmt::format(
        "NOT EXISTS (SELECT 1 FROM {} WHERE kept_at = ibmsnap_commitseq AND kept_nth = "
        "ibmsnap_intentseq)",
        kept);
  }

  // It gets the columns that the CCD has gained since, too.
  void provide_archive(const TableName& archive) const {
    const auto existing = database_.describe(archive);
    if (!existing) {
      target_.ddl.create_schema(archive.schema);
      target_.ddl.create_keyless_as(
          quote(archive), fmt::format("SELECT * FROM {} WHERE 1 = 0", quote(table_.name)));
      return;
    }
    if (find_column(target_.types, *existing, kCommitSeq) == nullptr || existing->defect) {
      throw UsageError(
          "{} is no archive of a CCD, with transactions. Give --archive-into a new name.",
          to_string(archive));
    }
    for (const Column& column : table_.columns) {
      const Column* held = find_column(target_.types, *existing, column.name);
      if (held == nullptr) {
        database_.execute(fmt::format("ALTER TABLE {} ADD COLUMN {} {}", quote(archive),
                                      quote(column.name), full_declaration(column.type)));
      } else if (held->type.declaration != column.type.declaration &&
                 target_.types.has_typed_columns()) {
        throw UsageError(
            "column {} is {} in {}, and {} in the CCD. Make them alike, or give --archive-into a "
            "new name.",
            spell(column.name), held->type.declaration, to_string(archive),
            column.type.declaration);
      }
    }
  }

  void copy_to(const TableName& archive, const std::string& rows) const {
    database_.execute(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", quote(archive),
                                  quote_list(map_to(table_.columns, &Column::name)), rows));
  }

  Target& target_;
  Connection& database_;
  const SubscriptionSet& set_;
  const Member& member_;
  TableShape table_;
};

TableName archive_name(Target& target, const std::string& typed, const Member& member) {
  const TableName name =
      parse_target_name(target.types, typed, "archive-into", member.target.schema);
  for (const SubscriptionSet& set : target.control.sets()) {
    if (any_of(target.control.members(set.name), [&](const Member& other) {
          return other.target.schema == name.schema &&
                 target.types.fold_table(other.target.table) == target.types.fold_table(name.table);
        })) {
      throw UsageError("set {} feeds {}. Give --archive-into a table of its own.", set.name,
                       to_string(name));
    }
  }
  return name;
}

}  // namespace

void prune_ccds(const SetChoice& choice, std::chrono::seconds age,
                const std::optional<std::string>& archive) {
  ChosenSet found(choice);
  if (found.target.versions != nullptr) {
    throw UsageError("Apply prunes no history at {}, since it could not do that all at once.",
                     found.target.connection->dialect().name());
  }
  const Member* other = find_by(
      found.chosen, [](const Member& member) { return member.kind->labels_changes(); }, false);
  if (other != nullptr && !choice.tables.empty())
    throw UsageError("{} is no CCD, so it has nothing to prune", to_string(other->target));
  std::erase_if(found.chosen, [](const Member& member) { return !member.kind->labels_changes(); });
  if (found.chosen.empty()) throw UsageError("set {} has no CCD", found.set.name);
  if (archive && any_of(found.chosen, [&found](const Member& member) {
        return member.target != found.chosen.front().target;
      })) {
    throw UsageError("--archive-into is for one table at a time. Name it.");
  }
  const auto into = archive
                        ? std::optional(archive_name(found.target, *archive, found.chosen.front()))
                        : std::nullopt;
  const Timestamp cutoff = current_time() - age;
  for (const Member& member : found.chosen) {
    fmt::print("set {}: {}: {}\n", found.set.name, to_string(member.target),
               Pruning(found.target, found.set, member).run(cutoff, into));
  }
}

}  // namespace synchpoint::apply
