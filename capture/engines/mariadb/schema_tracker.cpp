#include "capture/engines/mariadb/schema_tracker.hpp"

#include "capture/engines/mariadb/shapes.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/checks.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/engines/mariadb/types.hpp"
#include "common/source/registered_shape.hpp"

namespace synchpoint::capture {
namespace {

using Kind = Statement::Kind;

constexpr Duration kAuditInterval = std::chrono::seconds(60);
constexpr const char* kReplaced = "another table took its place";

bool is_dropped(const Registration& registration) {
  return registration.state == RegistrationState::Dropped;
}

bool names_a_parent(const Statement& ddl, const Registration& registration) {
  return any_of(BinlogFingerprint::of(registration).cascades,
                [&ddl](const Cascade& cascade) { return contains(ddl.tables, cascade.parent); });
}

// For each table of the database, its columns' names and types, sorted.
std::map<std::string, Strings> read_outlines(Connection& source) {
  std::map<std::string, Strings> outlines;
  for (const Row row : source.query("SELECT table_name, column_name, column_type, collation_name "
                                    "FROM information_schema.columns WHERE table_schema = "
                                    "DATABASE() AND table_name NOT LIKE 'ibmsnap%'")) {
    outlines[Fields(row).text()].push_back(
        fmt::format("{} {}", row[1].value_or(""),
                    mariadb::source_type(row[2].value_or(""), row[3].value_or("")).native));
  }
  for (auto& [name, outline] : outlines) std::sort(outline.begin(), outline.end());
  return outlines;
}

Strings outline_of(const TableShape& table) {
  Strings outline = map_to(
      table.columns, [](const Column& column) { return column.name + " " + column.type.native; });
  std::sort(outline.begin(), outline.end());
  return outline;
}

using binlog::FieldType;
using binlog::MapColumn;

std::string string_declaration(const MapColumn& column, Server& server) {
  const bool is_fixed = column.type == FieldType::String;
  const bool has_limit =
      is_fixed || column.type == FieldType::Varchar || column.type == FieldType::CompressedVarchar;
  const bool has_labels = column.type == FieldType::Enum || column.type == FieldType::Set;
  if (column.collation == binlog::kBinaryCollation && !has_labels) {
    return has_limit ? fmt::format("{}binary({})", is_fixed ? "" : "var", column.size) : "longblob";
  }
  const Server::Collation& collation = server.collation(column.collation);
  return (has_limit ? fmt::format("varchar({})", column.size / collation.longest) : "longtext") +
         " COLLATE " + collation.name;
}

std::string declaration_of(const MapColumn& column, Server& server) {
  const std::string sign = column.is_unsigned ? " unsigned" : "";
  switch (column.type) {
    case FieldType::Tiny: return "tinyint" + sign;
    case FieldType::Short: return "smallint" + sign;
    case FieldType::Int24: return "mediumint" + sign;
    case FieldType::Long: return "int" + sign;
    case FieldType::LongLong: return "bigint" + sign;
    case FieldType::Float: return "float";
    case FieldType::Double: return "double";
    case FieldType::Decimal: return fmt::format("decimal({},{})", column.size, column.scale);
    case FieldType::Bit: return fmt::format("bit({})", column.size);
    case FieldType::Year: return "year";
    case FieldType::Date: return "date";
    case FieldType::Time: return fmt::format("time({})", column.scale);
    case FieldType::DateTime: return fmt::format("datetime({})", column.scale);
    case FieldType::Timestamp: return fmt::format("timestamp({})", column.scale);
    case FieldType::Json: return "json";
    case FieldType::Geometry: return "geometry";
    default: return string_declaration(column, server);
  }
}

bool is_logged_as(const ColumnType& type, const ColumnType& logged) {
  return type.log_id == logged.log_id ||
         (logged.native == "binary(16)" && (type.native == "uuid" || type.native == "inet6")) ||
         (logged.native == "binary(4)" && type.native == "inet4");
}

std::string comma_in(const std::string& charset) {
  using namespace std::string_literals;
  if (charset == "utf16le") return ",\0"s;
  return charset == "utf32" ? "\0\0\0,"s : charset == "utf16" || charset == "ucs2" ? "\0,"s : ",";
}

// MariaDB keeps a long unique key in a column that no one else sees.
bool is_hidden(const MapColumn& column) { return column.name.starts_with("DB_ROW_HASH_"); }

}  // namespace

bool SchemaTracker::concerns_us(const Statement& ddl) const {
  return any_of(ddl.tables,
                [](const TableName& name) {
                  return name.schema.empty() && !name.table.starts_with("ibmsnap_");
                }) ||
         any_of(catalog_.registrations(),
                [&ddl](const auto& entry) { return names_a_parent(ddl, entry.second); });
}

std::optional<TableShape> SchemaTracker::today(const TableName& name) const {
  Connection& source = server_.connection();
  return source.table_exists(name) ? source.describe_source(name) : std::nullopt;
}

Inspection SchemaTracker::taken_anew(const Registration& registration,
                                     const std::string& reason) const {
  return {.shape = numbered_by_name(
              registration, today(registration.source).value_or(registered_shape(registration))),
          .unlogged_change = reason,
          .missed_changes = reason};
}

// Tools that alter a table online put a copy in its place in one statement, so there the
// registration stays with the name.
void SchemaTracker::add_renames(const Statement& ddl,
                                const std::vector<const Registration*>& eligible,
                                Fates& fates) const {
  std::map<TableName, TableName> origins;  // by the names that they have afterwards
  for (const auto& [from, to] : ddl.renames) {
    auto moved = origins.extract(from);
    origins[to] = moved ? moved.mapped() : from;
  }
  const auto is_registered = [&](const TableName& name) {
    return any_of(eligible, [&name](const Registration* each) {
      return each->source == name && !is_dropped(*each);
    });
  };
  for (const Registration* registration : eligible) {
    const auto successor = origins.find(registration->source);
    const auto* moved = find_by(
        origins, [](const auto& entry) { return entry.second; }, registration->source);
    if (successor != origins.end() && !is_registered(successor->second)) {
      fates[registration->id] = taken_anew(*registration, kReplaced);
    } else if (moved != nullptr && !is_dropped(*registration)) {
      Inspection& fate =
          fates.try_emplace(registration->id, Inspection{registered_shape(*registration)})
              .first->second;
      if (!moved->first.schema.empty()) fate.shape.reset();
      if (fate.shape) fate.shape->name = moved->first;
    }
  }
}

std::optional<Inspection> SchemaTracker::fate_of(const Registration& registration,
                                                 const Statement& ddl) const {
  const bool is_named = contains(ddl.tables, registration.source);
  if (is_named &&
      (ddl.kind == Kind::Replace || (ddl.kind == Kind::Create && is_dropped(registration))))
    return taken_anew(registration, kReplaced);
  if (is_dropped(registration)) return std::nullopt;
  if ((is_named && ddl.kind == Kind::Drop) ||
      (ddl.kind == Kind::DropDatabase && ddl.tables.front().schema.empty()))
    return Inspection();
  if (ddl.kind == Kind::Alter && ddl.tables.front() == registration.source) {
    const auto now = today(ddl.renames.empty() ? registration.source : ddl.renames.back().second);
    return after_alteration(registration, ddl, now ? &*now : nullptr);
  }
  if (is_named && ddl.rewrite)
    return taken_anew(registration, "it exchanged rows with a partition");
  if (names_a_parent(ddl, registration)) return Inspection{registered_shape(registration)};
  return std::nullopt;
}

void SchemaTracker::follow(const Statement& ddl, uint64_t rank) {
  catalog_.hold_register();
  findings_.clear();
  audited_version_ = -1;
  std::vector<const Registration*> eligible;
  Fates fates;
  for (const auto& [id, registration] : catalog_.registrations()) {
    if (!registration.cd_old_synchpoint && rank < BinlogFingerprint::of(registration).since)
      continue;
    eligible.push_back(&registration);
    if (auto fate = fate_of(registration, ddl)) fates[id] = std::move(*fate);
  }
  add_renames(ddl, eligible, fates);
  announce(std::move(fates), &ddl);
}

void SchemaTracker::adopt(const LoggedTable& table) {
  catalog_.hold_register();
  const Registration* registration = find_registration(catalog_.registrations(), table.name);
  if (registration == nullptr) return;
  const TableShape registered = registered_shape(*registration);
  const TableShape now = today(table.name).value_or(TableShape());
  TableShape logged = numbered_by_name(*registration, table.shape(server_, {&registered, &now}));
  logged.unique_keys = registered.unique_keys;
  for (Column& column : logged.columns) column.nullable = false;
  announce({{registration->id,
             {.shape = std::move(logged),
              .unlogged_change =
                  "its rows in the log have other columns than the statements before them told"}}});
}

// The catalogue may be ahead of the log, so only an audit takes bounds from there.
void SchemaTracker::follow_partitions(const Registration& registration, const Statement* ddl,
                                      BinlogFingerprint& fingerprint, Inspection& fate) const {
  if (ddl != nullptr && ddl->kind == Kind::Alter && ddl->tables.front() == registration.source) {
    fate.scopes = ddl->partitions.apply_to(fingerprint.partitions);
  } else if (fate.unlogged_change) {
    fingerprint.partitions.clear();
  } else if (ddl == nullptr && found_partitions_.contains(registration.id)) {
    fingerprint.partitions = found_partitions_.at(registration.id);
    fingerprint.knows_partitions = true;
    return;
  }
  fingerprint.knows_partitions =
      fingerprint.partitions.empty() &&
      read_partitions(server_.connection(), fate.shape.value().name).empty();
}

// Today's foreign keys serve for older events too, unless one has come or gone: a refresh then
// makes up for all until today.
void SchemaTracker::announce(Fates fates, const Statement* ddl) {
  ForeignKeyGraph graph(server_);
  catalog_.on_altered(map_to(fates, [](const auto& entry) { return entry.first; }),
                      [&](const Registration& registration) {
                        Inspection fate = std::move(fates.at(registration.id));
                        if (!fate.shape) return fate;
                        const TableName& name = fate.shape->name;
                        if (const auto obstacle = obstacle_to_capture(server_.connection(), name))
                          throw Failure("it {}", *obstacle);
                        BinlogFingerprint fingerprint = BinlogFingerprint::of(registration);
                        fingerprint.cascades = graph.cascades_into(name);
                        if (const auto obstacle = unreadable_parent(server_, fingerprint.cascades))
                          throw Failure("it {}", *obstacle);
                        fingerprint.keys = graph.keys_into(name);
                        fingerprint.row_end = mariadb::row_end_column(server_.connection(), name);
                        follow_partitions(registration, ddl, fingerprint, fate);
                        doubt_cascades(registration, ddl, fingerprint, fate);
                        fate.fingerprint = fingerprint.json();
                        return fate;
                      });
}

void SchemaTracker::begin_audit() {
  constexpr const char* kReason = "it was altered in a way that the log does not show";
  findings_.clear();
  found_partitions_.clear();
  std::map<std::string, Strings> outlines = read_outlines(server_.connection());
  ForeignKeyGraph graph(server_);
  for (const auto& [id, registration] : catalog_.registrations()) {
    const Strings& outline = outlines[registration.source.table];
    const Strings expected =
        is_dropped(registration) ? Strings() : outline_of(registered_shape(registration));
    const BinlogFingerprint known = BinlogFingerprint::of(registration);
    const bool same_cascades =
        outline.empty() || (graph.cascades_into(registration.source) == known.cascades &&
                            graph.keys_into(registration.source) == known.keys);
    if (registration.state == RegistrationState::Stopped ||
        (outline == expected && same_cascades && (known.knows_partitions || outline.empty())))
      continue;
    if (outline == expected) {  // announce() judges its foreign keys
      findings_[id] = {registered_shape(registration)};
      found_partitions_[id] = parse_partitions(
          read_partitions(server_.connection(), registration.source), registration);
      continue;
    }
    // Unlike the list, this waits for DDL that is under way.
    const auto now = today(registration.source);
    if (now)
      findings_[id] = {.shape = numbered_by_name(registration, *now), .unlogged_change = kReason};
    if (!now && !is_dropped(registration)) findings_[id] = {};
  }
  audit_end_ = server_.end_of_log().rank();
  audited_version_ = catalog_.register_version();
  next_audit_ = Deadline(kAuditInterval);
}

bool SchemaTracker::audit(uint64_t rank) {
  if (rank < audit_end_) return false;
  if (audited_version_ != catalog_.register_version() ||
      (findings_.empty() && next_audit_.passed()))
    begin_audit();
  return !findings_.empty() && rank >= audit_end_;
}

void SchemaTracker::finish_audit() {
  catalog_.hold_register();
  Fates findings = std::exchange(findings_, {});
  if (audited_version_ == catalog_.register_version()) announce(std::move(findings));
}

LoggedTable::LoggedTable(std::string_view body, Server& server)
    : raw(body),
      map(body, server.is_mariadb()),
      name(server.own_name(map.name)),
      is_signal_table(name == server.connection().control_table("signal")) {
  described = {.id = log_id_of(name), .name = name, .in_any_order = true};
  if (!is_signal_table) return;
  // By their places, so that signals are heard even where the log has no names.
  for (const char* column : {"signal_id", "signal_time", "signal_type", "signal_subtype",
                             "signal_input_in", "signal_state", "signal_lsn", "signal_login"}) {
    if (described.columns.size() < map.columns.size()) described.columns.push_back({column});
  }
}

TableShape LoggedTable::shape(Server& server, const std::vector<const TableShape*>& known) const {
  TableShape table{name};
  for (const MapColumn& logged : map.columns) {
    if (is_hidden(logged) ||
        (hides_period && (logged.name == "row_start" || logged.name == "row_end")))
      continue;
    Column column{
        .name = logged.name,
        .type = mariadb::source_type(mariadb::NativeType(declaration_of(logged, server)))};
    for (const TableShape* other : known) {
      const Column* same = column_named(*other, column.name);
      if (same == nullptr || !is_logged_as(same->type, column.type)) continue;
      column.type = same->type;
      break;
    }
    table.columns.push_back(std::move(column));
  }
  return table;
}

void LoggedTable::resolve(CatalogListener& catalog, Server& server) {
  if (std::exchange(version, catalog.register_version()) == catalog.register_version() ||
      name.table.starts_with("ibmsnap_"))
    return;
  children.clear();
  referenced.clear();
  for (const auto& [id, registration] : catalog.registrations()) {
    if (registration.fingerprint.find("\"table\"") == std::string::npos)
      continue;  // most have none
    const BinlogFingerprint fingerprint = BinlogFingerprint::of(registration);
    for (const Cascade& cascade : fingerprint.cascades) {
      if (cascade.parent == name)
        children.push_back(
            {id, log_id_of(registration.source), cascade, !fingerprint.keys.empty()});
    }
    for (const CascadingKey& key : fingerprint.keys) {
      if (key.parent == name)
        referenced.insert(referenced.end(), key.parent_columns.begin(), key.parent_columns.end());
    }
  }
  const Registration* registration = find_registration(catalog.registrations(), name);
  registration_id = registration != nullptr ? registration->id : 0;
  fits = true;
  if (registration == nullptr || map.obstacle || !map.has_names()) return;

  for (MapColumn& column : map.columns) {
    if (column.type == FieldType::Set)
      column.comma = comma_in(server.collation(column.collation).charset);
  }
  const TableShape registered = registered_shape(*registration);
  const MapColumn* end =
      find_by(map.columns, &MapColumn::name, BinlogFingerprint::of(*registration).row_end);
  row_end = end == nullptr ? std::nullopt : std::optional<size_t>(end - map.columns.data());
  hides_period = end != nullptr && registered.column(end->name) == nullptr;
  described.columns = map_to(shape(server, {&registered}).columns, [&](const Column& column) {
    const Column* same = registered.column(column.name);
    fits = fits && same != nullptr && same->type == column.type;
    return LogColumn{column.name, column.type.log_id, true};
  });
  fits = fits && described.columns.size() == registered.columns.size();
}

}  // namespace synchpoint::capture
