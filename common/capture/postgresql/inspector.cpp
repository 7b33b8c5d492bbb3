#include "common/capture/postgresql/inspector.hpp"

#include "common/capture/cd_layout.hpp"
#include "common/capture/postgresql/fingerprint.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"
#include "common/postgresql/catalog.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

// Then Capture can go on: it notices each value that the log omits.
bool lacks_only_large_values(const Registration& registration, Part part) {
  part.has_toast_table = false;
  return part.logged && statements_to_publish(registration, part).empty();
}

// Undoes our work on one part. Returns the statements that this role may not run.
Strings unpublish_part(Connection& source, int64_t oid, const std::string& former_identity) {
  const std::vector<Part> found = read_parts(source, oid);
  if (found.empty()) return {};
  const Part& part = found.front();
  Strings statements;
  if (part.published != 0) {
    statements.push_back(
        fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", kPublication, quote(part.name)));
  }
  // Unless another publication has come to rely on FULL.
  const bool relied_on = source.query_flag(
      "SELECT true FROM pg_publication_tables WHERE pubname <> ? AND schemaname = ? AND tablename "
      "= ? "
      "AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = CAST(? AS oid) AND indisprimary)",
      {kPublication, part.name.schema, part.name.table, oid});
  if (!former_identity.empty() && part.identity == "FULL" && !relied_on) {
    statements.push_back(
        fmt::format("ALTER TABLE ONLY {} REPLICA IDENTITY {}", quote(part.name), former_identity));
  }
  if (!part.owned || !controls_publication(source)) return statements;
  Strings refused;
  for (const std::string& statement : statements) {
    try {
      Savepoint savepoint(source);
      execute_briefly(source, {statement});
      savepoint.keep();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      refused.push_back(statement);  // such as for an identity index that is gone
    }
  }
  return refused;
}

// Publishes a part while Capture runs. Returns whether it was empty then.
bool mend_part(Connection& source, const Registration& registration, const Part& part,
               bool is_new) {
  const Strings statements = statements_to_publish(registration, part);
  const std::string name = to_string(part.name);
  if (!part.logged) throw Failure("{} is unlogged or foreign, so the log misses its changes", name);
  if (gets_full_identity(registration, part) && part.harm_of_full_identity) {
    throw Failure("{} now needs REPLICA IDENTITY FULL, under which its updates would fail: {}",
                  name, *part.harm_of_full_identity);
  }
  if (statements.empty() && (!is_new || !part.owned)) return false;
  try {
    Transaction transaction(source);
    if (is_new) execute_briefly(source, {"LOCK TABLE ONLY " + quote(part.name) + " IN SHARE MODE"});
    execute_briefly(source, statements);
    const bool empty =
        is_new && source.query_flag("SELECT pg_relation_size(CAST(? AS oid)) = 0", {part.oid});
    transaction.commit();
    for (const std::string& statement : statements) log::info("ran {}", statement);
    return empty;
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    throw Failure("Capture cannot make the log carry all of {}: {}. Have its owner run: {};", name,
                  error.what(), join(statements, "; "));
  }
}

void release_lost_parts(Connection& source, const Fingerprint& before, const Fingerprint& now) {
  for (const auto& [oid, stamps] : before.parts) {
    if (now.parts.contains(oid)) continue;
    try {
      Transaction transaction(source);
      unpublish_part(source, oid, stamps.former_identity);
      transaction.commit();
    } catch (const DatabaseError& error) {
      if (error.fault() == Fault::ConnectionLost) throw;
      log::warning("a detached partition stays in the publication: {}", error.what());
    }
  }
}

// The log may show the values of a column that we never saw under the name of a later one.
bool may_have_reused_a_name(const Fingerprint& before, const TableShape& table) {
  int64_t expected = before.last_column + 1;
  return any_of(table.columns, [&](const Column& column) {
    return column.id > before.last_column && column.id != expected++;
  });
}

std::optional<std::string> unlogged_default(const Registration& before, const Registration& now,
                                            const std::vector<Part>& parts) {
  for (const RegisteredColumn& column : now.columns) {
    if (column.retired() || !column.replicated() || before.live_column(column.id) != nullptr)
      continue;
    if (any_of(parts,
               [&](const Part& part) { return contains(part.defaulted_columns, column.name); })) {
      return fmt::format("column {} was added with a default", spell(column.name));
    }
  }
  return std::nullopt;
}

}  // namespace

