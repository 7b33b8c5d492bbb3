#include "common/engines/postgresql/inspector.hpp"

#include <algorithm>
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/publishing.hpp"
#include "common/engines/postgresql/session.hpp"
#include "common/engines/postgresql/standbys.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/row_detail.hpp"

namespace synchpoint::capture {
namespace {

constexpr size_t kLongestInitialValue = 4096;  // it is part of each query of changes

// Runs the statements in a transaction, followed by `last_step`. Throws Failure.
void alter_logging(Connection& source, const TableName& table, const Strings& statements,
                   const std::function<void()>& last_step = {}) {
  if (is_in_recovery(source)) {
    throw Failure(
        "Capture cannot change what the log carries of {} from a standby. Run on the primary: {};",
        to_string(table), join(statements, "; "));
  }
  try {
    Transaction transaction(source);
    postgresql::execute_briefly(source, statements);
    if (last_step) last_step();
    transaction.commit();
    for (const std::string& statement : statements) log::info("ran {}", clip(statement, 200));
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    throw Failure("Capture cannot change what the log carries of {}: {}. Have its owner run: {};",
                  to_string(table), error.what(), join(statements, "; "));
  }
}

// Until the transaction ends. TRUNCATE leaves a new file behind, and VACUUM the statistics.
bool has_never_held_rows(Connection& source, const Part& part) {
  postgresql::execute_briefly(source, {"LOCK TABLE ONLY " + quote(part.name) + " IN SHARE MODE"});
  return source.query_flag(
      "SELECT pg_relation_size(oid) = 0 AND relfilenode = oid AND pg_stat_get_tuples_inserted(oid) "
      "= 0 FROM pg_class WHERE oid = CAST(? AS oid)",
      {part.oid});
}

// The log may show the values of a column that we never saw under the name of a later one.
bool may_have_reused_a_name(const Fingerprint& before, const TableShape& table) {
  int64_t expected = before.last_column + 1;
  return any_of(table.columns, [&](const Column& column) {
    return column.id > before.last_column && column.id != expected++;
  });
}

// A plain table's rows show that by the order of their columns, but a partition has its own order.
bool has_swapped_names(const Registration& before, const TableShape& table) {
  return any_of(before.columns, [&](const RegisteredColumn& known) {
    const Column* named = table.column(known.name);
    return !known.retired() && named != nullptr && named->id != known.id &&
           before.live_column(named->id) != nullptr;
  });
}

// The value that the rows from before a column was added show in it, unless the parts disagree.
std::optional<std::string> initial_value(Connection& source, const std::vector<Part>& parts,
                                         const std::string& column) {
  const Strings values = source.query_column(
      "SELECT DISTINCT array_to_string(attmissingval, '') FROM pg_attribute WHERE attrelid = ANY "
      "(CAST(? AS oid[])) AND attname = ? AND atthasmissing",
      {"{" + join(parts, ",", [](const Part& part) { return std::to_string(part.oid); }) + "}",
       column});
  return values.size() == 1 ? std::optional(values.front()) : std::nullopt;
}

// One look at a table that may have changed.
class TableInspection {
 public:
  TableInspection(Connection& source, const Registration& registration, const Fingerprint& before)
      : source_(source), registration_(registration), before_(before), evolved_(registration) {}

  Inspection run(const SourceEngine& engine) {
    // First, so that every partition is either covered by this or found below.
    cover_future_partitions();
    const std::string digest = read_digests(source_, {before_.table})[before_.table];
    result_.shape = describe();
    if (!result_.shape) return result_;
    evolve(engine, evolved_, *result_.shape, {});
    // Before the parts, or a partition that is created in between would seem to have gone.
    announced_ = read_announced_partitions(source_);
    std::erase_if(announced_, [this](auto& each) { return each.table != before_.table; });
    parts_ = read_parts(source_, before_.table);
    now_ = take_fingerprint(source_, evolved_, before_.table, digest, parts_);
    // After the parts, since `subscribe` may have set an identity for which the signal is yet to
    // come.
    evolved_.row_detail =
        std::max(evolved_.row_detail, wanted_detail(source_.store(), registration_.source));

    compare(*result_.shape);
    for (const Part& part : parts_) repair(part);
    release_lost_parts();
    report_moved_parts();
    now_.lacks_identity = has_put_off_;
    result_.fingerprint = to_json(now_);
    return result_;
  }

 private:
  // A column that is computed stays so, since the CD rows that it has lack its values.
  std::optional<TableShape> describe() const {
    std::vector<int> computed;
    for (const RegisteredColumn& column : registration_.columns) {
      if (column.generation && !column.retired()) computed.push_back(column.id);
    }
    auto table = postgresql::describe_as_logged(source_, std::to_string(before_.table), computed);
    if (table && has_replaced_index()) {
      std::stable_partition(
          table->unique_keys.begin(), table->unique_keys.end(),
          [key = registration_.key()](const UniqueKey& each) { return each.columns == key; });
    }
    return table;
  }

