#include "apply/engines/mariadb/engine.hpp"
#include "apply/engines/mariadb/schema_defaults.hpp"
#include "apply/engines/mariadb/schema_objects.hpp"
#include "apply/engines/mariadb/types.hpp"
#include "apply/ports/schema_engine.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::apply {
namespace {

// What InnoDB asks of indexes and foreign keys.

bool holds_strings(const ColumnType& type) {
  return (type.kind == TypeKind::Text || type.kind == TypeKind::Binary) && type.size;
}

int64_t unit_bytes(const ColumnType& type) {
  return type.kind == TypeKind::Text ? kBytesPerCharacter : 1;
}

int64_t wanted_bytes(const IndexPart& part, const ColumnType& type) {
  if (!holds_strings(type)) return kFixedKeyPartBytes;
  if (!part.prefix && is_mariadb_lob(type)) return kKeyBytes + 1;
  return part.prefix.value_or(*type.size) * unit_bytes(type);
}

// Returns whether any part had to be cut.
bool cut_to_fit(const TargetTable& table, Index& index) {
  const int64_t share =
      share_among(map_to(index.parts,
                         [&table](const IndexPart& part) {
                           return wanted_bytes(part, table.column(part.column).type);
                         }),
                  kKeyBytes);
  bool cut = false;
  for (IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (!holds_strings(type) || wanted_bytes(part, type) <= share) continue;
    part.prefix = std::min(share / unit_bytes(type), *type.size);
    cut = true;
  }
  return cut;
}

void shorten_types(const TargetTable& table, Addition& addition) {
  Index cut = addition.index;
  cut_to_fit(table, cut);
  for (const IndexPart& part : cut.parts) {
    if (!part.prefix) continue;
    ColumnType type = table.column(part.column).type;
    type.size = part.prefix;
    type.base = type.kind == TypeKind::Text ? "varchar" : "varbinary";
    type.declaration = fmt::format("{}({})", type.base, *part.prefix);
    addition.retyped.emplace(part.column, type);
  }
}

Fit fit_special_index(const TargetTable& table, const Index& index) {
  for (const IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (index.method == "FULLTEXT" ? type.kind != TypeKind::Text : holds_strings(type))
      return {fmt::format("the type of {} at the target is {}", spell(part.column), type.base)};
  }
  return {};
}

bool can_refer_to(const ColumnType& child, const ColumnType& parent) {
  if (is_mariadb_lob(child) || child.kind != parent.kind) return false;
  if (holds_strings(child)) return child.collation == parent.collation;
  return child.size == parent.size && child.scale == parent.scale &&
         mentions(child.declaration, "unsigned") == mentions(parent.declaration, "unsigned");
}

// Gives long strings a prefix, so that the index stays within InnoDB's limit. In a key that others
// refer to they get a shorter type instead, as those of a primary key have.
Fit fit_mariadb_index(const TargetTable& table, Addition& addition, bool is_mariadb) {
  Index& index = addition.index;
  if (!index.method.empty()) return fit_special_index(table, index);
  for (IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (!holds_strings(type) || part.prefix >= type.size) part.prefix.reset();
  }
  if (addition.is_referred_to && table.created && !any_of(index.parts, &IndexPart::prefix))
    shorten_types(table, addition);
  // MariaDB keeps a long unique key by its hash.
  const bool cut =
      addition.retyped.empty() && !(index.unique && is_mariadb) && cut_to_fit(table, index);
  if (cut && index.unique)
    return {.loss = "MySQL compares only the beginnings of long values: " + parts_clause(index)};
  return {.loss = index.deferral.empty() ? "" : kCheckedAtOnce};
}

// Gives the columns their parents' types if need be. No value is lost, since each is in the parent.
Fit fit_mariadb_reference(const TargetTable& table, Addition& addition) {
  Reference& key = addition.reference;
  if (key.on_delete == "SET DEFAULT" || key.on_update == "SET DEFAULT")
    return {"InnoDB has no SET DEFAULT"};
  if (any_of(addition.parent_types, is_mariadb_lob))
    return {"InnoDB cannot refer to a TEXT or BLOB; make the parent's column a VARCHAR"};
  for (size_t part = 0; part < key.columns.size(); ++part) {
    const Column& child = table.column(key.columns[part]);
    const ColumnType& parent = addition.parent_types[part];
    if (can_refer_to(child.type, parent)) continue;
    if (!table.created) {
      return {fmt::format("InnoDB needs {} to have its parent's type, {}", spell(child.name),
                          parent.declaration)};
    }
    addition.retyped.emplace(child.name, parent);
  }
  const bool was_full = std::exchange(key.match_full, false);
  const bool was_deferrable = !std::exchange(key.deferral, {}).empty();
  return {.loss = was_deferrable ? kCheckedAtOnce : was_full ? kNoMatchFull : ""};
}

using Kind = Addition::Kind;

constexpr size_t kLongestName = 64;

std::string declaration_of(const ColumnType& type) {
  return with_standard_literals(full_declaration(type));
}

bool holds_timestamps(const ColumnType& type) {
  return type.kind == TypeKind::DateTime || type.kind == TypeKind::Instant;
}

std::string index_clause(const Index& index) {
  const std::string kind = index.unique ? "UNIQUE" : index.method;
  return fmt::format("{}{}INDEX {} {}", kind, kind.empty() ? "" : " ", quote(index.name),
                     parts_clause(index));
}

bool lead_an_index(const TableSchema& table, const Strings& columns) {
  const auto is_whole = [](const std::string& column, const IndexPart& part) {
    return part.column == column && !part.prefix;
  };
  return any_of(table.indexes, [&](const Index& index) {
    return index.method.empty() && index.parts.size() >= columns.size() &&
           std::equal(columns.begin(), columns.end(), index.parts.begin(), is_whole);
  });
}

// The server would put numbers in the place of NULLs.
Fit fit_numbering(const TargetTable& table, const ColumnSchema& wanted) {
  const ColumnType& type = table.column(wanted.name).type;
  if (type.kind != TypeKind::Integer) return {"its type at the target is " + type.declaration};
  if (!wanted.not_null) return {"AUTO_INCREMENT columns cannot be NULL"};
  if (any_of(table.schema.columns, [&wanted](const ColumnSchema& other) {
        return other.numbering && other.name != wanted.name;
      })) {
    return {"a table can have only one AUTO_INCREMENT column"};
  }
  return {.loss = wanted.numbering->step == 1 ? "" : kCountsByOne};
}

class MariadbWriter final : public SchemaWriter {
 public:
  explicit MariadbWriter(Connection& connection)
      : target_(connection), is_mariadb_(mariadb::is_mariadb(connection)) {
    connection.execute("SET SESSION max_sort_length = 16384");  // duplicates are found by sorting
  }

