// Transactions, savepoints, kinds of fault, and locks.

#include "common/engines/registry.hpp"
#include "tests/contract/driver.hpp"
#include "tests/support/selection.hpp"

namespace synchpoint {
namespace {

struct Sessions : Contract {
  Sessions() { database.run("CREATE TABLE seat (id int PRIMARY KEY, CHECK (id > 0))"); }

  void take(int seat) { connection->execute("INSERT INTO seat VALUES (?)", {seat}); }
  std::string seats() { return database.text("SELECT id FROM seat ORDER BY id"); }
  std::optional<Fault> fault_in(const std::string& sql) {
    return fault_of([&] { connection->execute(sql); });
  }
};
ON_EVERY_DRIVER(Sessions);

TEST_P(Sessions, ATransactionShowsNothingBeforeItsCommit) {
  Transaction transaction(*connection);
  take(1);
  EXPECT_EQ(seats(), "");
  transaction.commit();
  EXPECT_EQ(seats(), "1");
}

TEST_P(Sessions, LeavingATransactionRollsItBack) {
  {
    const Transaction transaction(*connection);
    take(1);
  }
  take(2);
  EXPECT_EQ(seats(), "2");
}

TEST_P(Sessions, ACommitAfterAnyFailedStatementThrowsAndCommitsNothing) {
  const RowBatch again = to_batch({{"1"}});
  const std::vector<std::function<void()>> failures = {
      [&] { take(1); }, [&] { connection->query("SELECT nothing_here FROM seat"); },
      [&] { connection->execute_each("INSERT INTO seat VALUES (?)", {}, again); },
      [&] {
        connection->insert({"seat", {"id"}}, again);
      },
      [&] {
        RowBatch batch;
        connection->stream({{"id"}, "nowhere"})->next(batch);
      }};
  for (const auto& fail : failures) {
    Transaction transaction(*connection);
    take(1);
    EXPECT_THROW(fail(), DatabaseError);
    EXPECT_THROW(transaction.commit(), Error) << "failure " << &fail - failures.data();
  }
  EXPECT_EQ(seats(), "");
}

TEST_P(Sessions, ASavepointUndoesItsPartUnlessItIsKept) {
  Transaction transaction(*connection);
  take(1);
  {
    Savepoint outer(*connection);
    take(2);
    {
      const Savepoint inner(*connection);
      take(3);
    }
    outer.keep();
  }
  transaction.commit();
  EXPECT_EQ(seats(), "1\n2");
}

TEST_P(Sessions, ASavepointLetsATransactionOutliveAFailure) {
  Transaction transaction(*connection);
  take(1);
  EXPECT_EQ(fault_of([&] {
              const Savepoint savepoint(*connection);
              connection->insert({"seat", {"id"}}, to_batch({{"2"}, {"1"}}));
            }),
            Fault::UniqueViolation);
  take(3);
  transaction.commit();
  EXPECT_EQ(seats(), "1\n3");
}

TEST_P(Sessions, ASnapshotSeesOneMoment) {
  take(1);
  const Transaction snapshot(*connection, Access::Snapshot);
  ASSERT_EQ(connection->query_column("SELECT id FROM seat"), Strings{"1"});
  database.run("INSERT INTO seat VALUES (2)");
  EXPECT_EQ(connection->query_column("SELECT id FROM seat"), Strings{"1"});
}

SLOW(Sessions, ARowLockKeepsOtherWritersOutAsContention);
TEST_P(Sessions, ARowLockKeepsOtherWritersOutAsContention) {
  take(1);
  const Transaction transaction(*connection);
  connection->query("SELECT id FROM seat" + std::string(connection->dialect().row_lock_clause()));
  const auto other = open();
  // SQLite's driver waits as long as it was told when it connected.
  other->query(choose("SET lock_timeout = 1", "SET innodb_lock_wait_timeout = 1", "SELECT 1"));
  EXPECT_EQ(fault_of([&] { other->execute("DELETE FROM seat"); }), Fault::Contention);
}

TEST_P(Sessions, ALockHasOneHolderUntilItIsReleased) {
  const Dialect& dialect = connection->dialect();
  const auto other = open();
  auto held = dialect.try_lock(*connection, "set a");
  ASSERT_NE(held, nullptr);
  EXPECT_EQ(dialect.try_lock(*other, "set a"), nullptr);
  EXPECT_NE(dialect.try_lock(*other, "set A"), nullptr);
  { const Transaction rolled_back(*connection); }
  EXPECT_EQ(await_lock(*other, "set a", Duration(1)), nullptr);
  held.reset();
  EXPECT_NE(dialect.try_lock(*other, "set a"), nullptr);
}

// What SQLite's driver cannot tell apart, or SQLite does not have.
struct Servers : Sessions {};
INSTANTIATE_TEST_SUITE_P(, Servers, testing::ValuesIn(kDrivers.begin(), kDrivers.end() - 1),
                         [](const auto& named) { return named.param.name; });

TEST_P(Servers, FaultsAreToldApart) {
  database.run(
      "CREATE TABLE ticket (seat int NOT NULL, code varchar(2),"
      " FOREIGN KEY (seat) REFERENCES seat (id)); INSERT INTO seat VALUES (1)");
  EXPECT_EQ(fault_in("INSERT INTO seat VALUES (1)"), Fault::UniqueViolation);
  EXPECT_EQ(fault_in("INSERT INTO ticket VALUES (2, '')"), Fault::ForeignKeyViolation);
  EXPECT_EQ(fault_in("INSERT INTO seat VALUES (-1)"), Fault::BadValue);
  EXPECT_EQ(fault_in("INSERT INTO seat VALUES (9999999999)"), Fault::BadValue);
  EXPECT_EQ(fault_in("INSERT INTO seat VALUES ('2x')"), Fault::BadValue);
  EXPECT_EQ(fault_in("INSERT INTO ticket VALUES (NULL, '')"), Fault::BadValue);
  EXPECT_EQ(fault_in("INSERT INTO ticket VALUES (1, 'long')"), Fault::BadValue);
  EXPECT_EQ(fault_in("DELETE FROM nowhere"), Fault::Undefined);
  EXPECT_EQ(fault_in("UPDATE seat SET nothing_here = 1"), Fault::Undefined);
  EXPECT_EQ(fault_in("no SQL at all"), Fault::Other);
}

TEST_P(Servers, AMissingRightIsDenied) {
  const std::string login = database.create_user();
  database.run("GRANT SELECT ON seat TO " + login);
  const std::string administrator = choose("UID=postgres", "UID=root", "");
  connection = connect(Address(GetParam().odbc_address
                                   ? replace_all(database.odbc_url(), administrator, "UID=" + login)
                                   : database.url(login)));
  EXPECT_EQ(fault_in("DELETE FROM seat"), Fault::Denied);
}

TEST_P(Servers, ASeveredSessionIsLostForGoodAndFreesItsLocks) {
  const auto held = connection->dialect().try_lock(*connection, "set a");
  Transaction transaction(*connection);
  take(1);
  database.drop_connections();
  const auto other = open();
  ASSERT_NE(await_lock(*other, "set a", harness::kPatience), nullptr);

  EXPECT_EQ(fault_of([&] { transaction.commit(); }), Fault::ConnectionLost);
  EXPECT_EQ(fault_of([&] { take(2); }), Fault::ConnectionLost);
  EXPECT_EQ(seats(), "");
}

}  // namespace
}  // namespace synchpoint
