#include "apply/engines/postgresql/user_types.hpp"

#include <ranges>

#include "apply/model/common_types.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/session.hpp"

namespace synchpoint::apply {
namespace {

Strings shared_labels(Strings labels, const Strings& others) {
  std::erase_if(labels, [&others](const std::string& label) { return !contains(others, label); });
  return labels;
}

bool is_defined_alike(const TypeDefinition& present, const TypeDefinition& wanted) {
  if (wanted.head.empty() || wanted.head.starts_with("CREATE EXTENSION")) return true;
  return (present.head == wanted.head || (present.is_enum() && wanted.is_enum())) &&
         shared_labels(present.enum_labels, wanted.enum_labels) ==
             shared_labels(wanted.enum_labels, present.enum_labels);
}

// The type or collation that the target has under a wanted one's name.
class PresentType {
 public:
  PresentType(Connection& target, const TypeDefinition& wanted, int64_t oid)
      : target_(target), wanted_(wanted), oid_(oid) {}

  void bring_in_line() {
    const TypeDefinition present = definition();
    if (!is_defined_alike(present, wanted_) && serves_created_table()) return replace(present);
    if (present.is_enum()) add_labels(present);
    for (const std::string& check : present.checks) {
      if (!contains(wanted_.checks, check) && serves_created_table()) drop_check(check);
    }
  }

 private:
  TypeDefinition definition() const {
    if (wanted_.is_collation) return collation_definition(target_, wanted_.name, oid_);
    // Every name has its schema, as in the source's definition.
    std::vector<TypeDefinition> found;
    postgresql::with_path(target_, "pg_catalog, pg_temp", [&] {
      found = read_type_definitions(
          target_, "WITH needed (type_id, depth) AS (SELECT CAST(? AS oid), 0)\n", {oid_});
    });
    return found.empty() ? TypeDefinition() : found.front();
  }

  bool serves_created_table() const {
    return ControlTables(target_).exists("subs_membr") &&
           target_.query_flag(embedded_sql("postgresql/serves_created_table.sql"),
                              {wanted_.is_collation ? "pg_collation" : "pg_type", oid_});
  }

  // A history may still hold the labels that the source has lost.
  void replace(const TypeDefinition& present) {
    TypeDefinition next = wanted_;
    for (const std::string& label : present.enum_labels) {
      if (!contains(next.enum_labels, label)) next.enum_labels.push_back(label);
    }
    const auto rename = [this](const char* kind, const std::string& name, int64_t oid) {
      target_.execute(
          fmt::format("ALTER {} {} RENAME TO {}{}", kind, name, kSupersededPrefix, oid));
    };
    rename(wanted_.is_collation ? "COLLATION" : "TYPE", quote(wanted_.name), oid_);
    for (const Row row : target_.query("SELECT format_type(rngmultitypid, NULL), rngmultitypid "
                                       "FROM pg_range WHERE rngtypid = CAST(? AS oid)",
                                       {oid_})) {
      Fields fields(row);
      const std::string multirange = fields.text();
      rename("TYPE", multirange, fields.integer());
    }
    target_.execute(next.create_statement());
    log::info("made {} anew, as the source now defines it", to_string(wanted_.name));
  }

  // From the last to the first, so that the label before which one belongs exists by then.
  void add_labels(const TypeDefinition& present) {
    const Dialect& sql = target_.dialect();
    std::string place;
    for (const std::string& label : std::views::reverse(wanted_.enum_labels)) {
      if (!contains(present.enum_labels, label)) {
        target_.execute(fmt::format("ALTER TYPE {} ADD VALUE IF NOT EXISTS {}{}",
                                    quote(wanted_.name), sql.literal(label), place));
      }
      place = " BEFORE " + sql.literal(label);
    }
  }

  void drop_check(const std::string& check) {
    for (const std::string& name :
         target_.query_column("SELECT conname FROM pg_constraint WHERE contypid = CAST(? AS oid) "
                              "AND pg_get_constraintdef(oid) = ?",
                              {oid_, check})) {
      target_.execute(
          fmt::format("ALTER DOMAIN {} DROP CONSTRAINT {}", quote(wanted_.name), quote(name)));
    }
  }