  NameScope names(const TableName& table, Kind kind) override {
    if (kind != Kind::Index) {
      return {quote(table.schema),
              target_.query_column(
                  "SELECT constraint_name FROM information_schema.table_constraints WHERE "
                  "constraint_type IN ('FOREIGN KEY', 'CHECK') AND table_schema = " +
                  mariadb_schema_sql(table)),
              kLongestName};
    }
    NameScope scope{"." + quote(table), {"PRIMARY"}, kLongestName};
    for (const Row row : target_.query("SHOW INDEX FROM " + quote(table)))
      scope.taken.emplace_back(row[2].value_or(""));
    return scope;
  }

  Fit fit(const TargetTable& table, Addition& addition) override {
    if (addition.kind == Kind::Index) return fit_mariadb_index(table, addition, is_mariadb_);
    if (addition.kind == Kind::Reference) return fit_mariadb_reference(table, addition);
    if (addition.kind == Kind::Check) return fit_check(table, addition.check);
    const ColumnSchema& wanted = addition.column;
    const ColumnType& type = table.column(wanted.name).type;
    const std::optional<DefaultValue>& held = table.schema_of(wanted.name).default_value;
    if (addition.kind == Kind::Numbering && table.schema_of(wanted.name).numbering)
      return fit_numbering(table, wanted);
    if (held && !mariadb_default_sql(*held, type))
      return {"altering the column would lose its default, which cannot be read exactly"};
    if (addition.kind == Kind::Numbering) return fit_numbering(table, wanted);
    if (addition.kind == Kind::UpdateStamp && !holds_timestamps(type)) return {kNeedsTrigger};
    if (addition.kind != Kind::Default) return {};
    const auto value = mariadb_default_sql(*wanted.default_value, type);
    if (!value) return {kForeignExpression};
    try_out(table, wanted.name, " DEFAULT " + *value);
    return {};
  }

