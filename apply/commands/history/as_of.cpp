#include <filesystem>
#include <fstream>
#include <iostream>

#include "apply/commands/history/commands.hpp"
#include "apply/commands/history/past_state.hpp"
#include "apply/subscribe/member_planner.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

// One table's rows at the time that was asked for.
struct Answer {
  const History& history;
  HistoryColumns columns;
  std::string from;

  const std::string& table() const { return history.member().source.table; }
};

Answer answer_of(const History& history, ChangeOrder cut, Timestamp time) {
  const PastState state(history, cut, time);
  Strings key;
  for (const HistoryColumn& column : state.columns()) {
    if (column.is_key) key.push_back("ibmsnap_ranked." + quote(column.value.column.name));
  }
  return {history, state.columns(),
          state.rows() + (key.empty() ? "" : "\nORDER BY " + join(key, ", "))};
}

std::string query_of(const Answer& answer) {
  const std::string list = join(answer.columns, ", ", [](const HistoryColumn& column) {
    const std::string& held = column.value.column.name;
    return held == column.name
               ? quote(held)
               : fmt::format("ibmsnap_ranked.{} AS {}", quote(held), quote(column.name));
  });
  return fmt::format("SELECT {}\nFROM {}", list, answer.from);
}

// As PostgreSQL's COPY reads it: NULL is nothing, and an empty string is in quotes.
std::string csv_field(const std::optional<std::string>& value) {
  if (!value) return "";
  const std::string text = plain_text(*value);
  const bool is_bare =
      !text.empty() && text != "\\." && text.find_first_of(",\"\r\n") == std::string::npos;
  return is_bare ? text : enquote(text, '"');
}

void write_csv(const Answer& answer, std::ostream& out, const std::string& place) {
  out << join(answer.columns, ",", [](auto& column) { return csv_field(column.name); }) << '\n';
  answer.history.read_values(answer.columns, answer.from, [&out](const Values& row) {
    out << join(row, ",", csv_field) << '\n';
  });
  if (!out.flush()) throw Failure("cannot write {}", place);
}

// What tells its result from the others'.
std::string label_of(const Answer& answer, const std::vector<Answer>& all) {
  const bool is_shared = std::ranges::count(all, answer.table(), &Answer::table) > 1;
  const TableName& own = answer.history.member().target;
  return !is_shared           ? answer.table()
         : own.schema.empty() ? own.table
                              : own.schema + "_" + own.table;
}

void write_files(const std::vector<Answer>& answers, const std::filesystem::path& folder) {
  const auto path_of = [&](const Answer& answer) {
    return folder / (replace_all(label_of(answer, answers), "/", "_") + ".csv");
  };
  std::error_code ignored;  // the files will tell
  std::filesystem::create_directories(folder, ignored);
  for (const Answer& answer : answers) {
    if (std::filesystem::exists(path_of(answer), ignored))
      throw UsageError("{} exists. Give --folder another.", path_of(answer).string());
  }
  for (const Answer& answer : answers) {
    std::ofstream file(path_of(answer), std::ios::binary);
    write_csv(answer, file, path_of(answer));
    fmt::print("wrote {}\n", path_of(answer).string());
  }
}

void create_tables(Target& target, const std::vector<Answer>& answers, const std::string& typed) {
  const std::vector<TableName> names = map_to(answers, [&](const Answer& answer) {
    TableName name =
        parse_target_name(target.types, typed, "into", answer.history.member().target.schema);
    if (answers.size() > 1) name.table += "_" + label_of(answer, answers);
    target.types.require_valid_name(name.table);
    if (target.connection->name_is_taken(name))
      throw UsageError("{} exists. Drop it, or give --into another name.", to_string(name));
    return name;
  });
  for (size_t index = 0; index < names.size(); ++index) {
    target.ddl.create_schema(names[index].schema);
    target.ddl.create_keyless_as(quote(names[index]), query_of(answers[index]));
    const int64_t rows =
        Fields(target.connection->query("SELECT count(*) FROM " + quote(names[index]))[0])
            .integer();
    fmt::print("created {} with {}\n", to_string(names[index]), count_of(rows, "row"));
  }
}

}  // namespace

void give_tables_as_of(const SetChoice& choice, const AsOfRequest& request) {
  ChosenHistories found(choice);
  const ChangeOrder cut = cut_at(found.all, request.time);
  const std::vector<Answer> answers = map_to(
      found.all, [&](const History& history) { return answer_of(history, cut, request.time); });
  if (request.into) return create_tables(found.target, answers, *request.into);
  if (request.folder) return write_files(answers, *request.folder);
  for (const Answer& answer : answers) {
    if (answers.size() > 1) {
      std::cout << (&answer == answers.data() ? "" : "\n") << (request.prints_sql ? "-- " : "# ")
                << on_one_line(label_of(answer, answers)) << '\n';
    }
    if (request.prints_sql) {
      std::cout << found.target.queries.for_any_session(query_of(answer)) << ";\n";
    } else {
      write_csv(answer, std::cout, "the rows");
    }
  }
}

}  // namespace synchpoint::apply
