#include "apply/commands/status/page.hpp"

#include <algorithm>
#include "apply/commands/status/formats.hpp"
#include "common/control/control_tables.hpp"
#include "common/source/status_formats.hpp"
#include "common/status/units.hpp"

namespace synchpoint::apply {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --good: #1a7f4b; --bad: #c62828; --bar: #3b73c4; --line: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 2rem 0 .4rem; }
h3 { font-size: 1rem; margin: 1rem 0 .2rem; }
p, figcaption, th { color: GrayText; } p { margin: .3rem 0; }
.verdict { border-left: 5px solid var(--good); background: #8881; padding: .6rem 1rem; margin-top: 1rem; }
.verdict.bad { border-color: var(--bad); } .verdict ul { margin: .3rem 0 0; padding-left: 1.2rem; }
.sheet { overflow-x: auto; } table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--line); }
th { font-weight: 500; } td:not(:last-child) { white-space: nowrap; } li, td:last-child { overflow-wrap: anywhere; }
.charts { display: flex; flex-wrap: wrap; gap: 0 2rem; } figure { flex: 1 1 20rem; margin: 0; }
svg { display: block; width: 100%; height: 5rem; fill: var(--bar); border-bottom: 1px solid GrayText; }
.axis { display: flex; justify-content: space-between; font-size: .8rem; color: GrayText; }
</style>
)";

