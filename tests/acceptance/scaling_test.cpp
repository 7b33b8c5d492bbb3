// Growing past one machine: the three arrangements of docs/scaling.md.

#include <list>

#include "tests/support/stock.hpp"

namespace harness {
namespace {

// Stands for a machine. Its programs have a home, a temporary folder and a working folder that no
// other host's have, so all that hosts share is the databases.
class Host {
 public:
  // Gives it a ~/.pgpass.
  Host(const std::string& login, const std::string& password) {
    write_file(disk_ / ".pgpass", "127.0.0.1:*:*:" + login + ":" + password + "\n");
    permissions(disk_ / ".pgpass", std::filesystem::perms::owner_read);
  }
  Host() = default;

  Command operator()(const Command& command) const {
    return command.with_environment("HOME", disk_.path())
        .with_environment("TMPDIR", disk_.path())
        .in_folder(disk_.path());
  }

  Words files() const {
    Words names;
    for (const auto& file : std::filesystem::directory_iterator(disk_.path()))
      names.push_back(file.path().filename());
    return names;
  }

 private:
  Scratch disk_;
};

Verdict logs(const Process& daemon, const std::string& words) {
  return eventually([&] { return mentions(daemon.log(), {words}); });
}

// A SQLite file cannot be shared between hosts.
struct Hosts : EveryTarget {
  Hosts() { create_stock(source); }

  void write() {
    for (int step = 0; step < 10; ++step) change_stock(source, dice);
    source.run("INSERT INTO stock SELECT greatest(max(id), 100) + 1, 'last' FROM stock");
  }

  Verdict arrives_in(const std::string& table) {
    return eventually([&] { return same_rows(source, target, "stock", {.target = table}); });
  }

  Dice dice;
};
ONE_PARAMETER_WILL_DO(Hosts);
INSTANTIATE_TEST_SUITE_P(, Hosts, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW_SUITE(Hosts);

TEST_P(Hosts, RunQualifiersApartAndANewOneNeedsOnlyTheAddressAndAPassword) {
  const std::string login = source.create_user("sesame");
  source.run("GRANT pg_read_all_data, pg_write_all_data TO " + login);
  for (const std::string side : {"east", "west"}) {
    subscribe(source.url(login + ":sesame"), target, {"stock", "--into", side, "--qualifier", side},
              side);
  }
  const Command run_east = apply_command(target, {"run", "--qualifier", "east"});
  const Host capture_host;
  const Host east_host(login, "sesame");
  const Host west_host(login, "sesame");
  const Process capture = capture_host(capture_command(source, {"run"})).start();
  Process east = east_host(run_east).start();
  const Process west = west_host(apply_command(target, {"run", "--qualifier", "west"})).start();
  write();
  ASSERT_TRUE(arrives_in("east"));
  ASSERT_TRUE(arrives_in("west"));

  east.stop(SIGKILL);
  const std::string east_rows = "SELECT * FROM east ORDER BY id";
  const std::string left_behind = target.text(east_rows);
  write();
  ASSERT_TRUE(arrives_in("west"));
  EXPECT_EQ(target.text(east_rows), left_behind);
  capture_command(source, {"prune"}).must();

  const Host new_host(login, "sesame");
  Process successor = new_host(run_east).start();
  ASSERT_TRUE(arrives_in("east"));

  successor.stop();
  target.run("UPDATE " + target.control("subs_set") + " SET apply_qual = 'west'");
  write();
  EXPECT_TRUE(arrives_in("east"));
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 2);
  EXPECT_EQ(refresh_count(target), 2);
  EXPECT_EQ(capture_host.files(), Words());
  EXPECT_EQ(east_host.files(), Words{".pgpass"});
}

TEST_P(Hosts, AStandbyHostTakesOverBothProgramsInMidCommitAndTheOldOneComesBackAsItsStandby) {
  subscribe(source, target, {"stock"});
  subscribe(source, target, {"stock", "--as", "ccd", "--into", "trail"});
  replicate(source, target);
  const Command run_capture = capture_command(source, {"run"});
  const Command run_apply = apply_command(target, {"run"});
  const Host first;
  const Host second;

  // The first host hangs, with a transaction open at each end.
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  capture_once(source);
  Process old_apply = first(run_apply.with_fault("apply-before-commit:stop")).start();
  old_apply.wait_until_frozen();
  source.run("UPDATE stock SET count = 12 WHERE id = 1");
  Process old_capture = first(run_capture.with_fault("capture-before-commit:stop")).start();
  old_capture.wait_until_frozen();
  Process new_capture = second(run_capture).start();
  Process new_apply = second(run_apply).start();
  ASSERT_TRUE(logs(new_capture, "standby"));
  ASSERT_TRUE(logs(new_apply, "standby"));

  source.drop_connections();
  target.drop_connections();
  ASSERT_TRUE(arrives_in("stock"));

  for (const Process* woken : {&old_capture, &old_apply}) {
    woken->signal(SIGCONT);
    ASSERT_TRUE(logs(*woken, "standby"));
  }
  EXPECT_TRUE(exits(new_capture.stop(), 0));
  EXPECT_TRUE(exits(new_apply.stop(), 0));
  source.run("UPDATE stock SET count = 13 WHERE id = 1");
  EXPECT_TRUE(arrives_in("stock"));
  EXPECT_EQ(history_of(target, "id, count", "trail"), "U|1|11\nU|1|12\nU|1|13");
  EXPECT_EQ(refresh_count(target), 1);
}

// A source, a hub with a staging copy, and twenty targets of the hub, each with a host of its own.
struct TwentyTargets : testing::Test {
  struct Branch {
    explicit Branch(Engine engine) : database(engine) {}
    Database database;
    Host host;
  };