  Strings statements(const TargetTable& table, const Additions& additions) override {
    TargetTable after = table;
    Strings modified;
    for (const Addition& addition : additions) {
      after.take(addition);
      const bool is_numbered =
          addition.kind == Kind::Numbering && table.schema_of(addition.column.name).numbering;
      if (addition.alters_column() && !is_numbered) modified.push_back(addition.column.name);
      for (const auto& [column, type] : addition.retyped) modified.push_back(column);
    }
    Strings clauses;
    for (const ColumnSchema& column : after.schema.columns) {
      if (contains(modified, column.name))
        clauses.push_back("MODIFY COLUMN " + definition(column, after.column(column.name).type));
    }
    for (const Addition& addition : additions) add_clauses(after, addition, clauses);
    return {fmt::format("ALTER TABLE {}\n  {}", quote(table.shape.name), join(clauses, ",\n  "))};
  }

  // The server goes no lower than the highest row.
  Strings restart(const TargetTable& table, const ColumnSchema& column) override {
    return {fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", quote(table.shape.name),
                        column.numbering->next)};
  }

  Strings removal(const TargetTable& table, Kind kind, const std::string& name) override {
    const std::string altering = "ALTER TABLE " + quote(table.shape.name);
    if (kind == Kind::Index) return {altering + " DROP KEY " + quote(name)};
    if (kind == Kind::Check) return {altering + " DROP CONSTRAINT " + quote(name)};
    if (kind == Kind::Reference) return {altering + " DROP FOREIGN KEY " + quote(name)};
    ColumnSchema column = table.schema_of(name);
    if (kind == Kind::NotNull) column.not_null = false;
    if (kind == Kind::Default) column.default_value.reset();
    if (kind == Kind::Numbering) column.numbering.reset();
    if (kind == Kind::UpdateStamp) column.stamps_updates = false;
    return {altering + " MODIFY COLUMN " + definition(column, table.column(name).type)};
  }

  // Its sequences stop one short of 64 bits.
  Strings labelling(const TargetTable& table, const ColumnSchema& column,
                    const Strings& labels) override {
    ColumnType type = table.column(column.name).type;
    type.declaration.insert(type.declaration.rfind(')'), join(labels, "", [](auto& label) {
                              return "," + enquote(label, '\'');
                            }));
    return {fmt::format("ALTER TABLE {} MODIFY COLUMN {}", quote(table.shape.name),
                        definition(column, type))};
  }

  Strings sequence_statements(const Sequence& sequence, bool is_there) override {
    if (!is_mariadb_) return {};
    const std::string name = quote(sequence.name);
    const Sequence::State& state = sequence.state.value();
    Strings all{fmt::format("SELECT SETVAL({}, {}, {:d})", name, state.value, state.is_given)};
    if (is_there) return all;
    all.insert(
        all.begin(),
        fmt::format("CREATE SEQUENCE {} INCREMENT {} MINVALUE {} MAXVALUE {}{}", name,
                    sequence.step, std::max(sequence.least, INT64_MIN + 2),
                    std::min(sequence.most, INT64_MAX - 1), sequence.cycles ? " CYCLE" : ""));
    return all;
  }

  void run(const Strings& statements) override { run_as_shown(target_, statements); }

