#include "tests/support/questions.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <regex>

namespace harness {

void keep_histories(Database& source, Database& target, const Words& flags) {
  register_tables(source, {"--all", "--fixed-list"});
  subscribe(source, target,
            Words{"--all", "--as", "ccd", "--complete", "--target-prefix", "h_"} + flags);
  for (int run = 0; run < 2; ++run) replicate(source, target);
}

std::string moment(Database& source) {
  using std::chrono::system_clock;
  // MariaDB's log has whole seconds, and SQLite's clock thousandths.
  const Duration tick = source.engine() == Engine::MariaDb ? 1000ms : 1ms;
  const auto ticks = system_clock::now().time_since_epoch() / tick + 1;
  const system_clock::time_point time(ticks * tick);
  require(eventually([&] { return system_clock::now() > time + 1ms; }));
  const std::time_t seconds = system_clock::to_time_t(time);
  std::tm fields{};
  std::string text(20, ' ');
  text.resize(std::strftime(text.data(), text.size(), "%F %T", gmtime_r(&seconds, &fields)));
  return text + "." + std::to_string(1000 + (ticks * tick).count() % 1000).substr(1);
}

Command question(const Url& target, const std::string& command, const Words& words) {
  return apply_command(target, Words{command, "--set", "main"} + words);
}

std::string last_position(const Url& target) {
  const std::string list = question(target, "history", {}).must().out;
  const std::regex line(R"(\n(\d+) )");
  const Words positions{std::sregex_token_iterator(list.begin(), list.end(), line, 1), {}};
  return positions.at(positions.size() - 1);
}

Result run_script(Database& database, const std::string& script, AtError at_error) {
  const Scratch folder;
  write_file(folder / "script.sql", script);
  const bool stops = at_error == AtError::Stop;
  Words client{"sqlite3", stops ? "-bail" : "-batch", database.name()};
  if (database.engine() == Engine::Postgres) {
    client = {postgres_program("psql"), "-XqAt", stops ? "-vON_ERROR_STOP=1" : "-q",
              database.url()};
  } else if (database.engine() == Engine::MariaDb) {
    client = {
        "mariadb", "--no-defaults",      "-h127.0.0.1",  "-P" + std::to_string(database.port()),
        "-uroot",  stops ? "-N" : "-Nf", database.name()};
  }
  return Command{Words{"sh", "-c", "exec \"$@\" <script.sql", "sh"} + client}
      .in_folder(folder.path())
      .run();
}

std::string all_rows(Database& database) {
  Words lines;
  for (const std::string& table : user_tables(database)) {
    for (const Row& row : database.run("SELECT * FROM " + table))
      lines.push_back(table + " " + to_text(row));
  }
  std::sort(lines.begin(), lines.end());
  return join(lines, "\n");
}

}  // namespace harness
