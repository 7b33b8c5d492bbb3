#include "apply/commands/upkeep/ccd_commands.hpp"
#include "apply/mapping/ccd_registration.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/store/feed_control.hpp"
#include "common/base/table_finder.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

void require_external(const Registration& ccd) {
  if (ccd.ccd.value().feed.starts_with(kExternalFeedPrefix)) return;
  throw UsageError("{} is fed by a set, which registers it by itself", to_string(ccd.source));
}

Strings key_of(const TableShape& table, const ExternalCcds& request) {
  const std::string name = to_string(table.name);
  const Strings columns = map_to(table.columns, &Column::name);
  Strings key;
  for (const TypedName& typed :
       request.key ? parse_names(*request.key, ',') : std::vector<TypedName>()) {
    const std::string* found = resolve_name(typed, columns);
    if (found == nullptr)
      throw UsageError("{} has no column {}.{}", name, typed.text, suggestion(typed.text, columns));
    key.push_back(*found);
  }
  if (key.empty() && request.condensed && table.identifying_key() != nullptr)
    key = table.identifying_key()->columns;
  if (key.empty() ||
      any_of(key, [](auto& part) { return to_lower(part).starts_with("ibmsnap_"); })) {
    throw UsageError("give --key with the columns that tell apart the rows that {} stands for",
                     name);
  }
  const bool is_unique = any_of(table.unique_keys, [&key](const UniqueKey& unique) {
    return std::is_permutation(key.begin(), key.end(), unique.columns.begin(),
                               unique.columns.end());
  });
  if (is_unique == request.condensed) return key;
  throw UsageError("{} has {} unique index on ({}), so {} --condensed", name,
                   is_unique ? "a" : "no", join(key, ", ", spell),
                   is_unique ? "add" : "it contradicts");
}

Registration describe_ccd(const TableShape& table, const ExternalCcds& request) {
  const auto has = [&table](const Fact& fact) { return table.column(fact.name) != nullptr; };
  for (const Fact& fact : all_facts()) {
    if (fact.is_optional() || has(fact)) continue;
    throw UsageError("{} is no CCD: it has no column {}", to_string(table.name), fact.name);
  }
  if (table.column(kCommitSeq)->type.kind != TypeKind::Integer ||
      table.column(kIntentSeq)->type.kind != TypeKind::Integer) {
    throw UsageError("{} and {} of {} must be integers", kCommitSeq, kIntentSeq,
                     to_string(table.name));
  }
  const Strings key = key_of(table, request);
  Registration ccd{.source = table.name,
                   .state = RegistrationState::Active,
                   .ccd = CcdFacts{.condensed = request.condensed, .complete = true}};
  note_optional_facts(ccd.ccd.value(), has);
  for (const Column& column : table.columns) {
    const bool is_image = column.name.starts_with(kBeforePrefix) &&
                          table.column(column.name.substr(kBeforePrefix.size())) != nullptr;
    if (is_image || find_by(all_facts(), &Fact::name, column.name) != nullptr) continue;
    const std::string* part = find_by(key, std::identity(), column.name);
    const Column* image =
        request.condensed ? nullptr : table.column(std::string(kBeforePrefix) + column.name);
    if (image == nullptr && part != nullptr) image = &column;  // a key that never moves
    ccd.columns.push_back(
        {.name = column.name,
         .type = without_domain(column.type),
         .key_position = part == nullptr ? 0 : static_cast<int>(part - key.data()) + 1,
         .cd_column = column.name,
         .before_column = image == nullptr ? std::nullopt : std::optional(image->name)});
  }
  return ccd;
}

// Each gets the id and the feed that it has; the new ones join that of the first old one.
void place_in_feed(Connection& database, std::vector<Registration>& ccds) {
  const Registrations known = registered_ccds(database);
  CcdFacts feed{.feed = std::string(kExternalFeedPrefix) + random_token(),
                .synchpoint = Position(),
                .synchtime = current_time()};
  for (Registration& ccd : ccds) {
    const Registration* old = find_registration(known, ccd.source);
    ccd.id = old != nullptr ? old->id : new_ccd_id();
    if (old != nullptr) require_external(*old);
    if (old != nullptr) feed.feed = old->ccd.value().feed;
    const RowBatch last =
        database.query(fmt::format("SELECT max({}) FROM {}", kCommitSeq, quote(ccd.source)));
    feed.synchpoint = std::max({feed.synchpoint, Fields(last[0]).optional(&Fields::position),
                                old != nullptr ? old->ccd.value().synchpoint : std::nullopt});
  }
  for (Registration& ccd : ccds) {
    CcdFacts& facts = ccd.ccd.value();
    std::tie(facts.feed, facts.synchpoint, facts.synchtime) =
        std::tie(feed.feed, feed.synchpoint, feed.synchtime);
  }
}

}  // namespace

void register_external_ccds(const ExternalCcds& request) {
  const Source source(request.database, SourceUse::rows());
  const TableFinder finder(source.engine->readable_tables(), source.engine->search_path());
  std::vector<Registration> ccds =
      map_to(finder.select({request.tables}, "table", "Check its name and schema."),
             [&](const TableName& name) {
               const auto table = source.engine->describe(name);
               if (!table) throw UsageError("{} no longer exists", to_string(name));
               return describe_ccd(*table, request);
             });
  Target database(request.database);
  place_in_feed(*database.connection, ccds);
  provide_register(database);
  const Registrations captured = read_register(*database.connection);
  std::string results;
  Transaction transaction(*database.connection);
  for (const Registration& ccd : ccds) {
    if (find_registration(captured, ccd.source) != nullptr)
      throw UsageError("Capture reads {} as a table. Unregister it there first.",
                       to_string(ccd.source));
    results += fmt::format("{}: {}\n", to_string(ccd.source),
                           save_ccd_registration(*database.connection, ccd) ? "registered as a CCD"
                                                                            : "registered already");
  }
  transaction.commit();
  fmt::print("{}", results);
}

void unregister_external_ccds(const ExternalCcds& request) {
  const Source source(request.database, SourceUse::rows());
  Connection& database = *source.connection;
  const Registrations known = registered_ccds(database);
  const std::vector<TableName> names =
      TableFinder(source_names(known), source.engine->search_path())
          .select({request.tables}, "registered CCD", "ibmsnap_register lists them.");
  Transaction transaction(database);
  for (const TableName& name : names) {
    const Registration& ccd = *find_registration(known, name);
    require_external(ccd);
    const Strings readers = readers_of(database, name);
    if (!readers.empty())
      throw UsageError("set {} reads {}. Unsubscribe it there first.", readers.front(),
                       to_string(name));
    erase_ccd_registration(database, ccd.id);
  }
  transaction.commit();
  for (const TableName& name : names)
    fmt::print("{}: no longer registered; the table stays\n", to_string(name));
}

}  // namespace synchpoint::apply