  // Whether FULL has taken the place of an identity index, which then stays the key.
  bool has_replaced_index() const {
    const bool had_index = any_of(before_.parts, [](const auto& entry) {
      return entry.second.identity.starts_with("USING") ||
             entry.second.former_identity.starts_with("USING");
    });
    return had_index && any_of(read_parts(source_, before_.table), &Part::is_full);
  }

  void note_missed(const char* reason) {
    result_.unlogged_change = result_.missed_changes = reason;
  }

  // Rows have come or gone with a partition.
  void note_moved(const char* reason, const Fingerprint::Stamps& part) {
    why_moved_ = reason;
    moved_.push_back(scope_from_json(part.scope));
  }

  void report_moved_parts() {
    if (moved_.empty()) return;
    if (!result_.unlogged_change) {
      result_.unlogged_change = why_moved_;
      result_.scopes = moved_;
    }
    if (!result_.missed_changes) result_.missed_changes = why_moved_;
  }

  // For the columns that were added with a default. Returns why one needs a refresh, if it does.
  std::optional<std::string> find_initial_values() {
    for (Column& column : result_.shape.value().columns) {
      const auto has_default = [&column](const Part& part) {
        return contains(part.defaulted_columns, column.name);
      };
      if (registration_.live_column(column.id) != nullptr ||
          !evolved_.live_column(column.id)->replicated() || !any_of(parts_, has_default))
        continue;
      column.initial_value = initial_value(source_, parts_, column.name);
      if (!column.initial_value || column.initial_value->size() > kLongestInitialValue) {
        column.initial_value.reset();
        return fmt::format("column {} was added with a default", spell(column.name));
      }
    }
    return std::nullopt;
  }

  void put_off(const Failure& error) {
    if (!before_.lacks_identity)
      log::warning("{} Until then a change may cost a refresh.", error.what());
    has_put_off_ = true;
  }

  void cover_future_partitions() {
    const auto root = read_partitioned_table(source_, before_.table);
    if (!root) return;
    const Strings statements = statements_for_future_partitions(source_, *root);
    const bool is_harmful = root->published != 0;
    if (statements.empty() || (!root->may_publish && !is_harmful)) return;
    try {
      alter_logging(source_, root->name, statements);
    } catch (const Failure& error) {
      if (is_harmful) throw;
      put_off(error);
    }
  }

  void compare(const TableShape& table) {
    result_.missed_changes = missed_changes(before_, now_);
    std::optional<std::string>& unlogged = result_.unlogged_change;
    unlogged = unlogged_change(before_, now_);
    if (!unlogged) unlogged = find_initial_values();
    if (!unlogged && may_have_reused_a_name(before_, table))
      unlogged = "a column came and went before another was added";
    if (table.partitioned && has_swapped_names(registration_, table))
      note_missed("a column took the name of another, which a partition's changes do not show");
    // Apply can no longer compute its values for the changes that are waiting.
    const auto is_gone = [this](auto& generator) { return !contains(now_.generators, generator); };
    if (!result_.missed_changes && any_of(before_.generators, is_gone))
      result_.missed_changes = "a generated column, whose values the log omits, is no longer one";
    result_.types_changed = before_.type_members != now_.type_members ||
                            (!before_.type_forms.empty() && before_.type_forms != now_.type_forms);
  }

  // Whether the root's entry has published a part that Capture has not, since before its first row.
  bool is_covered_by_root(const Part& part) const {
    if (before_.root_entry == 0 || before_.root_entry != now_.root_entry) return false;
    if (before_.parts.contains(part.oid)) return part.published == 0;
    const bool came_with_a_known_one = any_of(parts_, [&](const Part& other) {
      return other.attached == part.attached && before_.parts.contains(other.oid);
    });
    return part.file == part.oid && (part.attached == 0 || came_with_a_known_one);
  }

  // The identity that we have replaced with FULL, or that was replaced for a member; or else
  // nothing.
  std::string former_identity(const Part& part, const AnnouncedPartition* announced) const {
    const auto known = before_.parts.find(part.oid);
    if (known == before_.parts.end()) return announced != nullptr ? announced->former_identity : "";
    const Fingerprint::Stamps& then = known->second;
    const bool was_replaced = part.is_full() && !then.identity.empty() && then.identity != "FULL";
    return was_replaced && evolved_.row_detail != RowDetail::Key ? then.identity
                                                                 : then.former_identity;
  }

