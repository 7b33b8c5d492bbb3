#include "apply/engines/sqlite/column_types.hpp"
#include "apply/engines/sqlite/engine.hpp"
#include "apply/engines/sqlite/schema_objects.hpp"
#include "apply/engines/sqlite/table_rebuild.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = DefaultValue::Kind;

constexpr size_t kLongestName = 255;  // SQLite itself has no limit

std::string clock_sql(const DefaultValue& value, const ColumnType& type) {
  const char* function = value.kind == Kind::Now     ? "datetime"
                         : value.kind == Kind::Today ? "date"
                                                     : "time";
  switch (value.zone) {
    case DefaultValue::Zone::Local: return fmt::format("({}('now', 'localtime'))", function);
    case DefaultValue::Zone::Utc: return fmt::format("({}('now'))", function);
    case DefaultValue::Zone::Stated: break;
  }
  const std::string_view suffix = utc_suffix(type);
  if (suffix.empty()) return fmt::format("({}('now'))", function);
  return fmt::format("({}('now') || '{}')", function, suffix);
}

std::string default_sql(const DefaultValue& value, const ColumnType& type) {
  if (value.native) return "(" + value.sql + ")";
  if (value.reads_clock()) return clock_sql(value, type);
  switch (value.kind) {
    case Kind::EpochSeconds: return "(CAST(strftime('%s', 'now') AS INTEGER))";
    case Kind::Instant: return fmt::format("'{}{}'", value.value, utc_suffix(type));
    case Kind::Bytes: return "X'" + value.value + "'";
    default: break;
  }
  if (type.kind == TypeKind::Binary) return "X'" + to_hex(value.value) + "'";
  // A bare 1.50 would reach a text column as 1.5.
  const bool bare = value.kind == Kind::Number && type.kind != TypeKind::Text;
  return bare ? value.value : enquote(value.value, '\'');
}

std::string index_statement(const TargetTable& table, const Index& index) {
  return fmt::format("CREATE {}INDEX {} ON {} {}", index.unique ? "UNIQUE " : "", quote(index.name),
                     quote(table.shape.name),
                     index.definition.empty() ? parts_clause(index) : index.definition);
}

// Into PRIMARY KEY, whether that is a column's or the table's.
void insert_autoincrement(Strings& definitions) {
  for (std::string& definition : definitions) {
    const std::vector<Token> tokens = sqlite_tokens(definition);
    for (size_t key = 1; key < tokens.size(); ++key) {
      if (!tokens[key - 1].is("primary") || !tokens[key].is("key")) continue;
      size_t last = key;
      const auto precedes = [&](std::string_view word) {
        return last + 1 < tokens.size() && tokens[last + 1].is(word);
      };
      if (precedes("(")) last = after_group(tokens, key + 1) - 2;
      if (precedes("asc")) ++last;
      if (precedes("on")) last += 3;  // ON CONFLICT and its action
      definition.insert(tokens.at(last).end, " AUTOINCREMENT");
      return;
    }
  }
}

void edit_column(const TargetTable& table, const Addition& addition, Strings& definitions) {
  const Column& column = table.column(addition.column.name);
  std::string& definition = definitions.at(column.id - 1);
  if (addition.kind == Addition::Kind::NotNull) {
    definition += " NOT NULL";
  } else if (addition.kind == Addition::Kind::Default) {
    definition += " DEFAULT " + default_sql(*addition.column.default_value, column.type);
  } else if (!has_autoincrement(join(definitions, ","))) {
    definition = with_column_edited(definition, column.name, [&column](const std::string& rest) {
      return "INTEGER" + rest.substr(column.type.declaration.size());
    });
    insert_autoincrement(definitions);
  }
}

void edit(const TargetTable& table, const Addition& addition, Strings& definitions) {
  if (addition.alters_column() && addition.kind != Addition::Kind::UpdateStamp)
    edit_column(table, addition, definitions);
  if (addition.kind == Addition::Kind::Check) definitions.push_back(check_clause(addition.check));
  if (addition.kind == Addition::Kind::Reference)
    definitions.push_back(reference_clause(addition.reference));
}

bool needs_rebuild(const TargetTable& table, const Addition& addition) {
  if (addition.kind != Addition::Kind::Numbering)
    return addition.kind != Addition::Kind::Index && addition.kind != Addition::Kind::UpdateStamp;
  const std::optional<Numbering>& held = table.schema_of(addition.column.name).numbering;
  return !held || !held->remembers;
}

