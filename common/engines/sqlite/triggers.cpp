#include "common/engines/sqlite/triggers.hpp"

#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/blind_spots.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/conflicts.hpp"
#include "common/engines/sqlite/refills.hpp"
#include "common/engines/sqlite/tallies.hpp"
#include "common/source/cd_layout.hpp"

namespace synchpoint::capture {
namespace {

constexpr const char* kCountOne = "UPDATE ibmsnap_unit SET intentseq = intentseq + 1;";
constexpr const char* kStep = "\n  INSERT INTO ibmsnap_step VALUES ";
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
        side_(side_table(registration)),
        nulls_(name_of(kNullsTable)) {
    for (const RegisteredColumn& column : registration.columns) {
      if (column.cd_column && !column.retired()) columns_.push_back(&column);
    }
    find_identity();
  }

  Strings recording_triggers() const {
    const std::string update = registration_.options.update_as_delete_insert
                                   ? record('D', "OLD") + record('I', "NEW")
                                   : record('U', "NEW");
    const std::string is_overwritten =
        "(" +
        despite_drops(fmt::format("NOT {}", is_live("NEW", holds_new_values())), {"NEW", "live"}) +
        or_lacks_key() + ")";
    const std::string pushed_out = fmt::format("(({}) OR NOT {})", is_row("NEW"), is_still_there());
    const std::string other_pushed_out = fmt::format("{} AND NOT ({})", pushed_out, is_row("OLD"));
    return {
        trigger("delete", "AFTER DELETE",
                forget_old() + record('D', "OLD") + step(is_live("OLD", "1"))),
        trigger(kInsertTrigger, "AFTER INSERT",
                record_replaced(pushed_out) + record('I', "NEW") + step(is_overwritten)),
        trigger("update", "AFTER UPDATE",
                record_replaced(other_pushed_out) + update_copy() + update + step(is_overwritten),
                if_changed(pushed_out))};
  }

