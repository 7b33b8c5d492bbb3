#include "common/engines/sqlite/triggers.hpp"

#include "common/db/dialect.hpp"
#include "common/engines/sqlite/blind_spots.hpp"
#include "common/engines/sqlite/conflicts.hpp"
#include "common/engines/sqlite/tallies.hpp"
#include "common/source/cd_layout.hpp"

namespace synchpoint::capture {
namespace {

constexpr const char* kCountOne = "UPDATE ibmsnap_unit SET intentseq = intentseq + 1;";
// Bounds the cost of a statement with many conflicts that delete nothing.
constexpr int kMostSetAside = 16;
// For a row of the side table. The clock stands still during a statement.
constexpr const char* kIsOfThisStatement = "(ibmsnap_moment = julianday('now'))";

std::string side_table(const Registration& registration) {
  return trigger_prefix(registration.id) + "replaced";
}

Strings trigger_names(Connection& source, const Registration& registration) {
  return source.query_column(
      "SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?",
      {trigger_prefix(registration.id) + "*"});
}

std::string add_to_tally(const Registration& registration, std::string_view rows) {
  return fmt::format(
      "\n  UPDATE ibmsnap_tally SET net_rows = net_rows + {} WHERE registration_id = {};", rows,
      registration.id);
}

class Writer {
 public:
  Writer(Connection& source, const Registration& registration, const TableShape& table)
      : source_(source),
        registration_(registration),
        shape_(table),
        table_(quote(table.name)),
        side_(side_table(registration)) {
    for (const RegisteredColumn& column : registration.columns) {
      if (column.cd_column && !column.retired()) columns_.push_back(&column);
    }
    for (const RegisteredColumn* column : columns_) {
      if (column->key_position > 0)
        identity_.emplace_back(quote(column->name), quote(column->cd_column.value()));
    }
    if (identity_.empty()) rowid_ = rowid_name(source, table).value_or("_rowid_");
    if (rowid_) identity_.emplace_back(*rowid_, "ibmsnap_rowid");
  }

  std::map<std::string, std::string> recording_triggers() const {
    const std::string update = registration_.options.update_as_delete_insert
                                   ? record('D', "OLD") + record('I', "NEW")
                                   : record('U', "NEW");
    const std::string is_overwritten = fmt::format("NOT {}", is_live("NEW", holds_new_values()));
    const std::string pushed_out = fmt::format("(({}) OR NOT {})", is_row("NEW"), is_still_there());
    const std::string other_pushed_out = fmt::format("{} AND NOT ({})", pushed_out, is_row("OLD"));
    return {trigger(kInsertTrigger, "AFTER INSERT",
                    record_replaced(pushed_out) + record('I', "NEW") + doubt_if(is_overwritten)),
            trigger("update", "AFTER UPDATE",
                    record_replaced(other_pushed_out) + update_copy() + update +
                        doubt_if(is_overwritten),
                    if_changed(pushed_out)),
            trigger("delete", "AFTER DELETE",
                    forget_old() + record('D', "OLD") + doubt_if(is_live("OLD", "1")))};
  }

  // Those that keep the side table.
  Strings replace_triggers() const {
    const Strings conflicts = conflict_conditions(source_, shape_);
    const std::string prepare = note_doubt(blind_spots(source_, shape_)) + forget_earlier();
    const std::string is_own = join(
        identity_, " AND ", [](auto& part) { return fmt::format("{0} IS OLD.{0}", part.first); });
    Strings all{
        trigger(kBeforeInsertTrigger, "BEFORE INSERT", prepare + set_aside(conflicts, "1")).second,
        trigger(kBeforeUpdateTrigger, "BEFORE UPDATE",
                name_generation_inputs() + prepare + set_aside(conflicts, "NOT (" + is_own + ")"))
            .second,
        // A row that has a delete trigger to come must not count as pushed out meanwhile.
        bare_trigger("before_delete", "BEFORE DELETE ON " + table_, "", forget_old())};
    if (!source_.query_flag("SELECT 1 FROM pragma_foreign_key_list(?)", {shape_.name.table}))
      return all;
    // The cascade from a row that is pushed out may delete the one being updated, whose own trigger
    // then never runs.
    const std::string is_gone =
        fmt::format("({} AND NOT {})", kIsOfThisStatement, is_still_there());
    all.push_back(trigger("cascade", "AFTER DELETE", record_replaced(is_gone),
                          fmt::format(" AND EXISTS (SELECT 1 FROM {})", side_))
                      .second);
    return all;
  }

