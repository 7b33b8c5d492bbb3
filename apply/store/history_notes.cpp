#include "apply/store/history_notes.hpp"

#include "apply/model/facts.hpp"
#include "apply/store/target_control.hpp"
#include "common/base/json.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::json;

ControlTables::Assignments of_table(const MemberId& member) {
  return {{"target_owner", member.target.schema},
          {"target_table", member.target.table},
          {"member_number", member.number}};
}

std::optional<std::string> details_of(const HistoryNote& note) {
  Json details;
  for (const FedColumn& fed : note.columns) {
    details["columns"].push_back(
        {{"column", fed.column}, {"name", fed.name}, {"is_key", fed.is_key}});
    if (fed.last_fed) details["columns"].back()["last_fed"] = fed.last_fed->value;
  }
  if (!note.lacking.empty()) details["lacking"] = note.lacking;
  if (!note.repeated.empty()) details["repeated"] = map_to(note.repeated, &Position::value);
  return details.is_null() ? std::nullopt : std::optional(dump_json(details));
}

void read_details(const std::string& text, HistoryNote& note) {
  try {
    const Json details = parse_json(text);
    for (const Json& fed : details.value("columns", Json())) {
      note.columns.push_back({fed.at("column"), fed.at("name"), fed.at("is_key")});
      if (fed.contains("last_fed")) note.columns.back().last_fed = Position{fed.at("last_fed")};
    }
    note.lacking = details.value("lacking", Strings());
    for (const Json& position : details.value("repeated", Json()))
      note.repeated.push_back({position});
  } catch (const Json::exception&) {
    throw Failure("ibmsnap_history_notes holds '{}' where a note's details belong",
                  show_value(text));
  }
}

}  // namespace

FedColumn as_fed(const Member& member, const MappedColumn& mapped) {
  return {mapped.target_name,
          mapped.source_name ? member.column_name(*mapped.source_name) : mapped.target_name,
          mapped.is_key};
}

std::vector<FedColumn> fed_columns(const Member& member, const Mapping& mapping) {
  std::vector<FedColumn> columns;
  for (const MappedColumn& mapped : mapping) {
    if (!mapped.dropped && !mapped.before_image && fact_of(mapped) == nullptr)
      columns.push_back(as_fed(member, mapped));
  }
  return columns;
}

void add_note(Connection& target, const std::string& set_name, const MemberId& member,
              const HistoryNote& note) {
  ControlTables::Assignments values = member_key(set_name, member);
  values.insert(values.end(), {{"note_time", note.noted},
                               {"note_type", note.type},
                               {"after_synchpoint", note.after},
                               {"through_synchpoint", note.through},
                               {"description", note.description},
                               {"after_time", note.after_time},
                               {"through_time", note.through_time},
                               {"details", details_of(note)}});
  ControlTables(target).insert("history_notes", values);
}

std::vector<HistoryNote> read_notes(Connection& target, const MemberId& member) {
  const RowBatch rows = ControlTables(target).select(
      "history_notes",
      "note_type, description, after_synchpoint, through_synchpoint, after_time, through_time, "
      "note_time, details",
      of_table(member), "ORDER BY note_id");
  return map_to(rows, [](Row row) {
    Fields fields(row);
    HistoryNote note{static_cast<HistoryNote::Type>(fields.text().at(0)),
                     fields.text(),
                     fields.optional(&Fields::position),
                     fields.optional(&Fields::position),
                     fields.optional(&Fields::time),
                     fields.optional(&Fields::time)};
    note.noted = fields.time();
    read_details(fields.optional(&Fields::text).value_or("{}"), note);
    return note;
  });
}

int64_t count_refreshes(Connection& target, const MemberId& member) {
  ControlTables::Assignments key = of_table(member);
  key.push_back({"note_type", HistoryNote::Type::Refresh});
  return Fields(ControlTables(target).select("history_notes", "count(*)", key)[0]).integer();
}

}  // namespace synchpoint::apply
