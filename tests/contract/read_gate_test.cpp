// Our write to a SQLite source waits for the application's transactions, whichever read lock of the
// WAL they have.

#include <sqlite3.h>
#include <unistd.h>
#include <future>
#include "common/engines/registry.hpp"
#include "tests/contract/driver.hpp"

namespace synchpoint {
namespace {

using namespace std::chrono_literals;

constexpr auto kShortTransaction = 20ms;

// While it lives, this thread's next write of a SQLite file takes long.
class StalledDisk {
 public:
  StalledDisk() {
    stalls = true;
    EXPECT_EQ(vfs_->xSetSystemCall(vfs_, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(&write)),
              SQLITE_OK);
  }
  ~StalledDisk() {
    EXPECT_FALSE(stalls);
    vfs_->xSetSystemCall(vfs_, "pwrite64", nullptr);
  }
  StalledDisk(const StalledDisk&) = delete;
  StalledDisk& operator=(const StalledDisk&) = delete;

 private:
  static ssize_t write(int file, const void* bytes, size_t size, off64_t offset) {
    if (std::exchange(stalls, false)) std::this_thread::sleep_for(600ms);
    return pwrite64(file, bytes, size, offset);
  }

  static inline thread_local bool stalls = false;
  sqlite3_vfs* vfs_ = sqlite3_vfs_find(nullptr);
};

struct SqliteGate : testing::Test {
  SqliteGate() {
    file.run(
        "PRAGMA journal_mode = WAL; CREATE TABLE ibmsnap_unit (n); CREATE TABLE log (who); "
        "INSERT INTO log VALUES ('first')");
    ours = connect(Address(file.url()));
  }

  std::unique_ptr<harness::Session> begin_reading() const {
    auto session = file.connect();
    session->run("BEGIN; SELECT * FROM log");
    return session;
  }
  void write() const { ours->execute("INSERT INTO log VALUES ('ours')"); }
  std::future<void> start_transaction() {
    return std::async(std::launch::async, [this] {
      file.run("BEGIN; SELECT * FROM log; INSERT INTO log VALUES ('theirs'); COMMIT");
    });
  }
  // The application has read, and writes a moment after we have begun to.
  void expect_to_go_before_us(harness::Session& application) {
    auto writing = std::async(std::launch::async, [this] { write(); });
    writing.wait_for(kShortTransaction);
    EXPECT_NO_THROW(application.run("INSERT INTO log VALUES ('theirs'); COMMIT"));
    writing.get();
    EXPECT_EQ(file.run("SELECT who FROM log ORDER BY rowid DESC LIMIT 2"),
              (harness::Rows{{"ours"}, {"theirs"}}));
  }

  harness::Database file{harness::Engine::Sqlite};
  std::unique_ptr<Connection> ours;
};

TEST_F(SqliteGate, WaitsForAReaderOfTheWal) { expect_to_go_before_us(*begin_reading()); }

TEST_F(SqliteGate, WaitsForAReaderOfTheFileAlone) {
  file.run("PRAGMA wal_checkpoint(TRUNCATE)");
  expect_to_go_before_us(*begin_reading());
}

TEST_F(SqliteGate, WaitsForAReaderThatBeganBeforeACheckpoint) {
  const auto application = begin_reading();
  file.run("PRAGMA wal_checkpoint(PASSIVE)");
  expect_to_go_before_us(*application);
}

TEST_F(SqliteGate, KeepsNewReadersOutUntilItHasCommitted) {
  for (const char* checkpoint : {"SELECT 1", "PRAGMA wal_checkpoint(PASSIVE)"}) {
    file.run(checkpoint);
    Transaction transaction(*ours);
    write();
    auto application = start_transaction();
    application.wait_for(kShortTransaction);
    transaction.commit();
    EXPECT_NO_THROW(application.get()) << "after " << checkpoint;
  }
}

TEST_F(SqliteGate, KeepsNewReadersOutWhileItsCommitWaitsForTheDisk) {
  Transaction transaction(*ours);
  write();
  const StalledDisk disk;
  auto application = start_transaction();
  transaction.commit();
  EXPECT_NO_THROW(application.get());
}

TEST_F(SqliteGate, StillWaitsForShortTransactionsBesideALongReport) {
  const auto report = begin_reading();
  write();
  for (int round = 0; round < 2; ++round) expect_to_go_before_us(*begin_reading());
  EXPECT_EQ(report->run("SELECT who FROM log"), (harness::Rows{{"first"}}));
}

TEST_F(SqliteGate, StillWaitsForShortTransactionsAfterALongWrite) {
  file.run("BEGIN IMMEDIATE; INSERT INTO log VALUES ('long')");
  auto writing = std::async(std::launch::async, [this] { write(); });
  writing.wait_for(1200ms);
  file.run("COMMIT; BEGIN; SELECT * FROM log");
  writing.wait_for(3 * kShortTransaction);
  EXPECT_NO_THROW(file.run("INSERT INTO log VALUES ('theirs'); COMMIT"));
  writing.get();
  EXPECT_EQ(file.count("log"), 4);
}

TEST_F(SqliteGate, LetsReadersInDuringALongWrite) {
  Transaction transaction(*ours);
  write();
  EXPECT_EQ(file.count("log"), 1);
  write();
  transaction.commit();
  EXPECT_EQ(file.count("log"), 3);
  EXPECT_FALSE(ours->has_other_readers());
  EXPECT_EQ(file.text("PRAGMA wal_checkpoint(TRUNCATE)"), "0|0|0");
}

TEST_F(SqliteGate, LetsOurWriteBeginTheWalAnew) {
  for (int round = 0; round < 20; ++round) write();
  const auto frames = [this] { return std::stoi(*file.run("PRAGMA wal_checkpoint")[0][1]); };
  ASSERT_GE(frames(), 20);
  write();
  EXPECT_EQ(frames(), 1);
  EXPECT_EQ(file.text("PRAGMA integrity_check"), "ok");
}

}  // namespace
}  // namespace synchpoint