  // Those that count Apply's own writes, where these are not recorded.
  Strings tally_triggers() const {
    const std::string unrecorded = fmt::format(
        "(SELECT applying FROM ibmsnap_unit) = 'Y' AND (SELECT recapture FROM ibmsnap_register "
        "WHERE registration_id = {}) = 'N'",
        registration_.id);
    return {bare_trigger("count_insert", "AFTER INSERT ON " + table_, unrecorded,
                         add_to_tally(registration_, "1")),
            bare_trigger("count_delete", "AFTER DELETE ON " + table_, unrecorded,
                         add_to_tally(registration_, "-1"))};
  }

  // Its columns have the CD table's types.
  std::string create_side_table() const {
    return fmt::format(
        "CREATE TABLE {} AS SELECT {}, 0 AS ibmsnap_rowid, 0 AS ibmsnap_moment FROM {} WHERE 0",
        side_, stored_columns(), quote(registration_.cd));
  }

 private:
  std::string name_of(std::string_view suffix) const {
    return trigger_prefix(registration_.id).append(suffix);
  }

  std::string bare_trigger(std::string_view suffix, const std::string& event,
                           const std::string& condition, const std::string& body) const {
    return fmt::format("CREATE TRIGGER {} {}{}\nBEGIN{}\nEND", name_of(suffix), event,
                       condition.empty() ? "" : "\nWHEN " + condition, body);
  }

  // The name and the statement of one on the table, which runs while its changes are recorded.
  std::pair<std::string, std::string> trigger(std::string_view suffix, std::string_view event,
                                              const std::string& body,
                                              const std::string& condition = "") const {
    const std::string is_recording = fmt::format(
        "(SELECT state = 'A' AND (recapture = 'Y' OR (SELECT applying FROM ibmsnap_unit) = 'N')\n  "
        "FROM ibmsnap_register WHERE registration_id = {})",
        registration_.id);
    return {name_of(suffix), bare_trigger(suffix, fmt::format("{} ON {}", event, table_),
                                          is_recording + condition, body)};
  }

  std::string if_changed(const std::string& pushed_out) const {
    if (!registration_.options.skip_unchanged_rows) return "";
    return fmt::format(
        " AND (EXISTS (SELECT 1 FROM {} WHERE {}) OR {})", side_, pushed_out,
        join(columns_, " OR ", [](const RegisteredColumn* column) {
          return fmt::format(
              "NEW.{0} IS NOT OLD.{0} COLLATE BINARY OR typeof(NEW.{0}) <> typeof(OLD.{0})",
              quote(column->name));
        }));
  }

  std::string stored_columns() const {
    return join(columns_, ", ", [](auto* column) { return quote(column->cd_column.value()); });
  }

  // That the side table's row is this one.
  std::string is_row(std::string_view row) const {
    return join(identity_, " AND ", [&](auto& part) {
      return fmt::format("{}.{} IS {}.{}", row, part.first, side_, part.second);
    });
  }

  std::string is_still_there() const {
    return fmt::format("EXISTS (SELECT 1 FROM {} AS live WHERE {})", table_, is_row("live"));
  }

  // That the table has a row with the identity of NEW or OLD, which meets the condition.
  std::string is_live(std::string_view row, const std::string& condition) const {
    return fmt::format(
        "EXISTS (SELECT 1 FROM {} AS live WHERE {} AND {})", table_,
        join(identity_, " AND ",
             [row](auto& part) { return fmt::format("live.{0} IS {1}.{0}", part.first, row); }),
        condition);
  }

