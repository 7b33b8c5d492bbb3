#include "common/capture/sqlite/triggers.hpp"

#include "common/capture/cd_layout.hpp"
#include "common/capture/sqlite/conflicts.hpp"
#include "common/db/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

constexpr const char* kCountOne = "UPDATE ibmsnap_unit SET intentseq = intentseq + 1;";
// Bounds the cost of a statement with many conflicts that delete nothing.
constexpr int kMostSetAside = 16;

std::string side_table(const Registration& registration) {
  return trigger_prefix(registration) + "replaced";
}

class Writer {
 public:
  Writer(Connection& source, const Registration& registration, const TableShape& table)
      : registration_(registration),
        table_(quote(table.name)),
        side_(side_table(registration)),
        conflicts_(conflict_conditions(source, table)) {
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

  std::map<std::string, std::string> triggers() const {
    const std::string not_own = join(
        identity_, " AND ", [](auto& part) { return fmt::format("{0} IS OLD.{0}", part.first); });
    const std::string update = registration_.options.update_as_delete_insert
                                   ? record('D', "OLD") + record('I', "NEW")
                                   : record('U', "NEW");
    const std::string forget = fmt::format("\n  DELETE FROM {} WHERE {};", side_, is_row("OLD"));
    const std::string is_overwritten = fmt::format("NOT {}", is_live("NEW", holds_new_values()));
    const std::string pushed_out = fmt::format("(({}) OR NOT {})", is_row("NEW"), is_still_there());
    const std::string other_pushed_out = fmt::format("{} AND NOT ({})", pushed_out, is_row("OLD"));
    return {trigger("before_insert", "BEFORE INSERT", set_aside("1")),
            trigger(std::string(kInsertTrigger), "AFTER INSERT",
                    record_replaced(pushed_out) + record('I', "NEW") + doubt_if(is_overwritten)),
            trigger("before_update", "BEFORE UPDATE", set_aside("NOT (" + not_own + ")")),
            trigger("update", "AFTER UPDATE",
                    record_replaced(other_pushed_out) + update_copy() + update +
                        doubt_if(is_overwritten),
                    if_changed(pushed_out)),
            trigger("delete", "AFTER DELETE",
                    forget + record('D', "OLD") + doubt_if(is_live("OLD", "1")))};
  }

  // Its columns have the CD table's types.
  std::string create_side_table() const {
    return fmt::format(
        "CREATE TABLE {} AS SELECT {}, 0 AS ibmsnap_rowid, 0 AS ibmsnap_moment FROM {} WHERE 0",
        side_, stored_columns(), quote(registration_.cd));
  }

 private:
  std::pair<std::string, std::string> trigger(const std::string& suffix, std::string_view event,
                                              const std::string& body,
                                              const std::string& condition = "") const {
    const std::string name = trigger_prefix(registration_) + suffix;
    return {name, fmt::format("CREATE TRIGGER {} {} ON {}\nWHEN (SELECT state = 'A' AND (recapture "
                              "= 'Y' OR (SELECT applying FROM ibmsnap_unit) = 'N')\n  FROM "
                              "ibmsnap_register WHERE registration_id = {}){}\nBEGIN{}\nEND",
                              name, event, table_, registration_.id, condition, body)};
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

  // Rows that were set aside for a write that did not happen are still in the table. The clock
  // stands still during a statement, and so tells those of earlier ones.
  std::string set_aside(const std::string& condition) const {
    return fmt::format(
        "\n  DELETE FROM {0} WHERE (ibmsnap_moment <> julianday('now') OR _rowid_ <= (SELECT "
        "max(_rowid_) FROM {0}) - {1})\n    AND {2};"
        "\n  INSERT INTO {0} SELECT {3}, {4}, julianday('now') FROM {5} WHERE ({6}) AND {7}\n    "
        "AND NOT EXISTS (SELECT 1 FROM {0} WHERE {8});",
        side_, kMostSetAside, is_still_there(), values_of(table_), rowid_.value_or("0"), table_,
        conflicts_.empty() ? "0"
                           : join(conflicts_, " OR ", [](auto& each) { return "(" + each + ")"; }),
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
        operation == 'U' || (operation == 'D' && registration_.options.before_images);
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

  const Registration& registration_;
  std::string table_;
  std::string side_;
  Strings conflicts_;
  std::vector<const RegisteredColumn*> columns_;
  std::vector<std::pair<std::string, std::string>>
      identity_;                      // its names in the table and in the side table
  std::optional<std::string> rowid_;  // if that is it
};

}  // namespace

std::string trigger_prefix(const Registration& registration) {
  return fmt::format("ibmsnap_{}_", registration.id);
}

std::map<std::string, std::string> table_triggers(Connection& source,
                                                  const Registration& registration,
                                                  const TableShape& table) {
  return Writer(source, registration, table).triggers();
}

void create_triggers(Connection& source, const Registration& registration,
                     const TableShape& table) {
  drop_triggers(source, registration);
  const Writer writer(source, registration, table);
  source.execute(writer.create_side_table());
  for (const auto& [name, statement] : writer.triggers()) source.execute(statement);
  // It must not name the table, or that could not be dropped or rebuilt.
  source.execute(fmt::format(
      "CREATE TRIGGER {}{} INSTEAD OF INSERT ON ibmsnap_seal\nWHEN EXISTS (SELECT 1 FROM {} WHERE "
      "ibmsnap_commitseq = NEW.commitseq)\nBEGIN\n"
      "  UPDATE ibmsnap_register SET cd_new_synchpoint = NEW.commitseq WHERE registration_id = "
      "{};\nEND",
      trigger_prefix(registration), kSealTrigger, quote(registration.cd), registration.id));
}

void drop_triggers(Connection& source, const Registration& registration) {
  for (const std::string& name :
       source.query_column("SELECT name FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?",
                           {trigger_prefix(registration) + "*"})) {
    source.execute("DROP TRIGGER " + quote(name));
  }
  source.execute("DROP TABLE IF EXISTS " + side_table(registration));
}

}  // namespace synchpoint::capture