std::string stamp_name(const TargetTable& table, const std::string& column) {
  return quote(fmt::format("{}_{}_stamp", table.shape.name.table, column));
}

std::string stamp_trigger(const TargetTable& table, const std::string& column) {
  const ColumnType& type = table.column(column).type;
  const auto zone =
      utc_suffix(type).empty() ? DefaultValue::Zone::Stated : DefaultValue::Zone::Local;
  return fmt::format(
      "CREATE TRIGGER {0} AFTER UPDATE ON {1} WHEN NEW.{2} IS OLD.{2} AND NEW.{2} IS NOT {3} BEGIN "
      "/* {4} */ UPDATE {1} SET {2} = {3} WHERE rowid = NEW.rowid; END",
      stamp_name(table, column), quote(table.shape.name), quote(column),
      clock_sql({Kind::Now, zone}, type), kStampMark);
}

// A column's definition without NOT NULL, or without its default.
std::string without_clause(std::string definition, Addition::Kind kind) {
  const std::vector<Token> tokens = sqlite_tokens(definition);
  for (size_t at = 1; at + 1 < tokens.size(); at = after_group(tokens, at)) {
    size_t end = at + 2;
    if (kind == Addition::Kind::Default && tokens[at].is("default")) {
      end = after_group(tokens, at + 1);
      while (end < tokens.size() && tokens[end].begin == tokens[end - 1].end) ++end;  // as in -1.5
    } else if (kind != Addition::Kind::NotNull || !tokens[at].is("not") ||
               !tokens[at + 1].is("null")) {
      continue;
    }
    return definition.erase(tokens[at].begin, tokens[end - 1].end - tokens[at].begin);
  }
  return definition;
}

void add_count(const TargetTable& table, const Numbering& numbering, Strings& all) {
  const std::string name = enquote(table.shape.name.table, '\'');
  all.push_back(
      fmt::format("INSERT INTO sqlite_sequence SELECT {0}, 0 WHERE NOT EXISTS (SELECT 1 FROM "
                  "sqlite_sequence WHERE name = {0} COLLATE NOCASE)",
                  name));
  all.push_back(
      fmt::format("UPDATE sqlite_sequence SET seq = max(seq, {}) WHERE name = {} COLLATE NOCASE",
                  numbering.next - 1, name));
}

Fit fit_default(const DefaultValue& value, const ColumnType& type) {
  if (!value.native && (value.kind == Kind::Expression || value.kind == Kind::Uuid))
    return {kForeignExpression};
  if (contains(value.value, '\0') && type.kind != TypeKind::Binary) return {"it has a zero byte"};
  return {};
}

// A key that Apply made of another type, such as TEXT for a large number, can become INTEGER.
Fit fit_numbering(const TargetTable& table, const ColumnSchema& wanted) {
  const std::vector<UniqueKey>& keys = table.shape.unique_keys;
  const bool is_key = !keys.empty() && keys[0].primary && keys[0].columns == Strings{wanted.name};
  if (!table.schema_of(wanted.name).numbering && !(is_key && table.created))
    return {"SQLite numbers only an INTEGER PRIMARY KEY"};
  if (wanted.numbering->next > uint64_t{INT64_MAX}) return {"SQLite does not count that far"};
  return {.loss = wanted.numbering->step == 1 ? "" : kCountsByOne};
}

class SqliteWriter final : public SchemaWriter {
 public:
  explicit SqliteWriter(Connection& connection) : target_(connection) {}

  NameScope names(const TableName& table, Addition::Kind kind) override {
    if (kind != Addition::Kind::Index) return {quote(table), {}, kLongestName};
    return {"", target_.query_column("SELECT name FROM sqlite_schema"), kLongestName};
  }

  Fit fit(const TargetTable& table, Addition& addition) override {
    const ColumnSchema& column = addition.column;
    switch (addition.kind) {
      case Addition::Kind::Index: return fit_index(table, addition.index);
      case Addition::Kind::NotNull:
      case Addition::Kind::UpdateStamp: return {};
      case Addition::Kind::Default:
        return fit_default(*column.default_value, table.column(column.name).type);

      case Addition::Kind::Numbering: return fit_numbering(table, column);
      case Addition::Kind::Check:
        target_.query(fmt::format("SELECT ({}) FROM {} LIMIT 0", addition.check.expression,
                                  quote(table.shape.name)));
        return {};
      case Addition::Kind::Reference: break;
    }
    return {.loss = std::exchange(addition.reference.match_full, false) ? kNoMatchFull : ""};
  }

