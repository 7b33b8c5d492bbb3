#include "apply/ports/addition.hpp"

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

std::string named(std::string_view kind, const std::string& name) {
  return name.empty() ? std::string(kind) : fmt::format("{} {}", kind, spell(name));
}

std::string to_string(const Index& index) {
  const std::string what = named(index.unique ? "unique key" : "index", index.name);
  if (contains(index.columns(), "")) return what;  // a part is an expression
  return fmt::format("{} ({})", what, join(index.columns(), ", ", spell));
}

}  // namespace

std::string to_string(const Addition& addition) {
  const std::string column = spell(addition.column.name);
  switch (addition.kind) {
    case Addition::Kind::Index: return to_string(addition.index);
    case Addition::Kind::NotNull: return "NOT NULL on " + column;
    case Addition::Kind::Default:
      return fmt::format("default {} of {}", addition.column.default_value->sql, column);
    case Addition::Kind::UpdateStamp: return "ON UPDATE CURRENT_TIMESTAMP of " + column;
    case Addition::Kind::Numbering:
      return fmt::format("numbering of {} from {}", column, addition.column.numbering->next);
    case Addition::Kind::Check:
      return fmt::format("{} ({})", named("check", addition.check.name), addition.check.expression);
    case Addition::Kind::Reference: break;
  }
  const Reference& key = addition.reference;
  return fmt::format("{} ({}) to {}", named("foreign key", key.name),
                     join(key.columns, ", ", spell), to_string(key.parent));
}

const std::string& Addition::name() const {
  if (alters_column()) return column.name;
  return kind == Kind::Index ? index.name : kind == Kind::Check ? check.name : reference.name;
}

void TargetTable::take(const Addition& addition) {
  for (const auto& [name, type] : addition.retyped)
    find_by(shape.columns, &Column::name, name)->type = type;
  const ColumnSchema& wanted = addition.column;
  ColumnSchema* column = find_by(schema.columns, &ColumnSchema::name, wanted.name);
  switch (addition.kind) {
    case Addition::Kind::Index: schema.indexes.push_back(addition.index); break;
    case Addition::Kind::NotNull: column->not_null = true; break;
    case Addition::Kind::Default: column->default_value = wanted.default_value; break;
    case Addition::Kind::UpdateStamp: column->stamps_updates = true; break;
    case Addition::Kind::Numbering: column->numbering = wanted.numbering; break;
    case Addition::Kind::Check: schema.checks.push_back(addition.check); break;
    case Addition::Kind::Reference: schema.references.push_back(addition.reference); break;
  }
}

const ColumnSchema& TargetTable::schema_of(const std::string& column_name) const {
  return *find_by(schema.columns, &ColumnSchema::name, column_name);
}

std::string parts_clause(const Index& index) {
  const auto spell_part = [](const IndexPart& part) {
    return quote(part.column) + (part.prefix ? fmt::format("({})", *part.prefix) : "") +
           (part.descending ? " DESC" : "");
  };
  return "(" + join(index.parts, ", ", spell_part) + ")";
}

std::string check_clause(const Check& check) {
  return fmt::format("CONSTRAINT {} CHECK ({})", quote(check.name), check.expression);
}

std::string reference_clause(const Reference& reference) {
  std::string clause = fmt::format("CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({})",
                                   quote(reference.name), quote_list(reference.columns),
                                   quote(reference.parent), quote_list(reference.parent_columns));
  if (reference.match_full) clause += " MATCH FULL";
  if (reference.on_delete != "NO ACTION") clause += " ON DELETE " + reference.on_delete;
  if (reference.on_update != "NO ACTION") clause += " ON UPDATE " + reference.on_update;
  return reference.deferral.empty() ? clause : clause + " " + reference.deferral;
}

}  // namespace synchpoint::apply