std::string publish_table(Connection& source, const Registration& planned, Strings& notes) {
  const auto oid = parse_integer(postgresql::table_oid(source, planned.source).value_or(""));
  if (!oid) throw TryLater("{} was dropped just now", to_string(planned.source));
  std::map<int64_t, std::string> former_identities;
  for (const Part& part : read_parts(source, *oid)) {
    if (gets_full_identity(planned, part)) {
      former_identities[part.oid] = part.identity;
      notes.push_back(fmt::format("set REPLICA IDENTITY FULL on {}, because {}",
                                  to_string(part.name),
                                  need_for_full_identity(planned, part).value_or("")));
    }
    execute_briefly(source, statements_to_publish(planned, part));
  }
  // Without a digest, so that Capture looks once more: the table may have changed since the plan.
  Fingerprint fingerprint = take_fingerprint(source, *oid, "", read_parts(source, *oid));
  for (const auto& [part, identity] : former_identities) {
    fingerprint.parts[part].former_identity = identity;
  }
  return to_json(fingerprint);
}

Strings unpublish_table(Connection& source, const Registration& registration) {
  Strings refused;
  for (const auto& [oid, stamps] : fingerprint_of(registration).parts) {
    const Strings more = unpublish_part(source, oid, stamps.former_identity);
    refused.insert(refused.end(), more.begin(), more.end());
  }
  return refused;
}

Inspection inspect_table(Connection& source, const SourceEngine& engine,
                         const Registration& registration) {
  const Fingerprint before = fingerprint_of(registration);
  const std::string digest = read_digests(source, {before.table})[before.table];
  Inspection result{postgresql::describe_by_oid(source, std::to_string(before.table))};
  if (!result.shape) return result;
  Registration evolved = registration;
  evolve(engine, evolved, *result.shape, {});

  const std::vector<Part> parts = read_parts(source, before.table);
  Fingerprint now = take_fingerprint(source, before.table, digest, parts);
  result.missed_changes = missed_changes(before, now);
  result.unlogged_change = unlogged_change(before, now);
  if (!result.unlogged_change)
    result.unlogged_change = unlogged_default(registration, evolved, parts);
  if (!result.unlogged_change && may_have_reused_a_name(before, *result.shape))
    result.unlogged_change = "a column came and went before another was added";
  result.types_changed = before.type_members != now.type_members;

  for (const Part& part : parts) {
    const auto known = before.parts.find(part.oid);
    const bool is_new = known == before.parts.end();
    Fingerprint::Stamps& stamps = now.parts[part.oid];
    if (!is_new) stamps.former_identity = known->second.former_identity;
    if (gets_full_identity(evolved, part)) stamps.former_identity = part.identity;
    bool was_empty = false;
    try {
      was_empty = mend_part(source, evolved, part, is_new);
    } catch (const Failure& error) {
      if (is_new || !lacks_only_large_values(evolved, part)) throw;
      if (!before.lacks_identity)
        log::warning("{} Until then a large value may cost a refresh.", error.what());
      now.lacks_identity = true;
    }
    if (is_new && !was_empty) result.unlogged_change = "a partition was attached with rows";
    if (part.published == 0 || part.filtered) {
      for (const Part& mended : read_parts(source, part.oid)) stamps.published = mended.published;
    }
  }
  release_lost_parts(source, before, now);
  result.fingerprint = to_json(now);
  return result;
}

}  // namespace synchpoint::capture
