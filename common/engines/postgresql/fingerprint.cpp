#include "common/engines/postgresql/fingerprint.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/partition_bounds.hpp"
#include "common/engines/postgresql/partitions.hpp"

namespace synchpoint::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fingerprint::Stamps, file, columns, attachment, key,
                                                published, identity, former_identity, scope)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fingerprint, origin, table, digest, publication,
                                                type_members, type_forms, generators, last_column,
                                                partitioned, root_entry, lacks_identity, row_detail,
                                                parts)

namespace {

std::string publication_version(Connection& source) {
  return source.query_value("SELECT xmin FROM pg_publication WHERE pubname = ?", {kPublication})
      .value_or("");
}

// As pg_upgrade and CREATE DATABASE ... TEMPLATE leave it.
bool has_kept_its_ids(Connection& source, const Registration& registration, int64_t oid) {
  const auto table = postgresql::describe_by_oid(source, std::to_string(oid));
  return table && table->name == registration.source &&
         !any_of(registration.columns, [&table](const RegisteredColumn& known) {
           const Column* column = table->column(known.name);
           return !known.retired() && column != nullptr && column->id != known.id;
         });
}

// Each entry is an id, a blank and a definition.
bool was_redefined(const Strings& before, const Strings& now) {
  return any_of(before, [&now](const std::string& entry) {
    const std::string id = entry.substr(0, entry.find(' ') + 1);
    return any_of(now, [&](auto& other) { return other.starts_with(id) && other != entry; });
  });
}

Strings read_generators(Connection& source, int64_t table, const Strings& columns) {
  if (columns.empty()) return {};
  return source.query_column(
      embedded_sql("postgresql/generators.sql") +
          "SELECT concat(adrelid, '.', adnum, ' ', oid) FROM expressions UNION "
          "SELECT concat(oid, ' ', hashtextextended(concat(prosrc, "
          "CASE WHEN prosqlbody IS NOT NULL THEN pg_get_function_sqlbody(oid) END), 0)) FROM "
          "functions",
      {table, postgresql::array_literal(columns)});
}

}  // namespace

std::string to_json(const Fingerprint& fingerprint) {
  return dump_json(nlohmann::json(fingerprint));
}

Fingerprint stored_fingerprint(const Registration& registration) {
  try {
    return parse_json(registration.fingerprint).get<Fingerprint>();
  } catch (const nlohmann::json::exception&) {
    return {};  // of no table, so the registration counts as dropped
  }
}

Fingerprint local_fingerprint(Connection& source, const Registration& registration,
                              const std::string& origin) {
  Fingerprint stored = stored_fingerprint(registration);
  // The publication's version is a transaction id, which no restore keeps.
  if (stored.origin.empty() ? stored.publication == publication_version(source)
                            : stored.origin == origin) {
    return stored;
  }
  if (!has_kept_its_ids(source, registration, stored.table)) return {};
  const std::vector<Part> parts = read_parts(source, stored.table);
  std::erase_if(stored.parts, [&parts](const auto& entry) {
    return find_by(parts, &Part::oid, entry.first) == nullptr;
  });
  // What happened between the two databases is unknown.
  stored.digest.clear();
  stored.publication.clear();
  return stored;
}

std::string read_origin(Connection& source) {
  return source.query_value(embedded_sql("postgresql/origin.sql"), {source.is_distributed()})
      .value_or("");
}

Strings computed_columns(const Registration& registration) {
  Strings names;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.generation && !column.retired()) names.push_back(column.name);
  }
  return names;
}

std::map<int64_t, std::string> read_digests(Connection& source,
                                            const std::vector<int64_t>& tables) {
  const std::string list = join(tables, ",", [](int64_t oid) { return std::to_string(oid); });
  std::map<int64_t, std::string> digests;
  for (const Row row : source.query(embedded_sql("postgresql/digests.sql"), {"{" + list + "}"})) {
    Fields fields(row);
    const int64_t table = fields.integer();
    digests[table] = fields.text();
  }
  return digests;
}

