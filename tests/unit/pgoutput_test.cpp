#include "capture/engines/postgresql/pgoutput.hpp"

#include "tests/support/pgoutput_messages.hpp"
#include "tests/unit/refusal.hpp"

namespace synchpoint::capture {
namespace {

using namespace ::pgoutput;

std::string spell_values(std::span<const LogValue> values) {
  return "(" +
         join(values, ",",
              [](const LogValue& value) {
                return std::string(value.omitted ? "omitted" : value.field.value_or("NULL"));
              }) +
         ")";
}

// Hears each event as a line of text.
struct Pgoutput : testing::Test, LogListener {
  void on_begin(const LogTransaction& transaction) override {
    heard.push_back(fmt::format("begin {}", transaction.id));
    commit_time = to_string(transaction.commit_time);
  }
  void on_table(const LogTable& table) override {
    heard.push_back(fmt::format("{} is {}: {}", table.id, to_string(table.name),
                                join(table.columns, " ", [](const LogColumn& column) {
                                  return column.name + (column.in_identity ? "*" : "");
                                })));
  }
  void on_change(const LogChange& change) override {
    heard.push_back(static_cast<char>(change.operation) + spell_values(change.before) +
                    (change.before_is_whole ? "whole" : "") + spell_values(change.after));
  }
  void on_truncate(std::span<const int64_t> ids) override {
    heard.push_back("truncate " + join(ids, " ", [](int64_t id) { return std::to_string(id); }));
  }
  void on_commit(LogPosition end) override { heard.push_back(fmt::format("end {}", end.bytes)); }

  Strings parse(const Strings& messages) {
    for (const std::string& message : messages) parser.parse(message, *this);
    return std::exchange(heard, {});
  }

  const std::string insert = change('I', 7, image('N', text("1"), text("")));
  PgoutputParser parser{{100}, 1000};
  Strings heard;
  std::string commit_time;
};

TEST_F(Pgoutput, PassesOnEachKindOfEvent) {
  EXPECT_EQ(parse({begin(199, 1001, 1), "Oorigin", "Ytype", relation(7), insert,
                   change('U', 7, image('N', text("1"), "u")),
                   change('U', 7, image('K', text("1"), "n") + image('N', text("2"), "n")),
                   change('D', 7, image('O', text("2"), text("b"))), truncation(7, 4'000'000'000),
                   commit(200)}),
            (Strings{"begin 1001", "7 is public.item: id* name", "I()(1,)", "U()(1,omitted)",
                     "U(1,NULL)(2,NULL)", "D(2,b)whole()", "truncate 7 4000000000", "end 200"}));
  EXPECT_EQ(commit_time, "2000-01-01 00:00:00.000001");
  EXPECT_EQ(parser.position().bytes, 200U);
}

TEST_F(Pgoutput, PassesOverWhatCommittedBeforeTheStartButLearnsItsTables) {
  EXPECT_EQ(parse({begin(99, 1), relation(7), insert, truncation(7, 8), commit(100),  //
                   begin(100, 2), insert, commit(101)}),
            (Strings{"7 is public.item: id* name", "begin 2", "I()(1,)", "end 101"}));
}

TEST_F(Pgoutput, ThePositionMovesNeitherBackNorWithinATransaction) {
  parser.advance({50});
  parse({begin(199, 1)});
  parser.advance({500});
  EXPECT_EQ(parser.position().bytes, 100U);
  parse({commit(200)});
  parser.advance({500});
  EXPECT_EQ(parser.position().bytes, 500U);
}

TEST_F(Pgoutput, TransactionIdsAreWidenedAcrossAWraparound) {
  constexpr int64_t kWrap = int64_t{3} << 32;
  parser = PgoutputParser({0}, kWrap + 5);
  EXPECT_EQ(
      parse({begin(1, 0xFFFFFFFF), commit(2), begin(3, 4)}),
      (Strings{fmt::format("begin {}", kWrap - 1), "end 2", fmt::format("begin {}", kWrap + 4)}));
}

TEST_F(Pgoutput, EventsOutOfOrderAreRefused) {
  parse({relation(7)});
  for (const std::string& message : {insert, truncation(7, 8), commit(200)}) {
    EXPECT_THROW(parse({message}), Failure) << message.front();
  }
  EXPECT_THROW(parse({begin(199, 1), begin(299, 2)}), Failure);
}

TEST_F(Pgoutput, WhatIsNotUnderstoodIsRefused) {
  parse({begin(199, 1), relation(7)});
  for (const std::string& message :
       Strings{"Z", change('I', 8, image('N', "n", "n")), change('I', 7, image('K', "n", "n")),
               change('D', 7, image('N', "n", "n")), change('I', 7, image('N', "n", "b")),
               change('I', 7, "N" + number(1, 2) + "n")}) {
    EXPECT_THROW(parse({message}), Failure) << testing::PrintToString(message);
  }
  EXPECT_EQ(heard, Strings());
}

TEST_F(Pgoutput, AMessageCutAnywhereIsRefused) {
  parse({begin(199, 1), relation(7)});
  for (const std::string& message :
       {relation(7), truncation(7, 8),
        change('U', 7, image('O', text("1"), "n") + image('N', "u", text("two")))}) {
    for (size_t size = 0; size < message.size(); ++size) {
      EXPECT_THROW(parse({message.substr(0, size)}), Failure) << message.front() << size;
    }
  }
  EXPECT_EQ(heard, Strings());
}

}  // namespace
}  // namespace synchpoint::capture