  std::string values_of(std::string_view row, std::string_view suffix = "") const {
    return join(columns_, ", ", [&](auto* column) {
      return fmt::format("{}.{}{}", row, quote(column->name), suffix);
    });
  }

  std::string holds_new_values() const {
    return fmt::format("({}) IS ({})", values_of("live", " COLLATE BINARY"), values_of("NEW"));
  }

  std::string doubt_if(const std::string& condition) const {
    return fmt::format(
        "\n  INSERT INTO ibmsnap_overtaken SELECT {0} WHERE {1}\n    AND {0} NOT IN "
        "ibmsnap_overtaken;",
        registration_.id, condition);
  }

  // Before an update, SQLite computes NEW's generated columns from NULLs in the place of the
  // unchanged columns that no trigger names.
  std::string name_generation_inputs() const {
    const Strings inputs = generation_inputs(source_, shape_);
    if (inputs.empty()) return "";
    return fmt::format("\n  SELECT {} WHERE 0;",
                       join(inputs, ", ", [](auto& name) { return "NEW." + quote(name); }));
  }

  // Asks for a count of the table's rows. A row that an earlier statement set aside, and that is
  // not found now, may have gone unrecorded; or VACUUM has given it another rowid.
  std::string note_doubt(Strings conditions) const {
    conditions.push_back(fmt::format("EXISTS (SELECT 1 FROM {} WHERE NOT {} AND NOT {})", side_,
                                     kIsOfThisStatement, is_still_there()));
    return fmt::format(
        "\n  UPDATE ibmsnap_tally SET doubts = doubts + 1 WHERE ({})\n    AND registration_id = "
        "{};",
        join(conditions, " OR "), registration_.id);
  }

  // Of the rows that were set aside for writes that did not happen.
  std::string forget_earlier() const {
    return fmt::format(
        "\n  DELETE FROM {0} WHERE NOT {1}\n    OR (_rowid_ <= (SELECT max(_rowid_) FROM {0}) - "
        "{2} "
        "AND {3});",
        side_, kIsOfThisStatement, kMostSetAside, is_still_there());
  }

  std::string forget_old() const {
    return fmt::format("\n  DELETE FROM {} WHERE {};", side_, is_row("OLD"));
  }

  std::string set_aside(const Strings& conflicts, const std::string& condition) const {
    return fmt::format(
        "\n  INSERT INTO {0} SELECT {1}, {2}, julianday('now') FROM {3} WHERE ({4}) AND {5}\n    "
        "AND NOT EXISTS (SELECT 1 FROM {0} WHERE {6});",
        side_, values_of(table_), rowid_.value_or("0"), table_,
        conflicts.empty() ? "0"
                          : join(conflicts, " OR ", [](auto& each) { return "(" + each + ")"; }),
        condition, is_row(table_));
  }

  std::string update_copy() const {
    return fmt::format("\n  UPDATE {} SET ({}, ibmsnap_rowid) = ({}, {}) WHERE {};", side_,
                       stored_columns(), values_of("NEW"), rowid_ ? "NEW." + *rowid_ : "0",
                       is_row("OLD"));
  }

  // The start of an INSERT into the CD table, up to its values. `value` gives one for a column's
  // new or old value.
  template <typename Value>
  std::string insert(char operation, const std::string& intent, Value value) const {
    Strings names = cd_header_columns();
    Strings values{"ibmsnap_unit.commitseq", intent, fmt::format("'{}'", operation)};
    const bool has_before =
        operation == 'U' || (operation == 'D' && registration_.has_before_images());
    for (const RegisteredColumn* column : columns_) {
      names.push_back(column->cd_column.value());
      values.push_back(value(*column, false));
      if (!has_before || !column->before_column) continue;
      names.push_back(*column->before_column);
      values.push_back(value(*column, true));
    }
    return fmt::format("\n  INSERT INTO {} ({})\n    SELECT {} FROM ibmsnap_unit",
                       quote(registration_.cd), quote_list(names), join(values, ", "));
  }

