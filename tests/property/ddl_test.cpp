// After any sequence of DDL, each name at the source has a copy of the table that now has it.

#include <map>
#include <optional>

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

constexpr int kDdlRounds = 7;
constexpr int kMostStepsPerRound = 5;

// Changes a few tables, whose names and columns' names it uses again and again.
class Migrator {
 public:
  Migrator(Database& source, Dice& dice) : source_(source), dice_(dice) {
    for (const char* name : {"a", "b", "c"}) create(name);
  }

  void step() {
    const std::string table = dice_.pick(tables_).first;
    const std::string other = dice_.pick(names_);
    const bool is_free = !tables_.contains(other);
    switch (dice_.between(0, 6)) {
      case 0: drop(table), create(table); break;
      case 1: is_free ? create(other) : replace(table, other); break;
      case 2: is_free ? rename({{table, other}}) : swap(table, other); break;
      case 3: change_online(table); break;
      case 4: replace_column(table); break;
      case 5: is_free ? (rename({{table, other}}), create(table)) : swap(table, other); break;
      default: break;
    }
    for (const auto& entry : tables_) {
      if (dice_.one_in(2)) write(entry.first);
    }
  }

  const std::string& script() const { return script_; }

 private:
  using Renames = std::vector<std::pair<std::string, std::string>>;

  void run(const std::string& sql) {
    script_ += sql + ";\n";
    source_.run(sql);
  }

  void create(const std::string& table) {
    const std::string column = tables_[table] = dice_.pick(columns_);
    run("CREATE TABLE " + table + " (id int PRIMARY KEY, " + column +
        (dice_.one_in(2) ? " int)" : " varchar(9))"));
    write(table);
  }

  void write(const std::string& table) {
    const std::string number = std::to_string(++serial_);
    run("UPDATE " + table + " SET " + tables_.at(table) + " = '" + number + "' WHERE id % 2 = 0; " +
        "INSERT INTO " + table + " VALUES (" + number + ", '" + number + "')");
  }

  void drop(const std::string& table) {
    run("DROP TABLE " + table);
    tables_.erase(table);
  }

  // In one statement or in several, where the engine has both.
  void rename(const Renames& renames) {
    const bool at_once = source_.engine() == Engine::MariaDb && dice_.one_in(2);
    Words parts;
    for (const auto& [from, to] : renames) {
      parts.push_back(at_once ? from + " TO " + to : "ALTER TABLE " + from + " RENAME TO " + to);
      tables_[to] = tables_.extract(from).mapped();
    }
    run(at_once ? "RENAME TABLE " + join(parts, ", ") : join(parts, "; "));
  }

  void swap(const std::string& one, const std::string& other) {
    if (one != other) rename({{one, "aside"}, {other, one}, {"aside", other}});
  }

  void replace(const std::string& table, const std::string& successor) {
    if (table == successor || tables_.size() < 3) return;
    drop(table);
    rename({{successor, table}});
  }

  void change_online(const std::string& table) {
    create("shadow");
    rename({{table, "aside"}, {"shadow", table}});
    drop("aside");
  }

  // SQLite cannot drop a column that our triggers name.
  void replace_column(const std::string& table) {
    const std::string old = tables_.at(table);
    const std::string alter = "ALTER TABLE " + table;
    if (source_.engine() != Engine::Sqlite && dice_.one_in(2)) {
      run(alter + " ADD fresh bigint; UPDATE " + table + " SET fresh = id; " + alter + " DROP " +
          old + "; " + alter + " RENAME COLUMN fresh TO " + old);
    } else if (const std::string name = dice_.pick(columns_); name != old) {
      run(alter + " RENAME COLUMN " + old + " TO " + name);
      tables_[table] = name;
    }
  }

  Database& source_;
  Dice& dice_;
  const Words names_{"a", "b", "c", "d"};
  const Words columns_{"x", "y"};
  std::map<std::string, std::string> tables_;  // each with its column beside the key
  int serial_ = 0;
  std::string script_;
};

using RandomDdl = testing::TestWithParam<std::tuple<Engine, Engine>>;
ONE_PARAMETER_WILL_DO(RandomDdl);
INSTANTIATE_TEST_SUITE_P(, RandomDdl,
                         testing::Values(std::tuple(Engine::Postgres, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::Sqlite),
                                         std::tuple(Engine::Sqlite, Engine::Postgres)),
                         pair_name);

SLOW_SUITE(RandomDdl);

PARAMETER_MATTERS(RandomDdl, LeavesEachNameACopyOfItsTable, mariadb_to_sqlite);
TEST_P(RandomDdl, LeavesEachNameACopyOfItsTable) {
  Database source(std::get<0>(GetParam()));
  Database target(std::get<1>(GetParam()));
  Dice dice;
  Migrator migrator(source, dice);
  mirror(source, target);
  const Command capture = capture_command(source, {"run"});
  std::optional<Process> running;
  for (int round = 0; round < kDdlRounds; ++round) {
    for (int steps = dice.between(1, kMostStepsPerRound); steps > 0; --steps) {
      if (dice.one_in(2)) running.reset();
      migrator.step();
      if (dice.one_in(4)) register_tables(source);
      if (!running && dice.one_in(3)) running.emplace(capture);
      if (dice.one_in(4)) {
        const Result result = apply_command(target, {"run", "--once", "--wait", "0"}).run();
        ASSERT_TRUE(exits(result, result.code == kTryLater ? kTryLater : 0)) << migrator.script();
      }
    }
    if (!running) running.emplace(capture);
    ASSERT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up"}).run(), 0))
        << migrator.script();
    ASSERT_TRUE(same_tables(source, target)) << migrator.script();
  }
}

}  // namespace
}  // namespace harness