  // Takes back our REPLICA IDENTITY FULL if nothing needs it, or if it now makes writes fail.
  void restore_identity(Part& part, std::string& former) {
    if (!part.is_full()) former.clear();
    if (former.empty()) return;
    const Part restored = with_identity(source_, part, former);
    if (!part.harm_of_full() &&
        (need_for_full_identity(evolved_, restored) || is_full_for_others(source_, part)))
      return;
    Strings statements{set_identity(part, restored.identity)};
    // A published table must have some identity.
    if (restored.identity_columns.empty() && part.published != 0)
      statements.push_back(withdrawal(part.name));
    try {
      alter_logging(source_, part.name, statements);
    } catch (const Failure& error) {
      if (part.harm_of_full()) throw;
      return put_off(error);
    }
    part = read_parts(source_, part.oid).at(0);
    former.clear();
  }

  // The application goes first. Throws Failure if the part cannot be captured at all without harm.
  void avoid_harm(const Part& part) {
    const auto harm = harm_of_capturing(evolved_, part);
    if (!harm) return;
    if (!key_needs_full_identity(evolved_, part)) {
      result_.detail_obstacle = *harm + ".";
      result_.detail_is_refused = true;
      return;
    }
    if (part.published != 0 && part.identity_columns.empty())
      alter_logging(source_, part.name, {withdrawal(part.name)});
    throw Failure("{}", *harm);
  }

  // Publishes the part as the registration now needs it.
  void repair(Part part) {
    if (const auto obstacle = obstacle_to_logging(evolved_, part)) throw Failure("{}", *obstacle);
    const bool is_new = !before_.parts.contains(part.oid);
    const AnnouncedPartition* announced = find_by(announced_, &AnnouncedPartition::oid, part.oid);
    const bool is_covered = is_covered_by_root(part);
    bool is_whole =
        !is_new || is_covered ||
        (announced != nullptr && announced->is_published && announced->file == part.file);

    Fingerprint::Stamps& stamps = now_.parts[part.oid];
    stamps.former_identity = former_identity(part, announced);
    restore_identity(part, stamps.former_identity);
    stamps.identity = part.identity;
    avoid_harm(part);
    if (gets_full_identity(evolved_, part)) stamps.former_identity = part.identity;
    const Strings statements = statements_to_publish(evolved_, part);
    try {
      if (!statements.empty() || (!is_whole && part.owned)) {
        alter_logging(source_, part.name, statements,
                      [&] { is_whole = is_whole || has_never_held_rows(source_, part); });
      }
    } catch (const Failure& error) {
      // If the log tells the rows apart, Capture can go on: it notes what each CD row lacks.
      const bool lacks_only_detail =
          part.published != 0 && !part.filtered && !key_needs_full_identity(evolved_, part);
      if (!is_covered && !(is_whole && lacks_only_detail)) throw;
      if (gets_full_identity(evolved_, part) && !part.owned && !result_.detail_is_refused)
        result_.detail_obstacle = error.what();
      put_off(error);
    }
    if (!is_whole)
      note_moved("a partition was attached with rows, or written to before it was published",
                 stamps);
    if (part.published == 0 || part.filtered) {
      for (const Part& mended : read_parts(source_, part.oid)) stamps.published = mended.published;
    }
  }

  void release_lost_parts() {
    for (const auto& [oid, stamps] : before_.parts) {
      if (!now_.parts.contains(oid)) {
        note_moved("a partition was detached or dropped", stamps);
        release(oid, stamps.former_identity);
      } else if (was_attached_again(now_, oid, stamps)) {
        for (const auto* each : {&stamps, &std::as_const(now_.parts[oid])})
          note_moved("a partition was detached and attached again", *each);
      }
    }
    for (const AnnouncedPartition& announced : announced_) {
      if (now_.parts.contains(announced.oid) || before_.parts.contains(announced.oid)) continue;
      note_missed("a partition was added, and detached or dropped again");
      if (announced.is_published) release(announced.oid, announced.former_identity);
      forget_announced_partition(source_, announced.oid);
    }
  }

  void release(int64_t oid, const std::string& former_identity) {
    forget_announced_partition(source_, oid);
    try {
      Transaction transaction(source_);
      unpublish_part(source_, oid, former_identity);
      transaction.commit();
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::ConnectionLost) throw;
      log::warning("a detached partition stays in the publication: {}", error.what());
    }
  }

  Connection& source_;
  const Registration& registration_;
  const Fingerprint& before_;
  Registration evolved_;
  std::vector<AnnouncedPartition> announced_;
  std::vector<Part> parts_;
  Fingerprint now_;
  Inspection result_;
  std::vector<RowScope> moved_;
  std::string why_moved_;
  bool has_put_off_ = false;
};

}  // namespace

Inspection inspect_table(Connection& source, const SourceEngine& engine,
                         const Registration& registration, const Fingerprint& before) {
  return TableInspection(source, registration, before).run(engine);
}

}  // namespace synchpoint::capture