  // Those that keep the side table.
  Strings replace_triggers() const {
    const Strings conflicts = conflict_conditions(source_, shape_);
    const Strings unseen = blind_spots(source_, shape_);
    const std::string prepare = note_doubt(unseen) + forget_earlier();
    const std::string is_another = "NOT (" + same_row(table_, "OLD") + ")";
    Strings all{trigger(kBeforeInsertTrigger, "BEFORE INSERT", prepare + set_aside(conflicts, "1"),
                        if_needed(unseen, conflicts, "1")),
                trigger(kBeforeUpdateTrigger, "BEFORE UPDATE",
                        name_all_columns() + prepare + set_aside(conflicts, is_another),
                        if_needed(unseen, conflicts, is_another)),
                // A row that has a delete trigger to come must not count as pushed out meanwhile.
                bare_trigger("before_delete", "BEFORE DELETE ON " + table_, "", forget_old())};
    if (!source_.query_flag("SELECT 1 FROM pragma_foreign_key_list(?)", {shape_.name.table}))
      return all;
    // The cascade from a row that is pushed out may delete the one being updated, whose own trigger
    // then never runs.
    const std::string is_gone =
        fmt::format("({} AND NOT {})", kIsOfThisStatement, is_still_there());
    all.push_back(trigger("cascade", "AFTER DELETE", record_replaced(is_gone) + step("0"),
                          fmt::format(" AND EXISTS (SELECT 1 FROM {})", side_)));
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

  // The side table's columns have the table's names, and the CD table's types.
  Strings tables() const {
    Strings stored = map_to(columns_, [](auto* column) {
      return fmt::format("{} AS {}", quote(column->cd_column.value()), quote(column->name));
    });
    return {
        fmt::format(
            "CREATE TABLE {} AS SELECT {}, 0 AS ibmsnap_rowid, 0 AS ibmsnap_moment FROM {} WHERE 0",
            side_, join(stored, ", "), quote(registration_.cd)),
        fmt::format("CREATE TABLE {} AS SELECT {}", nulls_,
                    join(shape_.columns, ", ",
                         [](const Column& column) { return "NULL AS " + quote(column.name); }))};
  }

 private:
  // A column, or the rowid, by which a row is found again.
  struct IdentityPart {
    std::string name;
    std::string in_side;
    std::optional<std::string> collation;  // of its index
  };

  // Neither the primary key nor the rowid can be dropped.
  void find_identity() {
    const UniqueKey* key = shape_.identifying_key();
    for (const std::string& name : key != nullptr && key->primary ? key->columns : Strings()) {
      identity_.push_back(
          {quote(name), quote(name),
           source_.query_value(
               "SELECT coll FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) part WHERE "
               "origin = 'pk' AND part.key AND part.name = ?",
               {shape_.name.table, name})});
    }
    if (!identity_.empty()) return;
    rowid_ = rowid_name(source_, shape_).value_or("_rowid_");
    identity_.push_back({*rowid_, "ibmsnap_rowid"});
  }

  // Such a row takes the key from its table, which the doubt then brings to light.
  std::string or_lacks_key() const {
    const UniqueKey* key = shape_.identifying_key();
    return join(
        key != nullptr && key->primary ? sqlite::nullable_key_columns(source_, shape_.name)
                                       : Strings(),
        "", [](const std::string& name) { return fmt::format(" OR NEW.{} IS NULL", quote(name)); });
  }

  // What follows FROM in a query whose subqueries name columns of these rows.
  std::string nulls_for(const Strings& rows) const {
    return join(rows, ", ",
                [this](const std::string& row) { return fmt::format("{} AS {}", nulls_, row); });
  }

  std::string despite_drops(const std::string& expression, const Strings& rows) const {
    return fmt::format("(SELECT (SELECT {}) FROM {})", expression, nulls_for(rows));
  }

  std::string name_of(std::string_view suffix) const {
    return trigger_prefix(registration_.id).append(suffix);
  }

  std::string bare_trigger(std::string_view suffix, const std::string& event,
                           const std::string& condition, const std::string& body) const {
    return fmt::format("CREATE TRIGGER {} {}{}\nBEGIN{}\nEND", name_of(suffix), event,
                       condition.empty() ? "" : "\nWHEN " + condition, body);
  }

  // One on the table, which runs while its changes are recorded.
  std::string trigger(std::string_view suffix, std::string_view event, const std::string& body,
                      const std::string& condition = "") const {
    const std::string is_recording = fmt::format(
        "(SELECT state = 'A' AND (recapture = 'Y' OR (SELECT applying FROM ibmsnap_unit) = 'N')\n  "
        "FROM ibmsnap_register WHERE registration_id = {})",
        registration_.id);
    return bare_trigger(suffix, fmt::format("{} ON {}", event, table_), is_recording + condition,
                        body);
  }

  std::string if_changed(const std::string& pushed_out) const {
    if (!registration_.options.skip_unchanged_rows) return "";
    const std::string differs = join(columns_, " OR ", [](const RegisteredColumn* column) {
      return fmt::format(
          "NEW.{0} IS NOT OLD.{0} COLLATE BINARY OR typeof(NEW.{0}) <> typeof(OLD.{0})",
          quote(column->name));
    });
    return fmt::format(" AND (EXISTS (SELECT 1 FROM {} WHERE {}) OR {})", side_, pushed_out,
                       despite_drops(differs, {"NEW", "OLD"}));
  }

  std::string stored_columns() const {
    return join(columns_, ", ", [](auto* column) { return quote(column->name); });
  }

  // That a row of the table is another, which may be the side table's. The key's index serves only
  // a comparison in its own collation.
  std::string same_row(std::string_view row, std::string_view other) const {
    return join(identity_, " AND ", [&](const IdentityPart& part) {
      std::string same = fmt::format("{}.{} IS {}.{}", row, part.name, other,
                                     other == side_ ? part.in_side : part.name);
      return part.collation ? fmt::format("{0} AND {0} COLLATE {1}", same, quote(*part.collation))
                            : same;
    });
  }

  std::string is_row(std::string_view row) const { return same_row(row, side_); }

  std::string is_still_there() const { return is_live(side_, "1"); }

  // That the table has a row with the identity of that one, which meets the condition.
  std::string is_live(std::string_view row, const std::string& condition) const {
    return fmt::format("EXISTS (SELECT 1 FROM {} AS live WHERE {} AND {})", table_,
                       same_row("live", row), condition);
  }

  // `pattern` gets each column's name.
  std::string each_column(std::string_view pattern) const {
    return join(columns_, ", ", [&](auto* column) {
      return fmt::format(fmt::runtime(pattern), quote(column->name));
    });
  }

  std::string holds_new_values() const {
    return fmt::format("({}) IS ({})", each_column("live.{} COLLATE BINARY"),
                       each_column("NEW.{}"));
  }

  // Ends a recording trigger. An INSERT of its own for the doubt would cost a temporary table.
  std::string step(const std::string& is_overtaken) const {
    return fmt::format("{}(CASE WHEN {} THEN {} END);", kStep, is_overtaken, registration_.id);
  }

  // Before an update, SQLite computes NEW's generated columns from NULLs in the place of the
  // unchanged columns that no trigger names.
  std::string name_all_columns() const {
    return fmt::format(
        "\n  SELECT {} FROM {} WHERE 0;",
        join(shape_.columns, ", ",
             [](const Column& column) { return "(SELECT NEW." + quote(column.name) + ")"; }),
        nulls_for({"NEW"}));
  }

  // Asks for a count of the table's rows. A row that an earlier statement set aside, and that is
  // not found now, may have gone unrecorded; or VACUUM has given it another rowid.
  std::string note_doubt(const Strings& blind_spots) const {
    Strings conditions;
    if (!blind_spots.empty())
      conditions.push_back(despite_drops(join(blind_spots, " OR "), {"NEW"}));
    conditions.push_back(fmt::format("EXISTS (SELECT 1 FROM {} WHERE NOT {} AND NOT {})", side_,
                                     kIsOfThisStatement, is_still_there()));
    return fmt::format(
        "\n  UPDATE ibmsnap_tally SET doubts = doubts + 1 WHERE ({})\n    AND registration_id = "
        "{};",
        join(conditions, " OR "), registration_.id);
  }

  // Most writes have no row in their way, and so need nothing of the side table's upkeep.
  std::string if_needed(Strings blind_spots, const Strings& conflicts,
                        const std::string& condition) const {
    for (const std::string& conflict : conflicts)
      blind_spots.push_back(
          fmt::format("EXISTS (SELECT 1 FROM {} WHERE {} AND {})", table_, conflict, condition));
    return fmt::format("\n  AND (EXISTS (SELECT 1 FROM {}) OR {})", side_,
                       despite_drops(join(blind_spots, " OR "), {"NEW"}));
  }

  // Of the rows that were set aside for writes that did not happen.
  std::string forget_earlier() const {
    return fmt::format(
        "\n  DELETE FROM {0} WHERE NOT {1}\n    OR (_rowid_ <= (SELECT max(_rowid_) FROM {0}) - "
        "{2} AND {3});",
        side_, kIsOfThisStatement, kMostSetAside, is_still_there());
  }

  std::string forget_old() const {
    return fmt::format("\n  DELETE FROM {} WHERE {};", side_, is_row("OLD"));
  }

  // A unique key has at most one row in the way. Its values are copied by names that the side table
  // has too, and so can stand in for.
  std::string set_aside(const Strings& conflicts, const std::string& condition) const {
    std::string statements;
    for (const std::string& conflict : conflicts) {
      const std::string row = fmt::format("FROM {} WHERE {}", table_, conflict);
      statements += fmt::format(
          "\n  INSERT INTO {0} ({1}) SELECT {2} FROM {3}\n    WHERE EXISTS (SELECT 1 {4} AND {5} "
          "AND NOT EXISTS (SELECT 1 FROM {0} WHERE {6}));",
          side_, join(identity_, ", ", &IdentityPart::in_side),
          join(identity_, ", ",
               [&row](auto& part) { return fmt::format("(SELECT {} {})", part.name, row); }),
          nulls_for({"NEW"}), row, condition, is_row(table_));
    }
    return statements +
           fmt::format(
               "\n  UPDATE {0} SET ({1}, ibmsnap_moment) = (SELECT {1}, julianday('now') FROM {2} "
               "WHERE {3})\n    WHERE ibmsnap_moment IS NULL;",
               side_, stored_columns(), table_, is_row(table_));
  }

  std::string update_copy() const {
    return fmt::format("\n  UPDATE {} SET ({}, ibmsnap_rowid) = (SELECT {}, {} FROM {}) WHERE {};",
                       side_, stored_columns(), each_column("(SELECT NEW.{})"),
                       rowid_ ? "(SELECT NEW." + *rowid_ + ")" : "0", nulls_for({"NEW"}),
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
    const auto value = [&row](const RegisteredColumn& column, bool old) {
      return fmt::format("(SELECT {}.{})", old ? "OLD" : row, quote(column.name));
    };
    return fmt::format("\n  {}{}, {};", kCountOne,
                       insert(operation, "ibmsnap_unit.intentseq", value),
                       nulls_for(operation == 'U' ? Strings{"NEW", "OLD"} : Strings{row}));
  }

  std::string record_replaced(const std::string& condition) const {
    const std::string before_first = fmt::format("(SELECT min(_rowid_) - 1 FROM {})", side_);
    return fmt::format(
        "{0}, {1} WHERE {2};\n  UPDATE ibmsnap_unit SET intentseq = intentseq + "
        "(SELECT max(_rowid_) FROM {1}) - {3}\n    WHERE EXISTS (SELECT 1 FROM {1} WHERE {2});\n  "
        "DELETE FROM {1} WHERE {2};",
        insert('D', fmt::format("ibmsnap_unit.intentseq + {}._rowid_ - {}", side_, before_first),
               [this](const RegisteredColumn& column, bool /*old*/) {
                 return side_ + "." + quote(column.name);
               }),
        side_, condition, before_first);
  }

  Connection& source_;
  const Registration& registration_;
  const TableShape& shape_;
  std::string table_;
  std::string side_;
  std::string nulls_;
  std::vector<const RegisteredColumn*> columns_;
  std::vector<IdentityPart> identity_;
  std::optional<std::string> rowid_;  // if that is it
};

}  // namespace

std::string trigger_prefix(int registration_id) {
  return fmt::format("ibmsnap_{}_", registration_id);
}

Strings recorded_columns(const std::string& insert_trigger) {
  const std::vector<Token> tokens = tokenize(insert_trigger);
  auto at = std::find_if(tokens.begin(), tokens.end(), [&](const Token& token) {
    return text_of(insert_trigger, {&token, 1}) == "'I'";
  });
  Strings names;
  for (; tokens.end() - at > 2 && !at->is("from"); ++at) {
    if (at->is("new") && at[1].is(".")) names.push_back(at[2].text);
  }
  return names;
}

bool is_outdated(const std::string& insert_trigger) {
  return insert_trigger.find(kStep) == std::string::npos;
}

std::string triggers_made_view(int registration_id, size_t triggers) {
  return fmt::format("CREATE VIEW {}{} AS SELECT {} AS triggers", trigger_prefix(registration_id),
                     kTriggersMadeView, triggers);
}

void create_triggers(Connection& source, const Registration& registration,
                     const TableShape& table) {
  drop_triggers(source, registration);
  const Writer writer(source, registration, table);
  for (const std::string& statement : writer.tables()) source.execute(statement);
  provide_tally(source, registration.id);
  for (const std::string& statement : writer.recording_triggers()) source.execute(statement);
  for (const std::string& statement : writer.replace_triggers()) source.execute(statement);
  for (const std::string& statement : writer.tally_triggers()) source.execute(statement);
  // It must not name the table, or that could not be dropped or rebuilt.
  source.execute(fmt::format(
      "CREATE TRIGGER {0}{1} INSTEAD OF INSERT ON ibmsnap_seal\nWHEN EXISTS (SELECT 1 FROM {2} "
      "WHERE ibmsnap_commitseq >= NEW.commitseq)\nBEGIN\n  UPDATE ibmsnap_register SET "
      "cd_new_synchpoint = (SELECT max(ibmsnap_commitseq) FROM {2}) WHERE registration_id = "
      "{3};{4}{5}\nEND",
      trigger_prefix(registration.id), kSealTrigger, quote(registration.cd), registration.id,
      add_to_tally(registration, net_rows_sql(quote(registration.cd), "NEW.commitseq")),
      Refills(source, registration).note_changes()));
  source.execute(triggers_made_view(registration.id, trigger_names(source, registration).size()));
}

void drop_triggers(Connection& source, const Registration& registration) {
  for (const std::string& name : trigger_names(source, registration))
    source.execute("DROP TRIGGER " + quote(name));
  source.execute(
      fmt::format("DROP VIEW IF EXISTS {}{}", trigger_prefix(registration.id), kTriggersMadeView));
  source.execute("DROP TABLE IF EXISTS " + side_table(registration));
  source.execute(
      fmt::format("DROP TABLE IF EXISTS {}{}", trigger_prefix(registration.id), kNullsTable));
}

}  // namespace synchpoint::capture
