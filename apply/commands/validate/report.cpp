#include "apply/commands/validate/report.hpp"

#include <algorithm>
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/db/tagged_value.hpp"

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
  if (const auto tagged = TaggedValue::of(*value)) return tagged->describe();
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

std::optional<std::string> reason_of(const TableReport& table) {
  if (!table.miscounts.empty()) return join(table.miscounts, "; ");
  return table.skipped ? table.skipped : table.undecided;
}

Json table_json(const TableReport& table) {
  return {{"source", to_string(table.source)},
          {"target", to_string(table.target)},
          {"result", table.result()},
          {"reason", or_null(reason_of(table))},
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
  if (difference.outlasts_change) outlasts_changes = true;
  const std::vector<size_t> columns =
      imager.differing_columns(difference.source, difference.target);
  for (const size_t index : columns) {
    const Column& column = member.columns[index].column;
    if (column.generation && !contains(miscomputed, column.name))
      miscomputed.push_back(column.name);
  }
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
  for (const size_t index : columns) {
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

std::string_view TableReport::result() const {
  if (differs()) return "different";
  if (skipped) return "skipped";
  if (undecided) return "undecided";
  return ignored_columns.empty() ? "equal" : "partial";
}

std::string TableReport::summary() const {
  if (skipped) return "skipped, since " + *skipped;
  if (!miscounts.empty()) return "misread: " + join(miscounts, "; ");
  if (undecided && !differs()) return "no verdict: " + *undecided;
  std::string text = count_of(rows_compared, "row") + " compared: ";
  if (differs()) {
    text += fmt::format("{} missing, {} extra, {} differing", missing, extra, differing);
  } else {
    text += ignored_columns.empty() ? "equal" : "equal in part";
  }
  if (in_flight > 0) text += fmt::format("; {} in flight", in_flight);
  if (!ignored_columns.empty()) text += "; not compared: " + join(ignored_columns, ", ", spell);
  if (!miscomputed.empty())
    text += "; the target generates other values for " + join(miscomputed, ", ", spell);
  return text;
}

bool Report::is_all_equal() const {
  return !any_of(tables, [](const TableReport& table) { return table.result() != "equal"; });
}

// A repair by a reading that is wrong would spoil the rows that are right.
std::vector<Repair> Report::repairs() const {
  std::vector<Repair> wanted;
  for (const TableReport& table : tables) {
    if (table.has_differing_rows() && table.miscounts.empty())
      wanted.push_back({table.target, table.outlasts_changes});
  }
  return wanted;
}

ExitCode Report::exit_code() const {
  if (!repaired && any_of(tables, &TableReport::differs)) return ExitCode::Differences;
  const auto is_undecided = [](const TableReport& table) { return table.undecided.has_value(); };
  return any_of(tables, is_undecided) ? ExitCode::TryLater : ExitCode::Done;
}

std::string Report::to_text() const {
  return join(tables, "",
              [this](const TableReport& table) {
                return fmt::format("set {}: {}: {}\n{}", set_name, to_string(table.target),
                                   table.summary(), join(table.samples, "", sample_text));
              }) +
         join(drift, "", [this](const std::string& line) {
           return fmt::format("set {}: drift: {}\n", set_name, line);
         });
}

std::string Report::to_json() const {
  const bool is_known = is_all_equal() || any_of(tables, &TableReport::differs);
  const Json json{{"set", set_name},
                  {"equal", is_known ? Json(is_all_equal()) : Json()},
                  {"repaired", repaired},
                  {"tables", map_to(tables, table_json)},
                  {"drift", drift}};
  return show_json(json, 2) + "\n";
}

}  // namespace synchpoint::apply
