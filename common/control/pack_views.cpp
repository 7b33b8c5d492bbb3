#include "common/control/pack_views.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/control/change_tables.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/neighbours.hpp"
#include "common/db/pack.hpp"

namespace synchpoint {
namespace {

struct ViewColumn {
  std::string name;
  std::string expression;
};

// A CD column: a source column's new value, or its old one.
struct StoredValue {
  std::string name;
  const ColumnType* type;
};

// Arrays count from 1, and the first element is the position.
std::string element(int field) { return fmt::format("f[{}]", field + 2); }

void run(Connection& store, std::string_view sql) {
  store.execute(ControlTables(store).in_own_schema(sql));
}

std::string lines_of(int table) {
  return replace_all(embedded_sql("postgresql/pack_lines.sql"), "{table}", std::to_string(table));
}

// No domain, limit or user-defined type: nothing may refuse a row, or keep a type from being
// dropped.
std::string typed(const std::string& text, const ColumnType& type) {
  if (!type.built_in) return text;
  if (type.base != "pg_catalog.money") return fmt::format("CAST({} AS {})", text, type.base);
  // The reader's lc_monetary may spell it otherwise than Capture's. Its digits count the same unit.
  return fmt::format(
      "CAST(CAST(CASE WHEN {0} ~ '[-(]' THEN '-' ELSE '' END || regexp_replace({0}, '[^0-9]', '', "
      "'g') || 'e-' || scale(CAST(CAST(1 AS money) AS numeric)) AS numeric) AS money)",
      text);
}

void number_fields(Registration& registration) {
  int next = kFirstValueField;
  for (const RegisteredColumn& column : registration.columns)
    next = std::max({next, column.cd_field + 1, column.before_field + 1});
  for (RegisteredColumn& column : registration.columns) {
    if (column.cd_column && column.cd_field == 0) column.cd_field = next++;
  }
  for (RegisteredColumn& column : registration.columns) {
    if (column.before_column && column.before_field == 0) column.before_field = next++;
  }
}

// By their fields.
std::map<int, StoredValue> stored_values(const Registration& registration) {
  std::map<int, StoredValue> values;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.cd_column) values[column.cd_field] = {*column.cd_column, &column.type};
    if (column.before_column) values[column.before_field] = {*column.before_column, &column.type};
  }
  return values;
}

std::vector<ViewColumn> view_columns(const Registration& registration) {
  std::vector<ViewColumn> columns{
      {"ibmsnap_commitseq", "first_commitseq + CAST(f[1] AS bigint)"},
      {"ibmsnap_intentseq", fmt::format("CAST({} AS bigint)", element(kIntentField))},
      {"ibmsnap_operation", fmt::format("CAST({} AS char(1))", element(kOperationField))}};
  for (const auto& [field, value] : stored_values(registration))
    columns.push_back({value.name, typed(element(field), *value.type)});
  columns.insert(columns.end(), {{kUnchangedColumn,
                                  fmt::format("CAST({} AS smallint[])", element(kUnchangedField))},
                                 {kPackFirstColumn, "first_commitseq"},
                                 {kPackLastColumn, "last_commitseq"}});
  return columns;
}

void define_view(Connection& source, const Registration& registration,
                 const std::vector<ViewColumn>& columns) {
  const std::string lines = ControlTables(source).in_own_schema(fmt::format(
      "({}) AS lines WHERE NOT row_security_active(CAST('asn.ibmsnap_packs' AS regclass)) OR "
      "asn.ibmsnap_unless_guarded((SELECT is_guarded = 'Y' FROM asn.ibmsnap_register WHERE "
      "registration_id = {}))",
      lines_of(registration.id), registration.id));
  source.execute(fmt::format(
      "CREATE OR REPLACE VIEW {} AS SELECT {} FROM {}", quote(registration.cd),
      join(columns, ", ",
           [](auto& column) { return column.expression + " AS " + quote(column.name); }),
      lines));
}

