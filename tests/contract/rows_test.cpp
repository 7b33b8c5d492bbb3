// Values, parameters, counts, streams and loads.

#include "tests/contract/driver.hpp"

namespace synchpoint {
namespace {

using harness::Rows;

Rows numbered(const std::vector<harness::Value>& values) {
  Rows rows;
  for (const harness::Value& value : values) rows.push_back({std::to_string(rows.size()), value});
  return rows;
}

// The long ones put a character across the pieces in which a driver hands a value over.
Rows awkward_rows() {
  return numbered({std::nullopt, "", " ", "NULL", "\\N", "\\.", "it's \"?\" {fn x()} $1 \\",
                   "tab\t cr\r lf\n crlf\r\n", "1.10", "X'41'", "é中😀",
                   "x" + join(Strings(40000, "😀"), ""), std::string(4095, 'a'),
                   std::string(4096, 'b'), std::string(65536, 'c')});
}

struct Values : Contract {
  Values() {
    database.run("CREATE TABLE note (id int PRIMARY KEY, body " +
                 choose("text", "longtext CHARACTER SET utf8mb4", "text") + ")");
  }

  Rows stored() { return database.run("SELECT id, body FROM note ORDER BY id"); }

  Rows streamed(const Select& select, size_t* batches = nullptr) {
    Rows rows;
    RowBatch batch;
    for (const auto stream = connection->stream(select); stream->next(batch);) {
      for (harness::Row& row : to_rows(batch)) rows.push_back(std::move(row));
      if (batches != nullptr) ++*batches;
    }
    return rows;
  }

