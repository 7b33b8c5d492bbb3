#include "common/engines/postgresql/publishing.hpp"

#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/session.hpp"

namespace synchpoint::capture {
namespace {

using FormerIdentities = std::map<int64_t, std::string>;  // by the parts' OIDs

std::optional<int64_t> oid_of(Connection& source, const TableName& table) {
  return parse_integer(postgresql::table_oid(source, table).value_or(""));
}

// Returns those that fail, such as for an identity index that is gone.
Strings try_each(Connection& source, const Strings& statements) {
  Strings refused;
  for (const std::string& statement : statements) {
    try {
      Savepoint savepoint(source);
      postgresql::execute_briefly(source, {statement});
      savepoint.keep();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      refused.push_back(statement);
    }
  }
  return refused;
}

// A dump keeps the publication and the identities, but not the OIDs by which we know the parts. So
// their former identity is known only if all had the same.
FormerIdentities restored_parts(Connection& source, int64_t table, const Fingerprint& stored) {
  std::string former = stored.parts.empty() ? "" : stored.parts.begin()->second.former_identity;
  if (any_of(stored.parts, [&former](auto& part) { return part.second.former_identity != former; }))
    former.clear();
  FormerIdentities parts;
  for (const Part& part : read_parts(source, table)) {
    if (part.published != 0) parts[part.oid] = former;
  }
  return parts;
}

}  // namespace

std::string publish_table(Connection& source, const Registration& planned, Strings& notes) {
  const auto oid = oid_of(source, planned.source);
  if (!oid) throw TryLater("{} was dropped just now", to_string(planned.source));
  if (const auto root = read_partitioned_table(source, *oid); root && root->may_publish) {
    postgresql::execute_briefly(source, statements_for_future_partitions(source, *root));
    if (root->may_create_trigger && !root->has_trigger)
      notes.emplace_back(
          "created the event trigger synchpoint_partitions, which publishes new partitions");
  }
  FormerIdentities former_identities;
  for (const Part& part : read_parts(source, *oid)) {
    if (gets_full_identity(planned, part)) {
      former_identities[part.oid] = part.identity;
      notes.push_back(fmt::format("set REPLICA IDENTITY FULL on {}, because {}",
                                  to_string(part.name),
                                  need_for_full_identity(planned, part).value_or("")));
    }
    postgresql::execute_briefly(source, statements_to_publish(planned, part));
  }
  // Without a digest, so that Capture looks once more: the table may have changed since the plan.
  Fingerprint fingerprint = take_fingerprint(source, planned, *oid, "", read_parts(source, *oid));
  for (const auto& [part, identity] : former_identities) {
    fingerprint.parts[part].former_identity = identity;
  }
  return to_json(fingerprint);
}

Strings unpublish_table(Connection& source, const Registration& registration,
                        const Fingerprint& known) {
  int64_t table = known.table;
  FormerIdentities parts;
  for (const auto& [oid, stamps] : known.parts) parts[oid] = stamps.former_identity;
  if (table == 0 && registration.state != RegistrationState::Dropped) {
    table = oid_of(source, registration.source).value_or(0);
    parts = restored_parts(source, table, stored_fingerprint(registration));
  }
  for (const AnnouncedPartition& announced : read_announced_partitions(source)) {
    if (announced.table != table) continue;
    if (announced.is_published) parts.emplace(announced.oid, announced.former_identity);
    forget_announced_partition(source, announced.oid);
  }
  Strings refused;
  if (const auto root = read_partitioned_table(source, table); root && root->published != 0) {
    refused = {withdrawal(root->name)};
    if (root->may_publish) refused = try_each(source, refused);
  }
  for (const auto& [oid, former_identity] : parts) {
    const Strings more = unpublish_part(source, oid, former_identity);
    refused.insert(refused.end(), more.begin(), more.end());
  }
  return refused;
}

Strings unpublish_part(Connection& source, int64_t oid, const std::string& former_identity) {
  const std::vector<Part> found = read_parts(source, oid);
  if (found.empty()) return {};
  const Part& part = found.front();
  Strings statements;
  if (part.published != 0) statements.push_back(withdrawal(part.name));
  if (!former_identity.empty() && part.is_full() && !is_full_for_others(source, part))
    statements.push_back(set_identity(part, former_identity));
  return part.owned && controls_publication(source) ? try_each(source, statements) : statements;
}

bool is_full_for_others(Connection& source, const Part& part) {
  return source.query_flag(
      "SELECT true FROM pg_publication_tables WHERE pubname <> ? AND schemaname = ? AND tablename "
      "= ? AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = CAST(? AS oid) AND indisprimary)",
      {kPublication, part.name.schema, part.name.table, part.oid});
}

}  // namespace synchpoint::capture