  std::string record(char operation, const std::string& row) const {
    return fmt::format("\n  {}{};", kCountOne,
                       insert(operation, "ibmsnap_unit.intentseq",
                              [&row](const RegisteredColumn& column, bool old) {
                                return (old ? "OLD" : row) + "." + quote(column.name);
                              }));
  }

  std::string record_replaced(const std::string& condition) const {
    const std::string before_first = fmt::format("(SELECT min(_rowid_) - 1 FROM {})", side_);
    return fmt::format(
        "{0}, {1} WHERE {2};\n  UPDATE ibmsnap_unit SET intentseq = intentseq + "
        "(SELECT max(_rowid_) FROM {1}) - {3}\n    WHERE EXISTS (SELECT 1 FROM {1} WHERE {2});\n  "
        "DELETE FROM {1} WHERE {2};",
        insert('D', fmt::format("ibmsnap_unit.intentseq + {}._rowid_ - {}", side_, before_first),
               [this](const RegisteredColumn& column, bool /*old*/) {
                 return side_ + "." + quote(column.cd_column.value());
               }),
        side_, condition, before_first);
  }

  Connection& source_;
  const Registration& registration_;
  const TableShape& shape_;
  std::string table_;
  std::string side_;
  std::vector<const RegisteredColumn*> columns_;
  std::vector<std::pair<std::string, std::string>>
      identity_;                      // its names in the table and in the side table
  std::optional<std::string> rowid_;  // if that is it
};

}  // namespace

std::string trigger_prefix(int registration_id) {
  return fmt::format("ibmsnap_{}_", registration_id);
}

std::map<std::string, std::string> recording_triggers(Connection& source,
                                                      const Registration& registration,
                                                      const TableShape& table) {
  return Writer(source, registration, table).recording_triggers();
}

std::string triggers_made_view(int registration_id, size_t triggers) {
  return fmt::format("CREATE VIEW {}{} AS SELECT {} AS triggers", trigger_prefix(registration_id),
                     kTriggersMadeView, triggers);
}

void create_triggers(Connection& source, const Registration& registration,
                     const TableShape& table) {
  drop_triggers(source, registration);
  const Writer writer(source, registration, table);
  source.execute(writer.create_side_table());
  provide_tally(source, registration.id);
  for (const auto& [name, statement] : writer.recording_triggers()) source.execute(statement);
  for (const std::string& statement : writer.replace_triggers()) source.execute(statement);
  for (const std::string& statement : writer.tally_triggers()) source.execute(statement);
  // It must not name the table, or that could not be dropped or rebuilt.
  source.execute(fmt::format(
      "CREATE TRIGGER {}{} INSTEAD OF INSERT ON ibmsnap_seal\nWHEN EXISTS (SELECT 1 FROM {} WHERE "
      "ibmsnap_commitseq = NEW.commitseq)\nBEGIN\n"
      "  UPDATE ibmsnap_register SET cd_new_synchpoint = NEW.commitseq WHERE registration_id = "
      "{};{}\nEND",
      trigger_prefix(registration.id), kSealTrigger, quote(registration.cd), registration.id,
      add_to_tally(registration, net_rows_sql(quote(registration.cd), "NEW.commitseq"))));
  source.execute(triggers_made_view(registration.id, trigger_names(source, registration).size()));
}

void drop_triggers(Connection& source, const Registration& registration) {
  for (const std::string& name : trigger_names(source, registration))
    source.execute("DROP TRIGGER " + quote(name));
  source.execute(
      fmt::format("DROP VIEW IF EXISTS {}{}", trigger_prefix(registration.id), kTriggersMadeView));
  source.execute("DROP TABLE IF EXISTS " + side_table(registration));
}

}  // namespace synchpoint::capture
