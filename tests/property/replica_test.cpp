// One master and three replicas of mixed engines take overlapping writes, and cycles come in random
// order, some of them killed.

#include <array>
#include <list>
#include <map>
#include <set>

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"

namespace harness {
namespace {

constexpr int kKeys = 12;
constexpr int kCounters = 3;
constexpr int kSteps = 150;

// Each write leaves a stamp of its own, by which it can be followed.
class Fleet {
 public:
  explicit Fleet(Engine master_engine) : master_(master_engine) {
    master_.run(
        "CREATE TABLE note (id int PRIMARY KEY, stamp varchar(20), tag int UNIQUE); CREATE TABLE "
        "counter (id int PRIMARY KEY, n decimal(12,2))");
    for (int id = 0; id < kCounters; ++id)
      master_.run("INSERT INTO counter VALUES (" + std::to_string(id) + ", 0)");
    for (const Engine engine : kEngines) {
      Database& replica = replicas_.emplace_back(engine);
      make_replica(master_, replica, {"counter", "--resolver", "additive:n"});
      subscribe(master_, replica,
                {"note", "--as", "replica", "--resolver", dice_.pick(kResolvers)});
      converge(master_, {&replica});
    }
  }

  void step() {
    Database& replica = dice_.pick(replicas_);
    Database& writer = dice_.one_in(4) ? master_ : replica;
    const int choice = dice_.between(0, 9);
    if (choice < 4) return write_notes(writer);
    if (choice < 6) return count(writer);
    if (choice < 8) return capture_once(dice_.one_in(2) ? master_ : replica);
    run_cycle(replica);
  }

  void check() {
    std::vector<Database*> all;
    for (Database& replica : replicas_) all.push_back(&replica);
    converge(master_, all);
    for (Database& replica : replicas_) EXPECT_TRUE(same_tables(master_, replica));
    for (int id = 0; id < kCounters; ++id) {
      EXPECT_EQ(master_.count("counter WHERE id = " + std::to_string(id) +
                              " AND n * 4 = " + std::to_string(quarters_.at(id))),
                1)
          << id;
    }
    check_stamps();
  }

 private:
  static constexpr std::array kResolvers{"master", "master", "replica", "latest", "merge"};
  static constexpr std::array kFaults{
      "upload-after-read:kill",        "apply-rows:kill:2",
      "upload-before-commit:kill",     "upload-after-commit:kill",
      "correction-before-commit:kill", "correction-after-commit:kill",
      "apply-before-commit:kill",      "apply-after-commit:kill",
      "upload-before-commit:lose"};

  void count(Database& writer) {
    const int id = dice_.between(0, kCounters - 1);
    const int quarters = dice_.between(-40, 60);
    const std::string step = "UPDATE counter SET n = n + " + std::to_string(quarters / 4.0) +
                             " WHERE id = " + std::to_string(id);
    // Unmarked, it would fall with a rejected note beside it.
    &writer == &master_ ? void(writer.run(step)) : run_transaction(writer, step);
    quarters_.at(id) += quarters;
  }

  // One transaction. At the master, a tag that is taken undoes it.
  void write_notes(Database& writer) {
    std::map<int, std::string> changed;
    for (int left = dice_.between(1, 3); left > 0; --left)
      changed[dice_.between(1, kKeys)] = "w" + std::to_string(++stamps_) + "w";
    Words statements;
    Words made;
    Words replaced;
    for (const auto& [id, stamp] : changed) {
      const std::string key = std::to_string(id);
      const std::string old = writer.text("SELECT stamp FROM note WHERE id = " + key);
      const std::string tag = dice_.one_in(3) ? std::to_string(dice_.between(1, kKeys)) : "NULL";
      if (!old.empty()) replaced.push_back(old);
      if (!old.empty() && dice_.one_in(4)) {
        statements.push_back("DELETE FROM note WHERE id = " + key);
        continue;
      }
      statements.push_back(
          old.empty()
              ? "INSERT INTO note VALUES (" + key + ", '" + stamp + "', " + tag + ")"
              : "UPDATE note SET stamp = '" + stamp + "', tag = " + tag + " WHERE id = " + key);
      made.push_back(stamp);
    }
    try {
      if (&writer == &master_ || dice_.one_in(3)) {
        writer.run("BEGIN; " + join(statements, "; ") + "; COMMIT");
      } else {
        run_transaction(writer, join(statements, "; "));
      }
    } catch (const SqlError&) {
      if (&writer != &master_) throw;
      return void(writer.run("ROLLBACK"));
    }
    written_.insert(written_.end(), made.begin(), made.end());
    superseded_.insert(replaced.begin(), replaced.end());
  }

  // Some are frozen half way, while the replica is written.
  void run_cycle(Database& replica) {
    const Command cycle = apply_command(replica, {"run", "--once"});
    if (dice_.one_in(2)) {
      const Result result = cycle.with_fault(dice_.pick(kFaults)).run();
      return require(Verdict(result.code == 0 || result.code == kKilled || result.code == kTryLater)
                     << result.err);
    }
    master_.run("UPDATE counter SET n = n + 0.25 WHERE id = 0");
    ++quarters_[0];
    capture_once(master_);
    Process frozen = cycle.with_fault("apply-after-read:stop").start();
    frozen.wait_until_frozen();
    write_notes(replica);
    count(replica);
    frozen.signal(SIGCONT);
    require(exits(frozen.wait(), 0));
  }

  void check_stamps() {
    const std::string present = master_.text("SELECT stamp FROM note");
    const std::string recorded =
        master_.text("SELECT replica_image FROM " + master_.control("conflicts") +
                     " WHERE outcome <> 'replica'") +
        master_.text("SELECT master_image FROM " + master_.control("conflicts") +
                     " WHERE outcome <> 'rejected'");
    // A write that was to supersede another counts only if it stood itself.
    const std::string rejected = master_.text(
        "SELECT before_image FROM " + master_.control("conflicts") + " WHERE outcome = 'rejected'");
    const std::string overwritten =
        master_.text("SELECT x_stamp FROM " + cd_table(master_, "note")) +
        master_.text("SELECT stamp FROM " + cd_table(master_, "note") +
                     " WHERE ibmsnap_operation = 'D'");
    for (const std::string& stamp : written_) {
      const auto is_in = [&stamp](const std::string& text) {
        return text.find(stamp) != std::string::npos;
      };
      const bool is_superseded =
          superseded_.contains(stamp) && (is_in(overwritten) || !is_in(rejected));
      EXPECT_TRUE(is_in(present) || is_superseded || is_in(recorded)) << stamp << " is lost";
    }
    EXPECT_GT(master_.count(master_.control("conflicts")), 0);
  }

  Dice dice_;
  Database master_;
  std::list<Database> replicas_;
  std::array<long, kCounters> quarters_{};
  int stamps_ = 0;
  Words written_;
  std::set<std::string> superseded_;
};

struct RandomReplicas : testing::TestWithParam<Engine> {};
ONE_PARAMETER_WILL_DO(RandomReplicas);
INSTANTIATE_TEST_SUITE_P(, RandomReplicas, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW(RandomReplicas, ConvergeAndLoseNoWrite);
TEST_P(RandomReplicas, ConvergeAndLoseNoWrite) {
  Fleet fleet(GetParam());
  for (int step = 0; step < kSteps; ++step) fleet.step();
  fleet.check();
}

}  // namespace
}  // namespace harness