  TwentyTargets() {
    create_stock(source);
    subscribe(source, hub, {"stock", "--as", "ccd", "--complete", "--condensed"});
    for (const Engine engine : kEngines) branches.emplace_back(engine);
    while (branches.size() < 20) branches.emplace_back(Engine::Sqlite);
    for (const Branch& branch : branches) subscribe(hub, branch.database);
  }

  // Brings the hub up to date, and then all its targets at once.
  void pass_on(const Branch* absent = nullptr) {
    replicate(source, hub);
    std::list<Process> runs;
    for (const Branch& branch : branches) {
      if (&branch != absent)
        runs.emplace_back(branch.host(apply_command(branch.database, {"run", "--once"})));
    }
    for (Process& run : runs) require(exits(run.wait(), 0));
    for (Branch& branch : branches) {
      if (&branch != absent) require(same_rows(source, branch.database, "stock"));
    }
  }

  Database source;
  Database hub;
  std::list<Branch> branches;
};

SLOW(TwentyTargets, CostTheSourceOneReaderAndAnAbsentOneHoldsRowsOnlyAtTheHub);
TEST_F(TwentyTargets, CostTheSourceOneReaderAndAnAbsentOneHoldsRowsOnlyAtTheHub) {
  pass_on();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 1);
  EXPECT_EQ(hub.count("asn.ibmsnap_prune_set"), 20);

  Dice dice;
  source.run("DELETE FROM stock WHERE id = 1; INSERT INTO stock VALUES (50, 'gone', 0)");
  for (int step = 0; step < 30; ++step) change_stock(source, dice);
  source.run("DELETE FROM stock WHERE id = 50");
  pass_on(&branches.back());
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count(cd_table(source, "stock")), 0);
  const Command prune_hub = apply_command(hub, {"prune", "--set", "main", "--older-than", "0s"});
  EXPECT_TRUE(exits(prune_hub.run(), 0, {"still needs"}));

  for (int step = 0; step < 30; ++step) change_stock(source, dice);
  pass_on();
  prune_hub.must();
  EXPECT_EQ(hub.count("stock"), source.count("stock"));
  for (Branch& branch : branches) EXPECT_EQ(refresh_count(branch.database), 1);
}

}  // namespace
}  // namespace harness