  // A rebuild starts from the catalogue, and so must repeat what a script has added since.
  Strings statements(const TargetTable& table, const Additions& additions) override {
    const bool rebuilds =
        any_of(additions, [&table](const Addition& each) { return needs_rebuild(table, each); });
    Additions due = rebuilds ? table.printed : Additions();
    due.insert(due.end(), additions.begin(), additions.end());
    Strings all;
    if (rebuilds) {
      all = rebuild_statements(target_, table.shape, [&](Strings& definitions) {
        for (const Addition& addition : due) edit(table, addition, definitions);
      });
    }
    for (const Addition& addition : due) {
      if (addition.kind == Addition::Kind::Index)
        all.push_back(index_statement(table, addition.index));
      if (addition.kind == Addition::Kind::UpdateStamp)
        all.push_back(stamp_trigger(table, addition.column.name));
      if (addition.kind == Addition::Kind::Numbering)
        add_count(table, *addition.column.numbering, all);
    }
    return all;
  }

  // It never gives a number below the highest row's.
  Strings restart(const TargetTable& table, const ColumnSchema& column) override {
    if (!column.numbering->remembers) return {};
    return {fmt::format("UPDATE sqlite_sequence SET seq = {} WHERE name = {} COLLATE NOCASE",
                        column.numbering->next - 1, enquote(table.shape.name.table, '\''))};
  }

  Strings removal(const TargetTable& table, Addition::Kind kind, const std::string& name) override {
    if (kind == Addition::Kind::Index) return {"DROP INDEX " + quote(name)};
    if (kind == Addition::Kind::UpdateStamp) return {"DROP TRIGGER " + stamp_name(table, name)};
    if (kind == Addition::Kind::Numbering) return {};  // an INTEGER PRIMARY KEY numbers itself
    return rebuild_statements(target_, table.shape, [&](Strings& definitions) {
      if (kind == Addition::Kind::Check || kind == Addition::Kind::Reference) {
        std::erase_if(definitions, [&name](auto& each) {
          return each.starts_with("CONSTRAINT " + quote(name) + " ");
        });
        return;
      }
      std::string& definition = definitions.at(table.column(name).id - 1);
      definition = without_clause(definition, kind);
    });
  }

  void run(const Strings& statements) override { run_keeping_companions(target_, statements); }

  // With foreign keys on, dropping a table to rebuild it would cascade.
  std::string script_preamble() const override { return "PRAGMA foreign_keys = OFF;\n"; }

  // After an error the sqlite3 shell goes on with the next line that begins a statement, and would
  // drop a table whose rows it failed to copy. So only a transaction's last line ends one.
  std::string as_script(const Strings& statements) const override {
    return "BEGIN IMMEDIATE\n; " + join(statements, "\n; ") + "\n; COMMIT;\n";
  }

 private:
  // The source may have functions and collations that only its application knows.
  Fit fit_index(const TargetTable& table, Index& index) {
    const auto blurs_key = [&table](const IndexPart& part) {
      const std::string collation = part.collation.value_or("");
      return !collation.empty() && contains(table.key, part.column) &&
             collation != table.column(part.column).type.collation;
    };
    if (index.unique && any_of(index.parts, blurs_key))
      return {"Apply needs the key to tell all strings apart; add it by hand after unsubscribe"};
    if (!index.definition.empty())
      target_.query("EXPLAIN " + index_statement(table, {.name = "ibmsnap_trial",
                                                         .definition = index.definition}));
    Fit fit = fit_to_whole_columns(index, [](const std::string& /*column*/) { return true; });
    if (!index.deferral.empty()) fit.loss = kCheckedAtOnce;
    return fit;
  }

  Connection& target_;
};

}  // namespace

std::optional<std::string> sqlite_default_sql(const DefaultValue& value, const ColumnType& type) {
  if (!fit_default(value, type).obstacle.empty()) return std::nullopt;
  return default_sql(value, type);
}

std::unique_ptr<SchemaWriter> sqlite_schema_writer(Connection& connection) {
  return std::make_unique<SqliteWriter>(connection);
}

}  // namespace synchpoint::apply
