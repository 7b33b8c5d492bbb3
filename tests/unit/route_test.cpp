#include "capture/run/route.hpp"

#include <gtest/gtest.h>

namespace synchpoint::capture {
namespace {

using Indexes = std::vector<int>;
constexpr int kAbsent = Route::kAbsent;
constexpr int64_t kInteger = 23;
constexpr int64_t kText = 25;

// A registration of (id, a, b), all integers.
struct Routes : testing::Test {
  Routes() {
    for (const char* name : {"id", "a", "b"}) add_column(name);
    column(0).key_position = 1;
    column(0).before_column = "x_id";
  }

  RegisteredColumn& column(size_t place) { return registration.columns[place]; }

  RegisteredColumn& add_column(const std::string& name) {
    const int number = static_cast<int>(registration.columns.size()) + 1;
    return registration.columns.emplace_back(RegisteredColumn{.number = number,
                                                              .id = number,
                                                              .name = name,
                                                              .type = {.log_id = kInteger},
                                                              .cd_column = name});
  }

  static LogTable logged(const Strings& names) {
    LogTable table;
    for (const std::string& name : names) table.columns.push_back({name, kInteger, name == "id"});
    return table;
  }

  Route route(const Strings& names) const { return find_route(registration, logged(names), false); }

  Registration registration;
};

TEST_F(Routes, TheSameColumnsAreAnExactMatch) {
  const Route found = route({"id", "a", "b"});
  EXPECT_EQ(found.after, (Indexes{0, 1, 2}));
  EXPECT_EQ(found.before, Indexes{0});
  EXPECT_TRUE(found.exact && found.gives_old_key && !found.doubt);
}

TEST_F(Routes, AColumnThatIsNotRegisteredIsPassedOver) {
  column(1).cd_column.reset();
  const Route found = route({"id", "a", "b"});
  EXPECT_EQ(found.after, (Indexes{0, 2}));
  EXPECT_TRUE(found.exact);
}

TEST_F(Routes, OnlyAPartitionMayOrderItsColumnsFreely) {
  const Route found = find_route(registration, logged({"b", "id", "a"}), true);
  EXPECT_EQ(found.after, (Indexes{1, 2, 0}));
  EXPECT_TRUE(found.exact);
  EXPECT_TRUE(route({"b", "id", "a"}).doubt);
}

TEST_F(Routes, AnOldRowMayLackOnlyTheLastColumns) {
  const Route found = route({"id", "a"});
  EXPECT_EQ(found.after, (Indexes{0, 1, kAbsent}));
  EXPECT_FALSE(found.exact || found.doubt);
  EXPECT_TRUE(route({"id", "b"}).doubt);
}

TEST_F(Routes, ARenamedColumnIsFoundUnderItsFormerName) {
  column(1).former_name = "old";
  const Route found = route({"id", "old", "b"});
  EXPECT_EQ(found.after, (Indexes{0, 1, 2}));
  EXPECT_FALSE(found.exact || found.doubt);
}

TEST_F(Routes, AnUnknownNameBesideAMissingOneMayBeARenameAndIsDoubted) {
  EXPECT_TRUE(route({"id", "a", "c"}).doubt);
  EXPECT_FALSE(route({"id", "a", "b", "c"}).doubt);
}

TEST_F(Routes, TheTypeTellsARetypedColumnFromItsSuccessor) {
  column(2).last_synchpoint = Position{5};
  add_column("b").type.log_id = kText;
  LogTable table = logged({"id", "a", "b"});
  EXPECT_EQ(find_route(registration, table, false).retired, Indexes{2});

  table.columns[2].type_id = kText;
  const Route found = find_route(registration, table, false);
  EXPECT_EQ(found.after, (Indexes{0, 1, kAbsent, 2}));
  EXPECT_TRUE(found.exact && found.retired.empty());
}

TEST_F(Routes, AKeyOutsideTheReplicaIdentityGivesNoOldKey) {
  column(1).key_position = 2;
  EXPECT_FALSE(route({"id", "a", "b"}).gives_old_key);
}

}  // namespace
}  // namespace synchpoint::capture
