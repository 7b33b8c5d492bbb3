#include "common/engines/postgresql/publication.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/postgresql/standbys.hpp"

namespace synchpoint::capture {
namespace {

Strings names_from(const std::string& json) { return parse_json(json).get<Strings>(); }

}  // namespace

std::vector<Part> read_parts(Connection& source, int64_t table_oid) {
  std::vector<Part> parts;
  for (const Row row : source.query(embedded_sql("postgresql/parts.sql"), {table_oid})) {
    Fields fields(row);
    parts.push_back({.oid = fields.integer(),
                     .name = fields.table_name(),
                     .logged = fields.flag(),
                     .owned = fields.flag(),
                     .owner = fields.text(),
                     .has_toast_table = fields.flag(),
                     .file = fields.integer(),
                     .column_stamp = fields.integer(),
                     .attachment = fields.integer(),
                     .key = fields.integer(),
                     .published = fields.integer(),
                     .filtered = fields.flag(),
                     .identity = fields.text(),
                     .identity_columns = names_from(fields.text()),
                     .defaulted_columns = names_from(fields.text()),
                     .variable_columns = names_from(fields.text()),
                     .harm_of_publishing_full = fields.optional(&Fields::text),
                     .other_harm_of_full = fields.optional(&Fields::text),
                     .attached = fields.integer(),
                     .unlogged_columns = names_from(fields.text()),
                     .must_be_published_at_rest = fields.flag()});
  }
  return parts;
}

Part with_identity(Connection& source, Part part, const std::string& identity) {
  part.identity = identity;
  part.identity_columns =
      source.query_column(embedded_sql("postgresql/identity_columns.sql"), {part.oid, identity});
  const bool is_gone = part.identity_columns.empty() && identity.starts_with("USING");
  return is_gone ? with_identity(source, std::move(part), "DEFAULT") : part;
}

std::optional<std::string> key_needs_full_identity(const Registration& registration,
                                                   const Part& part) {
  const Strings key = registration.key();
  if (key.empty()) return "it has no key";
  if (std::is_permutation(key.begin(), key.end(), part.identity_columns.begin(),
                          part.identity_columns.end()))
    return std::nullopt;
  return "its key is not its replica identity";
}

std::optional<std::string> need_for_full_identity(const Registration& registration,
                                                  const Part& part) {
  if (auto need = key_needs_full_identity(registration, part)) return need;
  if (registration.has_before_images()) return "before images are wanted";
  if (registration.options.skip_unchanged_rows) return "unchanged rows are to be skipped";
  if (registration.row_detail == RowDetail::DeletedRows)
    return "the values of deleted rows are wanted";
  if (registration.row_detail == RowDetail::Key && !registration.options.update_as_delete_insert)
    return std::nullopt;
  for (const RegisteredColumn& column : registration.columns) {
    if (part.has_toast_table && column.cd_column && !column.retired() &&
        contains(part.variable_columns, column.name))
      return fmt::format("the log would omit large values of {}", spell(column.name));
  }
  return std::nullopt;
}

bool gets_full_identity(const Registration& registration, const Part& part) {
  return !part.is_full() && !part.harm_of_full() && need_for_full_identity(registration, part);
}

std::optional<std::string> harm_of_capturing(const Registration& registration, const Part& part) {
  const std::string name = to_string(part.name);
  if (part.is_full()) {
    if (!part.harm_of_publishing_full) return std::nullopt;
    return fmt::format(
        "{} has REPLICA IDENTITY FULL, so publishing it makes its updates fail, since {}", name,
        *part.harm_of_publishing_full);
  }
  const auto need = need_for_full_identity(registration, part);
  if (!need || !part.harm_of_full()) return std::nullopt;
  return fmt::format(
      "{} needs REPLICA IDENTITY FULL, because {}. That would make its updates fail, since {}",
      name, *need, *part.harm_of_full());
}

std::string set_identity(const Part& part, std::string_view identity) {
  return fmt::format("ALTER TABLE ONLY {} REPLICA IDENTITY {}", quote(part.name), identity);
}

std::string withdrawal(const TableName& table) {
  return fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", kPublication, quote(table));
}

std::optional<std::string> obstacle_to_logging(const Registration& registration, const Part& part) {
  const std::string name = to_string(part.name);
  if (!part.logged) {
    return fmt::format(
        "{0} is unlogged or foreign, so its changes are not in the log. Run: ALTER TABLE {0} SET "
        "LOGGED;",
        name);
  }
  for (const RegisteredColumn& column : registration.columns) {
    if (!column.cd_column || column.retired() || !contains(part.unlogged_columns, column.name))
      continue;
    return fmt::format(
        "{0} is generated in {1} but not in its parent, so the log omits its values. Register "
        "--columns without it, or run: ALTER TABLE {1} ALTER {0} DROP EXPRESSION;",
        spell(column.name), name);
  }
  return std::nullopt;
}

std::string publish_under_lock(const TableName& table, const std::string& target,
                               std::string_view mode) {
  return "DO " +
         enquote(fmt::format(
                     "BEGIN LOCK TABLE {} IN {} MODE; ALTER PUBLICATION {} ADD TABLE ONLY {}; END",
                     target, mode, kPublication, quote(table)),
                 '\'');
}

Strings statements_to_publish(const Registration& registration, const Part& part) {
  Strings statements;
  const std::string table = quote(part.name);
  if (gets_full_identity(registration, part)) statements.push_back(set_identity(part, "FULL"));
  if (part.filtered) statements.push_back(withdrawal(part.name));
  if (part.filtered || part.published == 0) {
    statements.push_back(
        part.must_be_published_at_rest
            ? publish_under_lock(part.name, "ONLY " + table, "SHARE")
            : fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY {}", kPublication, table));
  }
  return statements;
}

Strings statements_to_set_up(Connection& source) {
  const RowBatch found = source.query_often(
      "SELECT p.oid IS NOT NULL, p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate "
      "  AND NOT p.pubviaroot, signal.oid IS NOT NULL, EXISTS (SELECT FROM pg_publication_rel "
      "  WHERE prpubid = p.oid AND prrelid = signal.oid), n.oid IS NOT NULL, "
      "  CAST(current_setting('server_version_num') AS int) >= 180000 "
      "FROM (SELECT) AS one LEFT JOIN pg_publication p ON p.pubname = ? "
      "LEFT JOIN pg_namespace n ON n.nspname = 'asn' "
      "LEFT JOIN pg_class signal ON signal.relnamespace = n.oid AND signal.relname = "
      "'ibmsnap_signal'",
      {kPublication});
  Fields fields(found[0]);
  const bool exists = fields.flag();
  const bool publishes_all = fields.flag();
  const bool has_signal_table = fields.flag();
  const bool carries_signals = fields.flag();
  const bool has_schema = fields.flag();
  // From 18 on, REPLICA IDENTITY FULL makes updates fail unless generated columns are published.
  const std::string options = fmt::format(
      "(publish = 'insert, update, delete, truncate', publish_via_partition_root = false{})",
      fields.flag() ? ", publish_generated_columns = stored" : "");

  Strings statements;
  const bool logs_signals = !source.is_distributed();
  if (logs_signals && !has_schema) statements.emplace_back("CREATE SCHEMA asn");
  if (logs_signals && !has_signal_table) {
    for (std::string& statement : split_script(embedded_sql("postgresql/signal_table.sql")))
      statements.push_back(std::move(statement));
  }
  if (!exists) {
    statements.push_back(fmt::format("CREATE PUBLICATION {} WITH {}", kPublication, options));
  } else if (!publishes_all) {
    statements.push_back(fmt::format("ALTER PUBLICATION {} SET {}", kPublication, options));
  }
  if (logs_signals && !carries_signals) {
    statements.push_back(
        fmt::format("ALTER PUBLICATION {} ADD TABLE asn.ibmsnap_signal", kPublication));
  }
  return statements;
}

bool controls_publication(Connection& source) {
  return !is_in_recovery(source) &&
         !source.query_flag(
             "SELECT NOT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = ?",
             {kPublication});
}

}  // namespace synchpoint::capture
