#include "common/capture/postgresql/fingerprint.hpp"

#include <nlohmann/json.hpp>

#include "common/embedded_sql.hpp"
#include "common/error.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint::Stamps, file, columns, attachment, key, published,
                                   former_identity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint, table, digest, publication, type_members,
                                   last_column, lacks_identity, parts)

std::string to_json(const Fingerprint& fingerprint) { return nlohmann::json(fingerprint).dump(); }

Fingerprint fingerprint_of(const Registration& registration) {
  try {
    return nlohmann::json::parse(registration.fingerprint).get<Fingerprint>();
  } catch (const nlohmann::json::exception&) {
    return {};  // of no table, so the registration counts as dropped
  }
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

Fingerprint take_fingerprint(Connection& source, int64_t table, const std::string& digest,
                             const std::vector<Part>& parts) {
  Fingerprint fingerprint{
      .table = table,
      .digest = digest,
      .publication =
          source.query_value("SELECT xmin FROM pg_publication WHERE pubname = ?", {kPublication})
              .value_or(""),
      .type_members = source.query_column(
          embedded_sql("postgresql/used_types.sql") +
              "SELECT concat(e.oid, ' ', e.enumlabel) FROM used JOIN pg_enum e ON e.enumtypid = "
              "type_id "
              "UNION SELECT concat(t.oid, ' ', (SELECT string_agg(CAST(atttypid AS text), ',' "
              "ORDER BY "
              "  attnum) FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)) "
              "FROM used JOIN pg_type t ON t.oid = type_id AND t.typtype = 'c' ORDER BY 1",
          {table}),
  };
  for (const Row row :
       source.query("SELECT relnatts FROM pg_class WHERE oid = CAST(? AS oid)", {table}))
    fingerprint.last_column = Fields(row).integer();
  for (const Part& part : parts) {
    fingerprint.parts[part.oid] = {part.file, part.column_stamp, part.attachment, part.key,
                                   part.published};
  }
  return fingerprint;
}

std::optional<std::string> missed_changes(const Fingerprint& before, const Fingerprint& now) {
  if (before.publication != now.publication) return "the publication was altered";
  for (const auto& [oid, then] : before.parts) {
    const auto found = now.parts.find(oid);
    if (found != now.parts.end() && found->second.published != then.published)
      return "it was taken out of the publication";
  }
  return std::nullopt;
}

std::optional<std::string> unlogged_change(const Fingerprint& before, const Fingerprint& now) {
  if (auto missed = missed_changes(before, now)) return missed;
  for (const auto& [oid, then] : before.parts) {
    const auto found = now.parts.find(oid);
    if (found == now.parts.end()) return "a partition was detached or dropped";
    const Fingerprint::Stamps& stamps = found->second;

    if (oid != now.table && stamps.attachment != then.attachment) {
      return "a partition was detached and attached again";
    }
    // While it was gone, a key may have been held twice.
    if (then.key != 0 && stamps.key != then.key) return "its key was dropped or rebuilt";
    // TRUNCATE and VACUUM FULL also make a new file, but leave the columns alone.
    if (stamps.file != then.file && stamps.columns != then.columns) {
      return "ALTER TABLE rewrote its rows";
    }
  }
  // A renamed label or a changed field alters how stored values read.
  for (const std::string& member : before.type_members) {
    const std::string id = member.substr(0, member.find(' ') + 1);
    if (any_of(now.type_members,
               [&](auto& other) { return other.starts_with(id) && other != member; })) {
      return "a type that it uses was altered";
    }
  }
  return std::nullopt;
}

}  // namespace synchpoint::capture