  Connection& target_;
  const TypeDefinition& wanted_;
  int64_t oid_;
};

std::string element_of(const std::string& declaration) {
  return declaration.ends_with("[]") ? declaration.substr(0, declaration.size() - 2) : declaration;
}

void rename(Connection& target, const TableName& type, const std::string& name) {
  target.execute(fmt::format("ALTER TYPE {} RENAME TO {}", quote(type), quote(name)));
}

void rename_type(Connection& target, const std::string& from, const std::string& to,
                 const std::function<void(const std::string&)>& provide_schema) {
  // Built-in types have no schema in a declaration, and only an extension's have limits.
  if (from == to || !contains(to, '.') || to.ends_with(')')) return;
  const RowBatch found =
      target.query(embedded_sql("postgresql/type_to_rename.sql"), {from, to, to});
  if (found.empty()) return;
  Fields fields(found[0]);
  const TableName old_name = fields.table_name();
  const TableName new_name = fields.table_name();
  if (const auto other = fields.optional(&Fields::text))
    rename(target, new_name, fmt::format("{}_{}", clip(new_name.table, 50), *other));
  // By way of a spare name, since either schema may have a type with the other name.
  const std::string spare = "ibmsnap_renaming";
  rename(target, old_name, spare);
  if (old_name.schema != new_name.schema) {
    provide_schema(new_name.schema);
    target.execute(fmt::format("ALTER TYPE {} SET SCHEMA {}",
                               quote(TableName{old_name.schema, spare}), quote(new_name.schema)));
  }
  rename(target, {new_name.schema, spare}, new_name.table);
  log::info("renamed the type {} to {}", to_string(old_name), to_string(new_name));
}

}  // namespace

std::vector<TypeDefinition> read_type_definitions(Connection& database, const std::string& needed,
                                                  const Params& params) {
  return map_to(database.query(needed + embedded_sql("postgresql/type_definitions.sql"), params),
                [](Row row) {
                  Fields fields(row);
                  return TypeDefinition{fields.table_name(), fields.text(),
                                        parse_json(fields.text()).get<Strings>(),
                                        parse_json(fields.text()).get<Strings>()};
                });
}

TypeDefinition collation_definition(Connection& database, const TableName& name, int64_t oid) {
  return {.name = name,
          .head = fmt::format("CREATE COLLATION IF NOT EXISTS {} ({})", quote(name),
                              collation_options(database, oid)),
          .is_collation = true};
}

void provide_type(Connection& target, TargetCollations& collations, const TypeDefinition& wanted) {
  const std::string name = quote(wanted.name);
  const auto oid =
      parse_integer(target
                        .query_value(wanted.is_collation ? "SELECT CAST(to_regcollation(?) AS oid)"
                                                         : "SELECT CAST(to_regtype(?) AS oid)",
                                     {name})
                        .value_or(""));
  if (oid) return PresentType(target, wanted, *oid).bring_in_line();
  const bool has_stand_in = wanted.is_collation && !collations.missing_for({.collation = name});
  if (!has_stand_in && !wanted.head.empty()) target.execute(wanted.create_statement());
}

// The newest first, since it may use an older one.
void drop_superseded_types(Connection& target) {
  for (const std::string& statement : target.query_column(
           "SELECT 'DROP TYPE ' || format_type(oid, NULL), oid FROM pg_type "
           "WHERE starts_with(typname, ?) AND typtype <> 'm' UNION ALL "
           "SELECT 'DROP COLLATION ' || CAST(CAST(oid AS regcollation) AS text), oid "
           "FROM pg_collation WHERE starts_with(collname, ?) ORDER BY 2 DESC",
           {std::string(kSupersededPrefix), std::string(kSupersededPrefix)})) {
    try {
      Savepoint savepoint(target);
      target.execute(statement);
      savepoint.keep();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
    }
  }
}

void rename_types(Connection& target, const ColumnType& own, const ColumnType& renamed,
                  const std::function<void(const std::string&)>& provide_schema) {
  if (own.declaration.ends_with("[]") != renamed.declaration.ends_with("[]")) return;
  rename_type(target, element_of(own.declaration), element_of(renamed.declaration), provide_schema);
  const bool is_domain = own.base != own.declaration && !own.declaration.ends_with("[]");
  if (is_domain && !own.built_in) rename_type(target, own.base, renamed.base, provide_schema);
}

}  // namespace synchpoint::apply
