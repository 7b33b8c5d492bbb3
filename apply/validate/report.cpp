#include "apply/validate/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Difference::Kind;

constexpr ptrdiff_t kSamplesOfEachKind = 10;
constexpr size_t kColumnsWithoutKey = 5;
constexpr size_t kDifferingColumns = 5;

const char* name_of(Kind kind) {
  return kind == Kind::Missing ? "missing" : kind == Kind::Extra ? "extra" : "differing";
}

// A long value is shown from shortly before the place where it differs from the other.
std::optional<std::string> excerpt(Field value, Field other) {
  constexpr size_t kLead = 40;
  if (!value) return std::nullopt;
  const std::string_view rest = other.value_or("");
  const size_t same =
      std::mismatch(value->begin(), value->end(), rest.begin(), rest.end()).first - value->begin();
  if (same < 2 * kLead) return show_value(value);
  return "..." + show_value(value->substr(clip(*value, same - kLead).size()));
}

std::string spell_value(const std::optional<std::string>& value) {
  return value ? enquote(replace_all(*value, "\n", "\\n"), '\'') : "NULL";
}

std::string sample_text(const Sample& sample) {
  std::string text = fmt::format(
      "  {} ({}) = ({})", name_of(sample.kind),
      join(sample.key, ", ", [](auto& value) { return spell(value.column); }),
      join(sample.key, ", ",
           [](auto& value) { return replace_all(value.source.value_or("NULL"), "\n", "\\n"); }));
  if (!sample.columns.empty()) text += ": ";
  return text +
         join(sample.columns, "; ",
              [](const Sample::Value& value) {
                return fmt::format("{} is {} at the source, {} at the target", spell(value.column),
                                   spell_value(value.source), spell_value(value.target));
              }) +
         "\n";
}

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json sample_json(const Sample& sample) {
  Json json{{"kind", name_of(sample.kind)}, {"key", Json::object()}, {"columns", Json::array()}};
  for (const Sample::Value& value : sample.key) json["key"][value.column] = or_null(value.source);
  for (const Sample::Value& value : sample.columns) {
    json["columns"].push_back({{"name", value.column},
                               {"source", or_null(value.source)},
                               {"target", or_null(value.target)}});
  }
  return json;
}

Json table_json(const TableReport& table) {
  return {{"source", to_string(table.source)},
          {"target", to_string(table.target)},
          {"result", table.skipped     ? "skipped"
                     : table.differs() ? "different"
                                       : "equal"},
          {"reason", or_null(table.skipped)},
          {"rows_compared", table.rows_compared},
          {"missing", table.missing},
          {"extra", table.extra},
          {"differing", table.differing},
          {"in_flight", table.in_flight},
          {"ignored_columns", table.ignored_columns},
          {"samples", map_to(table.samples, sample_json)}};
}

}  // namespace

void TableReport::add(const Difference& difference, const BoundMember& member,
                      const RowImager& imager) {
  const Kind kind = difference.kind;
  (kind == Kind::Missing ? missing : kind == Kind::Extra ? extra : differing) += difference.copies;
  if (std::count_if(samples.begin(), samples.end(),
                    [kind](auto& sample) { return sample.kind == kind; }) >= kSamplesOfEachKind)
    return;

  Sample sample{kind};
  const size_t key_width =
      member.key_width > 0 ? member.key_width : std::min(member.columns.size(), kColumnsWithoutKey);
  for (size_t index = 0; index < key_width; ++index) {
    sample.key.push_back(
        {member.columns[index].column.name, excerpt(difference.source[index], {})});
  }
  for (const size_t index : imager.differing_columns(difference.source, difference.target)) {
    if (sample.columns.size() == kDifferingColumns) break;
    const Field ours = difference.source[index];
    const Field theirs = difference.target[index];
    sample.columns.push_back(
        {member.columns[index].column.name, excerpt(ours, theirs), excerpt(theirs, ours)});
  }
  const auto place = std::find_if(samples.begin(), samples.end(),
                                  [kind](auto& other) { return other.kind > kind; });
  samples.insert(place, std::move(sample));
}

std::string TableReport::summary() const {
  if (skipped) return "skipped, since " + *skipped;
  std::string text =
      count_of(rows_compared, "row") + " compared: " +
      (differs() ? fmt::format("{} missing, {} extra, {} differing", missing, extra, differing)
                 : "equal");
  if (in_flight > 0) text += fmt::format("; {} in flight", in_flight);
  if (!ignored_columns.empty()) text += "; not compared: " + join(ignored_columns, ", ", spell);
  return text;
}

std::vector<TableName> Report::differing_targets() const {
  std::vector<TableName> targets;
  for (const TableReport& table : tables) {
    if (table.differs()) targets.push_back(table.target);
  }
  return targets;
}

std::string Report::to_text() const {
  return join(tables, "", [this](const TableReport& table) {
    return fmt::format("set {}: {}: {}\n{}", set_name, to_string(table.target), table.summary(),
                       join(table.samples, "", sample_text));
  });
}

std::string Report::to_json() const {
  const Json json{{"set", set_name},
                  {"equal", differing_targets().empty()},
                  {"repaired", repaired},
                  {"tables", map_to(tables, table_json)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace synchpoint::apply