// By way of a spare name, since two columns may have swapped theirs.
void rename_columns(Connection& source, const TableName& view,
                    const std::map<int, StoredValue>& from, const std::map<int, StoredValue>& to) {
  for (const bool is_first_step : {true, false}) {
    for (const auto& [field, old] : from) {
      const std::string& name = to.at(field).name;
      if (name == old.name) continue;
      const std::string spare = fmt::format("ibmsnap_renaming_{}", field);
      source.execute(fmt::format("ALTER VIEW {} RENAME COLUMN {} TO {}", quote(view),
                                 quote(is_first_step ? old.name : spare),
                                 quote(is_first_step ? spare : name)));
    }
  }
}

// `fields` are expressions over the old table's rows. The first orders those of one position.
void pack_rows(Connection& source, const TableName& old, int table, const Strings& fields) {
  const std::string texts =
      join(fields, ", ", [&source](auto& field) { return source.dialect().exact_text(field); });
  source.execute(fmt::format(fmt::runtime(embedded_sql("postgresql/pack_rows.sql")),
                             fmt::arg("old", quote(old)), fmt::arg("table", table),
                             fmt::arg("intent", fields.front()), fmt::arg("fields", texts),
                             fmt::arg("mark", "~" + random_token()), fmt::arg("span", kPackSpan),
                             fmt::arg("bytes", kPackBytes)));
}

// A source's column may have a name that the view needs for one of its own.
void free_own_names(Registration& registration) {
  Strings taken{kUnchangedColumn, kPackFirstColumn, kPackLastColumn};
  const Strings own = taken;
  for (const auto& [field, value] : stored_values(registration)) taken.push_back(value.name);
  for (RegisteredColumn& column : registration.columns) {
    if (!column.cd_column || !contains(own, *column.cd_column)) continue;
    constexpr size_t kNameBytes = 63;
    column.cd_column = taken.emplace_back(unused_name(*column.cd_column, kNameBytes, taken));
  }
}

TableName set_aside(Connection& source, const TableName& table, const std::string& name) {
  source.execute(fmt::format("ALTER TABLE {} RENAME TO {}", quote(table), name));
  return {table.schema, name};
}

void drop_old_table(Connection& source, const TableName& old, const TableName& name) {
  const Strings dependents = source.query_column(
      "SELECT DISTINCT replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', '') FROM "
      "pg_depend WHERE refobjid = "
      "CAST(? AS regclass) AND refclassid = CAST('pg_class' AS regclass) "
      "AND (deptype = 'n' AND classid <> CAST('pg_constraint' AS regclass) OR classid IN "
      "(CAST('pg_trigger' AS regclass), CAST('pg_publication_rel' AS regclass))) ORDER BY 1",
      {quote(old)});
  if (!dependents.empty()) {
    throw UsageError(
        "{} becomes a view in this release, but objects of yours depend on it: {}. Drop those and "
        "repeat this command. A view can then be made again.",
        to_string(name), replace_all(join(dependents, "; "), old.table, name.table));
  }
  source.execute("DROP TABLE " + quote(old));
}

}  // namespace

void create_pack_tables(Connection& source) {
  for (const std::string& statement : split_script(embedded_sql("postgresql/pack_tables.sql")))
    run(source, statement);
  // The server's other method is slower than writing the text as it is.
  const bool has_lz4 = source.query_flag(
      "SELECT 'lz4' = ANY (enumvals) FROM pg_settings WHERE name = 'default_toast_compression'");
  run(source, fmt::format("ALTER TABLE asn.ibmsnap_packs ALTER body SET {}",
                          has_lz4 ? "COMPRESSION lz4" : "STORAGE EXTERNAL"));
  run(source, replace_all(embedded_sql("postgresql/uow_view.sql"), "{lines}", lines_of(kUowPack)));
  for (const char* table : {"packs", "uow"})
    guard_in_distribution(source, source.control_table(table));
}

void drop_pack_tables(Connection& source) {
  run(source, "DROP VIEW IF EXISTS asn.ibmsnap_uow");
  run(source, "DROP TABLE IF EXISTS asn.ibmsnap_packs, asn.ibmsnap_rejected");
  run(source, "DROP FUNCTION IF EXISTS asn.ibmsnap_unless_guarded");
}