Fingerprint take_fingerprint(Connection& source, const Registration& registration, int64_t table,
                             const std::string& digest, const std::vector<Part>& parts) {
  Fingerprint fingerprint{
      .origin = read_origin(source),
      .table = table,
      .digest = digest,
      .publication = publication_version(source),
      .type_members = source.query_column(
          embedded_sql("postgresql/used_types.sql") +
              "SELECT concat(e.oid, ' ', e.enumlabel) FROM used JOIN pg_enum e ON e.enumtypid = "
              "type_id "
              // A label that was renamed and back has another version of its row.
              "UNION SELECT concat(e.oid, 'v ', e.xmin) FROM used JOIN pg_enum e ON e.enumtypid = "
              "type_id UNION SELECT concat(t.oid, ' ', (SELECT string_agg(CAST(atttypid AS text), "
              "',' "
              "ORDER BY   attnum) FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)) "
              "FROM used JOIN pg_type t ON t.oid = type_id AND t.typtype = 'c' ORDER BY 1",
          {table}),
      .type_forms = source
                        .query_value(embedded_sql("postgresql/used_types.sql") +
                                         embedded_sql("postgresql/type_forms.sql"),
                                     {table, table})
                        .value_or(""),
      .generators = read_generators(source, table, computed_columns(registration)),
      .row_detail = registration.row_detail,
  };
  if (const auto root = read_partitioned_table(source, table)) {
    fingerprint.partitioned = true;
    fingerprint.root_entry = root->published;
  }
  for (const Row row :
       source.query("SELECT relnatts FROM pg_class WHERE oid = CAST(? AS oid)", {table}))
    fingerprint.last_column = Fields(row).integer();
  for (const Part& part : parts) {
    fingerprint.parts[part.oid] = {part.file, part.column_stamp, part.attachment,
                                   part.key,  part.published,    part.identity};
  }
  if (!fingerprint.partitioned) return fingerprint;
  for (const auto& [oid, scope] : read_partition_scopes(source, table)) {
    if (fingerprint.parts.contains(oid)) fingerprint.parts[oid].scope = scope_to_json(scope);
  }
  return fingerprint;
}

bool was_attached_again(const Fingerprint& now, int64_t oid, const Fingerprint::Stamps& then) {
  return oid != now.table && now.parts.at(oid).attachment != then.attachment;
}

std::optional<std::string> missed_changes(const Fingerprint& before, const Fingerprint& now) {
  if (before.publication != now.publication) return "the publication was altered";
  for (const auto& [oid, then] : before.parts) {
    const auto found = now.parts.find(oid);
    if (found == now.parts.end() || was_attached_again(now, oid, then)) continue;
    const Fingerprint::Stamps& stamps = found->second;
    // One that only its root publishes can be made unlogged for a while, which makes a new file.
    const bool stayed_published =
        then.published != 0 ? stamps.published == then.published
                            : before.root_entry == now.root_entry && stamps.file == then.file;
    if (!stayed_published) return "it was taken out of the publication";
  }
  // Changes that have yet to be applied would get the new values.
  if (was_redefined(before.generators, now.generators))
    return "a generated column, whose values the log omits, was redefined";
  return std::nullopt;
}

std::optional<std::string> unlogged_change(const Fingerprint& before, const Fingerprint& now) {
  if (auto missed = missed_changes(before, now)) return missed;
  for (const auto& [oid, then] : before.parts) {
    if (!now.parts.contains(oid) || was_attached_again(now, oid, then)) continue;
    const Fingerprint::Stamps& stamps = now.parts.at(oid);
    // While it was gone, a key may have been held twice.
    if (then.key != 0 && stamps.key != then.key) return "its key was dropped or rebuilt";
    // TRUNCATE and VACUUM FULL also make a new file, but leave the columns alone.
    if (stamps.file != then.file && stamps.columns != then.columns) {
      return "it was altered and has a new file, so its rows may have been rewritten";
    }
  }
  // A renamed label or a changed field alters how stored values read.
  if (was_redefined(before.type_members, now.type_members))
    return "a type that it uses was altered";
  return std::nullopt;
}

}  // namespace synchpoint::capture