  // Without NO_AUTO_VALUE_ON_ZERO a key of 0 would be given a new number.
  std::string script_preamble() const override {
    return "SET NAMES utf8mb4, time_zone = '+00:00', foreign_key_checks = 0,\n"
           "  sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,"
           "NO_BACKSLASH_ESCAPES,ALLOW_INVALID_DATES';\n";
  }

  // A program comes with its own settings, and has semicolons. The server escapes by backslashes.
  std::string as_dump(const Strings& statements) const override {
    if (statements.size() == 1 && !contains(statements[0], '\\')) return as_script(statements);
    return "SET sql_mode = 'ANSI_QUOTES';\nDELIMITER ;;\n" + join(statements, "\n;;\n") +
           "\n;;\nDELIMITER ;\n" + script_preamble();
  }

  std::string as_script(const Strings& statements) const override {
    return join(statements, ";\n") + ";\n";
  }

 private:
  // MODIFY COLUMN forgets whatever it is not told again.
  std::string definition(const ColumnSchema& column, const ColumnType& type) const {
    std::string text = fmt::format("{} {} {}", quote(column.name), declaration_of(type),
                                   column.not_null || column.numbering ? "NOT NULL" : "NULL");
    if (column.numbering) {
      text += " AUTO_INCREMENT";
    } else if (column.default_value) {
      text += " DEFAULT " + mariadb_default_sql(*column.default_value, type).value_or("NULL");
    }
    if (column.stamps_updates)
      text += fmt::format(" ON UPDATE CURRENT_TIMESTAMP({})", type.scale.value_or(0));
    return text + column.attributes;
  }

  void add_clauses(const TargetTable& table, const Addition& addition, Strings& clauses) {
    if (addition.kind == Kind::Index) clauses.push_back("ADD " + index_clause(addition.index));
    if (addition.kind == Kind::Check) clauses.push_back("ADD " + check_clause(addition.check));
    if (addition.kind == Kind::Numbering) {
      if (!lead_an_index(table.schema, {addition.column.name}))
        clauses.push_back("ADD INDEX (" + quote(addition.column.name) + ")");
      clauses.push_back(fmt::format("AUTO_INCREMENT = {}", addition.column.numbering->next));
    }
    if (addition.kind != Kind::Reference) return;
    Reference key = addition.reference;
    // The server would name the index that it needs after the key.
    const auto lower_name = [](const Index& index) { return to_lower(index.name); };
    if (!lead_an_index(table.schema, key.columns) &&
        find_by(table.schema.indexes, lower_name, to_lower(key.name)) != nullptr) {
      clauses.push_back("ADD INDEX (" + quote_list(key.columns) + ")");
    }
    // A bare name would be looked for in the child's database.
    if (key.parent.schema.empty() && !table.shape.name.schema.empty())
      key.parent.schema = target_.query_value("SELECT DATABASE()").value_or("");
    clauses.push_back("ADD " + reference_clause(key));
  }

  Fit fit_check(const TargetTable& table, const Check& check) {
    try_out(table, table.shape.columns.back().name, ", CHECK (" + check.expression + ")");
    return {};
  }

  // Makes a temporary likeness of the table, in which `more` follows one column's type.
  void try_out(const TargetTable& table, const std::string& column, const std::string& more) {
    const auto define = [&](const Column& each) {
      return fmt::format("{} {}{}", quote(each.name), declaration_of(each.type),
                         each.name == column ? more : "");
    };
    target_.execute(
        fmt::format("CREATE TEMPORARY TABLE ibmsnap_trial ({}, ibmsnap_row INT PRIMARY KEY)",
                    join(table.shape.columns, ", ", define)));
    target_.execute("DROP TEMPORARY TABLE ibmsnap_trial");
  }

  Connection& target_;
  bool is_mariadb_;
};

}  // namespace

std::unique_ptr<SchemaWriter> mariadb_schema_writer(Connection& connection) {
  return std::make_unique<MariadbWriter>(connection);
}

}  // namespace synchpoint::apply