void create_cd_view(Connection& source, Registration& registration) {
  number_fields(registration);
  define_view(source, registration, view_columns(registration));
  guard_in_distribution(source, registration.cd);
}

void alter_cd_view(Connection& source, const Registration& before, Registration& after) {
  number_fields(after);
  const std::map<int, StoredValue> old_values = stored_values(before);
  const std::map<int, StoredValue> values = stored_values(after);
  rename_columns(source, after.cd, old_values, values);
  if (values.size() == old_values.size()) return;
  // A view keeps its grants if it is replaced by one that has the same columns first.
  std::vector<ViewColumn> added = view_columns(after);
  std::vector<ViewColumn> columns;
  for (const Row row : source.query(
           "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = "
           "CAST(? AS regclass) AND attnum > 0 ORDER BY attnum",
           {quote(after.cd)})) {
    const std::string name = Fields(row).text();
    const ViewColumn* known = find_by(added, &ViewColumn::name, name);
    if (known == nullptr)
      throw DatabaseError(Fault::Undefined, "42703", "it has an unknown column " + spell(name));
    // A varchar may have become a text meanwhile.
    columns.push_back({name, fmt::format("CAST({} AS {})", known->expression, row[1].value())});
    added.erase(added.begin() + (known - added.data()));
  }
  columns.insert(columns.end(), added.begin(), added.end());
  define_view(source, after, columns);
}

void pack_old_tables(Connection& source,
                     const std::function<void(const TableName&, const TableName&)>& give_rights) {
  const auto control = [&source](const char* name) { return source.control_table(name); };
  const TableName old_uow = set_aside(source, control("uow"), "ibmsnap_old_uow");
  create_pack_tables(source);
  give_rights(control("register"), control("packs"));
  give_rights(control("register"), control("rejected"));
  give_rights(old_uow, control("uow"));
  source.execute(
      source
          .query_value("SELECT 'ALTER FUNCTION asn.ibmsnap_unless_guarded OWNER TO ' || "
                       "CAST(relowner AS regrole) FROM pg_class WHERE oid = CAST(? AS regclass)",
                       {quote(control("register"))})
          .value());
  pack_rows(source, old_uow, kUowPack,
            {"ibmsnap_uowid", "CAST(extract(epoch FROM ibmsnap_logmarker) * 1000000 AS bigint)",
             "log_position", "ibmsnap_authid", "ibmsnap_login", "ibmsnap_apply_qual"});
  source.execute(fmt::format(
      "INSERT INTO asn.ibmsnap_rejected SELECT ibmsnap_commitseq, ibmsnap_rej_code FROM {} WHERE "
      "ibmsnap_rej_code <> '0'",
      quote(old_uow)));
  drop_old_table(source, old_uow, control("uow"));

  for (auto& [id, registration] : read_whole_register(source)) {
    number_fields(registration);
    Strings fields{"ibmsnap_intentseq", "ibmsnap_operation", "CAST(NULL AS text)"};
    for (const auto& [field, value] : stored_values(registration))
      fields.push_back(quote(value.name));
    free_own_names(registration);
    save_columns(source, registration);
    if (!source.table_exists(registration.cd)) continue;  // Capture stops on it, as before
    const TableName old = set_aside(source, registration.cd, "ibmsnap_old_cd");
    create_cd_view(source, registration);
    give_rights(old, registration.cd);
    ControlTables(source).execute(
        "UPDATE {register} SET cd_readers = ARRAY(SELECT coalesce(rolname, 'public') FROM "
        "pg_class, aclexplode(relacl) LEFT JOIN pg_roles r ON r.oid = grantee WHERE pg_class.oid = "
        "CAST(? AS regclass)) WHERE registration_id = ?",
        {quote(old), id});
    pack_rows(source, old, id, fields);
    drop_old_table(source, old, registration.cd);
  }
  follow_cd_rights(source);
}

}  // namespace synchpoint