  const BulkInsert notes{"note", {"id", "body"}};
  const Select in_order{{"id", "body"}, "note ORDER BY note.id"};
};
ON_EVERY_DRIVER(Values);

TEST_P(Values, PassAsParametersAndResultsUnaltered) {
  for (const harness::Row& row : awkward_rows()) {
    connection->execute("INSERT INTO note VALUES (?, ?)", {row[0], row[1]});
  }
  EXPECT_EQ(stored(), awkward_rows());
  EXPECT_EQ(to_rows(connection->query("SELECT id, body FROM note ORDER BY id")), awkward_rows());
}

TEST_P(Values, PassThroughALoadAndAStreamUnaltered) {
  Transaction transaction(*connection);
  connection->insert(notes, to_batch(awkward_rows()));
  EXPECT_EQ(streamed(in_order), awkward_rows());
  transaction.commit();
  EXPECT_EQ(stored(), awkward_rows());
}

TEST_P(Values, PassAsLiteralsUnaltered) {
  for (const harness::Row& row : awkward_rows()) {
    connection->execute("INSERT INTO note VALUES (" + *row[0] + ", " +
                        (row[1] ? connection->dialect().literal(*row[1]) : "NULL") + ")");
  }
  EXPECT_EQ(stored(), awkward_rows());
}

TEST_P(Values, PassAsRowsOfParametersUnaltered) {
  const std::array bindings{Binding::Integer, Binding::Text};
  connection->execute_each("INSERT INTO note VALUES (?, ?)", bindings, to_batch(awkward_rows()));
  EXPECT_EQ(stored(), awkward_rows());
}

TEST_P(Values, ASingleValueTellsEmptyFromNullAndFromNoRow) {
  database.run("INSERT INTO note VALUES (1, ''), (2, NULL)");
  const std::string body = "SELECT body FROM note WHERE id = ?";
  EXPECT_EQ(connection->query_value(body, {1}), "");
  EXPECT_EQ(connection->query_value(body, {2}), std::nullopt);
  EXPECT_EQ(connection->query_value(body, {3}), std::nullopt);
  EXPECT_TRUE(connection->query_flag("SELECT body IS NULL FROM note WHERE id = 2"));
  EXPECT_FALSE(connection->query_flag("SELECT body IS NULL FROM note WHERE id = 1"));
}

TEST_P(Values, RawBytesAreStreamedAsTheyAre) {
  database.run("CREATE TABLE raw (id int, bytes " + choose("bytea", "blob", "blob") + ");" +
               "INSERT INTO raw VALUES (1, NULL), (2, " + choose("''", "x''", "x''") + "), (3, " +
               choose("'\\x00ff5c00'", "x'00ff5c00'", "x'00ff5c00'") + ")");
  const Transaction transaction(*connection, Access::Snapshot);
  EXPECT_EQ(streamed({{"bytes"}, "raw ORDER BY id", true}),
            (Rows{{std::nullopt}, {""}, {std::string("\0\xff\\\0", 4)}}));
}

TEST_P(Values, TheLimitsOfNumbersAndTimesSurvive) {
  database.run("CREATE TABLE limits (low bigint, high bigint, at " +
               std::string(connection->dialect().control_table_words().timestamp) + ")");
  const Timestamp time = parse_timestamp("2031-05-06 07:08:09.00012");
  connection->execute("INSERT INTO limits VALUES (?, ?, ?)", {INT64_MIN, INT64_MAX, time});
  const RowBatch rows = connection->query("SELECT low, high, at FROM limits");
  Fields fields(rows[0]);
  EXPECT_EQ(fields.integer(), INT64_MIN);
  EXPECT_EQ(fields.integer(), INT64_MAX);
  EXPECT_EQ(to_string(fields.time()), to_string(time));
}

TEST_P(Values, AQuestionMarkInQuotesIsNoParameter) {
  const std::string odd_table = quote("what? \"it's\"");
  const std::string odd_column = quote("who's ?");
  connection->execute("CREATE TABLE " + odd_table + " (" + odd_column + " text, n int)");
  connection->execute("INSERT INTO " + odd_table + " (" + odd_column + ", n) VALUES ('\"?''', ?)",
                      {1});
  connection->insert({odd_table, {odd_column, "n"}}, to_batch({{"?", "2"}}));
  connection->execute_each("UPDATE " + odd_table + " SET n = ? WHERE " + odd_column + " = ?", {},
                           to_batch({{"3", "?"}}));
  EXPECT_EQ(database.text("SELECT * FROM " + odd_table + " ORDER BY n"), "\"?'|1\n?|3");
}

TEST_P(Values, AStatementCountsTheRowsThatItMatchedChangedOrNot) {
  EXPECT_EQ(connection->execute("INSERT INTO note VALUES (1, 'a'), (2, 'a'), (3, 'b')"), 3);
  EXPECT_EQ(connection->execute("UPDATE note SET body = ? WHERE id < ?", {"a", 3}), 2);
  EXPECT_EQ(connection->execute("UPDATE note SET body = 'c' WHERE id > 3"), 0);
  EXPECT_EQ(connection->execute_each("UPDATE note SET body = body WHERE body = ?", {},
                                     to_batch({{"a"}, {"none"}, {"b"}})),
            3);
  EXPECT_EQ(connection->execute("DELETE FROM note"), 3);
}

TEST_P(Values, ManyRowsAreLoadedAndStreamedInBatches) {
  const Rows rows = numbered(std::vector<harness::Value>(5003, std::string(1000, 'x')));
  Transaction transaction(*connection);
  const auto loader = connection->load(notes);
  loader->add(to_batch({rows.begin(), rows.begin() + 1001}));
  loader->add(RowBatch(2));
  loader->add(to_batch({rows.begin() + 1001, rows.end()}));
  loader->finish();

  size_t batches = 0;
  EXPECT_TRUE(streamed(in_order, &batches) == rows);
  EXPECT_GE(batches, 3U);
}

TEST_P(Values, OneStreamMayFollowAnotherThatWasEmpty) {
  const Transaction transaction(*connection);
  EXPECT_EQ(streamed(in_order), Rows());
  connection->execute("INSERT INTO note VALUES (0, 'a')");
  EXPECT_EQ(streamed(in_order), numbered({"a"}));
}

TEST_P(Values, AStreamThatFailsMidwayNeverLooksEnded) {
  connection->insert(notes, to_batch(numbered(std::vector<harness::Value>(3000, "a"))));
  const Transaction transaction(*connection, Access::Snapshot);
  const std::string overflow = "abs(-9223372036854775807 - CASE id WHEN 2900 THEN 1 ELSE 0 END)";
  EXPECT_THROW(streamed({{overflow}, "note"}), DatabaseError);
}

TEST_P(Values, ALoadThatFailsMidwayThrowsAndLeavesNothing) {
  Rows rows = numbered(std::vector<harness::Value>(1000, "a"));
  rows[700] = rows[3];
  EXPECT_EQ(fault_of([&] {
              Transaction transaction(*connection);
              connection->insert(notes, to_batch(rows));
              transaction.commit();
            }),
            Fault::UniqueViolation);
  EXPECT_EQ(connection->query_value("SELECT count(*) FROM note"), "0");
}

}  // namespace
}  // namespace synchpoint
