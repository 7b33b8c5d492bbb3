#include "common/engines/mariadb/partitions.hpp"

#include <fmt/chrono.h>
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/engines/mariadb/catalog.hpp"

namespace synchpoint::capture {
namespace {

constexpr int64_t kSecondsPerDay = 86400;
constexpr int64_t kEpochDay = 719528;  // TO_DAYS('1970-01-01')

std::vector<Token> partition_tokens(const std::string& text) {
  return tokenize(replace_all(text, "`", "\""));
}

// A bound outside the years from 1000 to 9999 is no use, and counts as none.
std::string time_bound(int64_t epoch_seconds, TypeKind kind) {
  constexpr int64_t kYear1000 = -30610224000;
  constexpr int64_t kYear10000 = 253402300800;
  if (epoch_seconds < kYear1000 || epoch_seconds >= kYear10000) return "";
  const std::tm time = fmt::gmtime(static_cast<std::time_t>(epoch_seconds));
  if (kind == TypeKind::Date)
    return epoch_seconds % kSecondsPerDay == 0 ? fmt::format("{:%F}", time) : "";
  return fmt::format("{:%F %T}{}", time, kind == TypeKind::Instant ? "+00" : "");
}

// The column's least value for which the function gives `text`, in the common form. Empty if that
// is not known.
std::string column_bound(const std::string& function, std::string text, TypeKind kind) {
  const auto number = parse_integer(text);
  if (function.empty()) {
    if (kind == TypeKind::Integer) return number ? text : "";
    if (kind == TypeKind::DateTime && text.size() == 10) text += " 00:00:00";
    const size_t length = kind == TypeKind::Date ? 10 : 19;
    const bool is_spelt_in_full = text.size() == length && text[4] == '-' && text[7] == '-';
    return (kind == TypeKind::Date || kind == TypeKind::DateTime) && is_spelt_in_full ? text : "";
  }
  constexpr int64_t kBeyondAnyTime = int64_t{1} << 40;
  if (!number || *number < 0 || *number > kBeyondAnyTime) return "";
  if (function == "unix_timestamp")
    return kind == TypeKind::Instant ? time_bound(*number, kind) : "";
  if (kind != TypeKind::Date && kind != TypeKind::DateTime) return "";
  if (function == "to_days") return time_bound((*number - kEpochDay) * kSecondsPerDay, kind);
  if (function == "to_seconds") return time_bound(*number - kEpochDay * kSecondsPerDay, kind);
  const bool is_year = function == "year" && text.size() == 4;
  return is_year ? column_bound("", text + "-01-01", kind) : "";
}

std::string value_text(const std::string& description, Tokens value) {
  return value.size() == 1 ? value[0].text : replace_all(text_of(description, value), " ", "");
}

std::optional<ColumnBounds> listed_bounds(const std::string& description,
                                          const RegisteredColumn& column) {
  ColumnBounds bounds{column.id};
  const std::vector<Token> tokens = tokenize(description);
  for (const Tokens value : split_at(tokens, ",")) {
    if (value.size() == 1 && value[0].is("null")) {
      bounds.includes_null = true;
    } else if (bounds.listed
                   .emplace_back(column_bound("", value_text(description, value), column.type.kind))
                   .empty()) {
      return std::nullopt;
    }
  }
  return bounds.is_list() ? std::optional(bounds) : std::nullopt;
}

}  // namespace

std::vector<RowScope> PartitionEdit::apply_to(PartitionBounds& known) const {
  if (kind == Kind::Other ||
      any_of(names, [&known](auto& name) { return !known.contains(name); })) {
    if (kind != Kind::Refill) known.clear();
    return {};
  }
  auto scopes = map_to(names, [&known](auto& name) { return RowScope{known.at(name)}; });
  for (const std::string& name : kind == Kind::Refill ? Strings() : names) {
    const auto gone = known.extract(name);
    if (!gone || kind != Kind::Drop || gone.mapped().to.empty()) continue;
    // The next range takes over the values of one that is dropped.
    for (auto& [other, next] : known) {
      if (next.from != gone.mapped().to) continue;
      next.from = gone.mapped().from;
      next.includes_null = gone.mapped().includes_null;
    }
  }
  std::erase_if(known, [](auto& entry) { return entry.second.takes_all(); });
  return scopes;
}

PartitionBounds parse_partitions(const std::vector<PartitionText>& partitions,
                                 const Registration& registration) {
  if (partitions.empty()) return {};
  const std::vector<Token> by = partition_tokens(partitions.front().expression);
  const bool is_call = by.size() == 4 && by[1].is("(") && by[3].is(")");
  const bool has_more_columns = by.size() > 1 && by[1].is(",");
  if (by.size() != 1 && !is_call && !has_more_columns) return {};
  const std::string function = is_call ? by[0].text : "";
  const RegisteredColumn* column = find_by(
      registration.columns,
      [&](const RegisteredColumn& each) {
        return !each.retired() && to_lower(each.name) == to_lower(by[is_call ? 2 : 0].text);
      },
      true);
  if (column == nullptr) return {};

  PartitionBounds all;
  std::string from;
  for (const PartitionText& partition : partitions) {
    std::optional<ColumnBounds> bounds;
    if (partition.method.starts_with("LIST") && by.size() == 1) {
      bounds = listed_bounds(partition.description, *column);
    } else if (partition.method.starts_with("RANGE")) {
      const std::vector<Token> limit = tokenize(partition.description);
      const std::string to =
          column_bound(function, value_text(partition.description, split_at(limit, ",").at(0)),
                       column->type.kind);
      bounds = {.column_id = column->id,
                .from = from,
                .to = to,
                .includes_to = has_more_columns,
                .includes_null = from.empty(),
                .includes_unreal_dates = function.starts_with("to_")};
      from = to;
    }
    if (bounds && !bounds->takes_all()) all[to_lower(partition.name)] = *bounds;
  }
  return all;
}

std::vector<PartitionText> read_partitions(Connection& source, const TableName& table) {
  std::vector<PartitionText> partitions = map_to(
      source.query(
          "SELECT partition_name, partition_method, partition_expression, partition_description "
          "FROM information_schema.partitions WHERE table_schema = DATABASE() AND table_name = ? "
          "AND partition_description IS NOT NULL AND coalesce(subpartition_ordinal_position, 1) = "
          "1 ORDER BY partition_ordinal_position",
          {table.table}),
      [](Row row) {
        Fields fields(row);
        return PartitionText{fields.text(), fields.text(), fields.text(), fields.text()};
      });
  if (partitions.empty()) return partitions;
  // The catalogue shows a DEFAULT partition as the list (0), and a large unsigned bound as
  // negative. So a bound counts only if the table's definition has it too, and no other partition
  // claims it.
  const std::string definition = mariadb::table_definition(source, table);
  std::map<std::string, int> claims;
  for (const PartitionText& partition : partitions) ++claims[partition.description];
  for (PartitionText& partition : partitions) {
    const std::string clause =
        fmt::format("VALUES {} ({})", partition.method.starts_with("LIST") ? "IN" : "LESS THAN",
                    partition.description);
    if (claims[partition.description] > 1 || definition.find(clause) == std::string::npos)
      partition.description = "unknown";
  }
  return partitions;
}

}  // namespace synchpoint::capture
