#include "apply/commands/history/commands.hpp"
#include "apply/commands/history/history.hpp"
#include "apply/model/facts.hpp"
#include "common/base/json.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

// What one transaction did, or one copy brought.
struct Summary {
  std::optional<std::string> actor;
  std::optional<std::string> login;
  std::map<std::string, std::map<char, int64_t>> tables;  // the rows of each operation

  int64_t rows(char operation) const {
    int64_t sum = 0;
    for (const auto& [table, counts] : tables)
      sum += counts.contains(operation) ? counts.at(operation) : 0;
    return sum;
  }
};

struct When {
  size_t lineage = 0;
  int64_t position = 0;
  bool is_copy = false;
  Timestamp time;

  auto operator<=>(const When&) const = default;
};

void add_summaries(const History& history, const Period& period, std::map<When, Summary>& all) {
  Strings conditions{"1 = 1"};
  if (period.from) conditions.push_back("ibmsnap_logmarker >= " + history.literal(*period.from));
  if (period.to) conditions.push_back("ibmsnap_logmarker < " + history.literal(*period.to));
  const auto any = [&history](const char* fact) {
    const std::string text = history.fact_as_text(fact);
    return text == "NULL" ? text : "max(" + text + ")";
  };
  const std::vector<Lineage> lineages = history.lineages();
  const std::string is_copy =
      fmt::format("CASE WHEN ibmsnap_intentseq < {} THEN 0 ELSE 1 END", kCopyIntent);
  const auto stream = history.target().connection->stream(
      {{history.fact_as_text(kCommitSeq), is_copy, any(kLogMarker),
        history.fact_as_text(kOperation), "count(*)", any("ibmsnap_authid"), any("ibmsnap_login")},
       history.rows(join(conditions, " AND ")) +
           " GROUP BY ibmsnap_commitseq, 2, ibmsnap_logmarker, ibmsnap_operation"});
  for (RowBatch batch; stream->next(batch);) {
    for (const Row row : batch) {
      Fields fields(row);
      When when{0, fields.integer(), fields.integer() == 1, fields.time()};
      while (!lineages[when.lineage].is_latest &&
             when.time >= lineages[when.lineage].notes.back().noted)
        ++when.lineage;
      // Counted from the end, since a history may have begun after a restore.
      when.lineage -= lineages.size();
      Summary& summary = all[when];
      const char operation = fields.text().at(0);
      summary.tables[to_string(history.member().source)][operation] = fields.integer();
      for (auto* name : {&summary.actor, &summary.login}) {
        if (auto given = fields.optional(&Fields::text)) *name = std::move(given);
      }
    }
  }
}

Json json_of(const When& when, const Summary& summary) {
  Json tables = Json::array();
  for (auto [table, counts] : summary.tables) {
    tables.push_back({{"table", table},
                      {"inserted", counts['I']},
                      {"updated", counts['U']},
                      {"deleted", counts['D']},
                      {"truncated", counts['T'] > 0}});
  }
  return {{"position", when.position},
          {"time", to_string(when.time)},
          {"kind", when.is_copy ? "copy" : "transaction"},
          {"actor", summary.actor ? Json(*summary.actor) : Json()},
          {"login", summary.login ? Json(*summary.login) : Json()},
          {"inserted", summary.rows('I')},
          {"updated", summary.rows('U')},
          {"deleted", summary.rows('D')},
          {"tables", tables}};
}

Strings line_of(const When& when, const Summary& summary) {
  const std::string tables = join(summary.tables, ", ", [&when](const auto& table) {
    return table.first + (when.is_copy                 ? " (copied)"
                          : table.second.contains('T') ? " (truncated)"
                                                       : "");
  });
  const auto who = summary.actor ? summary.actor : summary.login;
  return {std::to_string(when.position),
          to_string(when.time),
          who ? shown_value(who) : "-",
          std::to_string(summary.rows('I')),
          std::to_string(summary.rows('U')),
          std::to_string(summary.rows('D')),
          tables};
}

}  // namespace

void print_transactions(const SetChoice& choice, const Period& period, bool as_json) {
  const ChosenHistories found(choice);
  std::map<When, Summary> all;
  Strings gaps;
  for (const History& history : found.all) {
    add_summaries(history, period, all);
    for (const Lineage& lineage : history.lineages()) {
      for (const HistoryNote& note : lineage.notes) {
        const bool is_gap = note.type == HistoryNote::Type::Gap;
        if ((!is_gap && note.type != HistoryNote::Type::Pruning) ||
            note.through_time.value_or(note.noted) < period.from ||
            (period.to && note.after_time >= period.to))
          continue;
        gaps.push_back(fmt::format("{} may lack changes {} position {}: {}", history.name(),
                                   note.after ? "after" : "up to",
                                   note.after.value_or(note.through.value_or(Position())).value,
                                   note.description));
      }
    }
  }
  if (as_json) {
    const Json transactions =
        map_to(all, [](auto& each) { return json_of(each.first, each.second); });
    return fmt::print("{}\n", show_json({{"transactions", transactions}, {"gaps", gaps}}, 2));
  }
  const Sheet sheet{{"position", "time (UTC)", "who", "inserted", "updated", "deleted", "tables"},
                    map_to(all, [](auto& each) { return line_of(each.first, each.second); })};
  fmt::print("{}", all.empty() ? "no transaction is recorded in that time\n" : sheet.to_text());
  for (const std::string& gap : gaps) fmt::print("note: {}\n", on_one_line(gap));
}

}  // namespace synchpoint::apply