std::string escape(std::string_view text) {
  std::string escaped = replace_all(on_one_line(text), "&", "&amp;");
  for (const auto& [sign, entity] : {std::pair{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    escaped = replace_all(escaped, sign, entity);
  return escaped;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape(text));
}

std::string elements(std::string_view tag, const Strings& texts) {
  return join(texts, "", [tag](const std::string& text) { return element(tag, text); });
}

std::string table(const Sheet& sheet) {
  if (sheet.rows.empty()) return "<p>None.</p>\n";
  return fmt::format("<div class=\"sheet\"><table>\n<tr>{}</tr>\n{}</table></div>\n",
                     elements("th", sheet.headings), join(sheet.rows, "", [](const Strings& row) {
                       return "<tr>" + elements("td", row) + "</tr>\n";
                     }));
}

std::string section(std::string_view title, const std::string& body) {
  return element("h2", title) + "\n" + body;
}

std::string verdict(const Strings& problems) {
  if (problems.empty()) return "<div class=\"verdict\"><strong>Healthy</strong></div>\n";
  return fmt::format("<div class=\"verdict bad\">{}<ul>{}</ul></div>\n",
                     element("strong", count_of(static_cast<int64_t>(problems.size()), "problem")),
                     elements("li", problems));
}

std::string spell_rate(std::optional<double> rate) {
  return fmt::format("{:.{}f} rows/s", rate.value_or(0), rate < 10 ? 2 : 0);
}

std::string chart(std::string_view title, const History& history, const Series& values,
                  std::string (*spell)(std::optional<double>)) {
  constexpr double kHeight = 100;
  const std::optional<double> peak = *std::max_element(values.begin(), values.end());
  std::string bars;
  for (size_t period = 0; period < values.size(); ++period) {
    const std::optional<double>& value = values[period];
    if (!value) continue;
    const double height = std::max(peak > 0 ? kHeight * *value / peak.value_or(1) : 0, 2.0);
    const Timestamp end = history.start + history.period * static_cast<int64_t>(period + 1);
    bars += fmt::format(
        R"(<rect x="{}" y="{:.1f}" width=".8" height="{:.1f}">{}</rect>)", period, kHeight - height,
        height, element("title", fmt::format("{} until {}", spell(value), spell_time(end))));
  }
  const std::string caption = fmt::format("{}, at most {}", title, spell(peak));
  return fmt::format(
      R"(<figure>{}<svg role="img" aria-label="{}" viewBox="0 0 {} {}" preserveAspectRatio="none">{}</svg>)"
      "<div class=\"axis\">{}</div></figure>\n",
      element("figcaption", caption), escape(caption), values.size(), kHeight, bars,
      elements("span", {spell_age(history.start), "now"}));
}

std::string charts(const TargetStatus& status, const History& history) {
  std::string html;
  for (const SetStatusReport& report : status.sets) {
    html += element("h3", report.set.name);
    const auto found = history.sets.find(report.set.name);
    if (found == history.sets.end()) {
      html += "<p>No rows were applied in the last day.</p>\n";
      continue;
    }
    html += fmt::format(
        "<div class=\"charts\">{}{}</div>\n",
        chart("Delay from source to target", history, found->second.delay_seconds, spell_seconds),
        chart("Throughput", history, found->second.rows_per_second, spell_rate));
  }
  return html;
}

std::string sets(const TargetStatus& status) {
  return table(set_sheet(status)) + join(status.sets, "", [](const SetStatusReport& report) {
           return elements("p", set_notes(report));
         });
}

std::string sources(const TargetStatus& status) {
  std::string html = table(capture::source_sheet(status.sources));
  for (const capture::SourceStatus& source : status.sources) {
    html += element("h3", "Targets of " + source.label) + table(reader_sheet(source)) +
            elements("p", source_notes(source));
  }
  return html;
}

Sheet error_sheet(const TargetStatus& status, const History& history) {
  Sheet sheet{{"Time", "Set", "Error"}};
  for (const TrailFailure& failure : history.failures) {
    if (any_of(status.sets, [&failure](auto& each) { return each.set.name == failure.set_name; }))
      sheet.rows.push_back({spell_time(failure.time), failure.set_name, failure.message});
  }
  return sheet;
}

Sheet conflict_sheet(const TargetStatus& status) {
  Sheet sheet{{"Time", "Set", "Table", "Type", "Outcome", "Key"}};
  for (const SetStatusReport& report : status.sets) {
    for (const ConflictNote& each : report.latest_conflicts)
      sheet.rows.push_back(
          {spell_time(each.time), report.set.name, each.table, each.type, each.outcome, each.key});
  }
  return sheet;
}

Sheet validation_sheet(const TargetStatus& status) {
  Sheet sheet{{"Time", "Set", "Outcome", "Rows compared", "Different", "Where"}};
  for (const SetStatusReport& report : status.sets) {
    if (!report.validation) continue;
    const Validation& last = *report.validation;
    sheet.rows.push_back({spell_time(last.time), report.set.name, last.outcome,
                          spell_count(last.rows_compared), spell_count(last.rows_different),
                          last.description.value_or("")});
  }
  return sheet;
}

using std::chrono::seconds;

constexpr seconds kLongestSpan = std::chrono::days(1);
constexpr int64_t kPeriods = 96;
constexpr size_t kFailuresShown = 10;

std::vector<TrailFailure> read_failures(const ControlTables& control) {
  std::vector<TrailFailure> failures;
  for (int64_t before = INT64_MAX; failures.size() < kFailuresShown;) {
    const RowBatch rows = control.query(
        "SELECT trail_id, endtime, set_name, apperrm FROM {applytrail} WHERE trail_id = (SELECT "
        "max(trail_id) FROM {applytrail} WHERE status = -1 AND trail_id < ?)",
        {before});
    if (rows.empty()) break;
    Fields fields(rows[0]);
    before = fields.integer();
    failures.push_back({fields.time(), fields.text(), fields.text()});
  }
  return failures;
}

}  // namespace

std::string status_page(const TargetStatus& status, const History& history) {
  const std::string title = "Synchpoint: " + status.label;
  return kHead + element("title", title) + "\n" + element("h1", title) +
         element("p", "As of " + spell_time(current_time())) + "\n" + verdict(status.problems) +
         section("Sets", sets(status)) + section("Apply", table(qualifier_sheet(status))) +
         section("Sources", sources(status)) +
         section("Lag and throughput", charts(status, history)) +
         section("Latest errors", table(error_sheet(status, history))) +
         section("Latest conflicts", table(conflict_sheet(status))) +
         section("Latest validations", table(validation_sheet(status))) + "</html>\n";
}

History read_history(Connection& target) {
  const ControlTables control(target);
  const Timestamp now = current_time();
  const RowBatch rows = control.query(
      "SELECT monitor_time, set_name, rows_applied, delay_ms FROM {applymon} WHERE monitor_time > "
      "? AND monitor_time <= ? ORDER BY monitor_time",
      {now - kLongestSpan, now});
  // A whole number of monitor intervals, so that each period has as many rows as the next.
  const seconds interval(
      Fields(control.select("applyparms", "max(monitor_interval)", {})[0]).integer());
  const auto span =
      rows.empty() ? seconds() : std::chrono::floor<seconds>(now - Fields(rows[0]).time());
  History history{.period = interval * std::max<int64_t>(
                                           (span / kPeriods + interval - seconds(1)) / interval, 1),
                  .failures = read_failures(control)};
  history.start = now - history.period * kPeriods;
  for (const Row row : rows) {
    Fields fields(row);
    const auto period = static_cast<size_t>(
        std::clamp<int64_t>((fields.time() - history.start) / history.period, 0, kPeriods - 1));
    SetHistory& set = history.sets[fields.text()];
    set.delay_seconds.resize(kPeriods);
    set.rows_per_second.resize(kPeriods);
    std::optional<double>& rate = set.rows_per_second[period];
    rate = rate.value_or(0) +
           static_cast<double>(fields.integer()) / static_cast<double>(history.period.count());
    if (const auto delay = fields.optional(&Fields::integer))
      set.delay_seconds[period] =
          std::max(set.delay_seconds[period].value_or(0), static_cast<double>(*delay) / 1000);
  }
  return history;
}

}  // namespace synchpoint::apply
