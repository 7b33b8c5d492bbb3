#include "apply/commands/history/undo_order.hpp"

#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

// Rows of (id, parent's id) in two tables. Each refers to the first.
constexpr size_t kParents = 0;
constexpr size_t kChildren = 1;

RowEdit put_back(size_t table, Values row) { return {table, {}, std::move(row)}; }
RowEdit take_away(size_t table, Values row) { return {table, std::move(row), {}}; }

// Each edit as its table's letter, and its row now and afterwards.
Strings ordered(std::vector<RowEdit> edits, bool cascades_updates = false) {
  const auto shown = [](const std::optional<Values>& row) {
    return join(row.value_or(Values()), ",", [](auto& value) { return value.value_or("-"); });
  };
  const std::vector<EditedReference> references{{kChildren, {1}, kParents, {0}, cascades_updates},
                                                {kParents, {1}, kParents, {0}}};
  const std::vector<ColumnList> keys{ColumnList{0}};
  return map_to(in_acceptable_order(std::move(edits), {keys, keys}, references),
                [&shown](const RowEdit& edit) {
                  return fmt::format("{}{} {}>{}", edit.table == kParents ? 'p' : 'c',
                                     edit.is_first ? "" : " again", shown(edit.now),
                                     shown(edit.restored));
                });
}

TEST(UndoOrder, PutsAParentBackBeforeItsChildrenAndTakesItAwayAfterThem) {
  EXPECT_EQ(ordered({put_back(kChildren, {"7", "1"}), put_back(kParents, {"1", {}})}),
            (Strings{"p >1,-", "c >7,1"}));
  EXPECT_EQ(ordered({take_away(kParents, {"1", {}}), take_away(kChildren, {"7", "1"})}),
            (Strings{"c 7,1>", "p 1,->"}));
}

TEST(UndoOrder, PutsATreeBackFromItsRoot) {
  EXPECT_EQ(ordered({put_back(kParents, {"3", "2"}), put_back(kParents, {"2", "1"}),
                     put_back(kParents, {"1", "1"})}),
            (Strings{"p >1,1", "p >2,1", "p >3,2"}));
}

TEST(UndoOrder, KeepsTheOrderOfOneRowsEditsWhileTheFirstWaits) {
  EXPECT_EQ(ordered({put_back(kChildren, {"7", "1"}),
                     {kChildren, Values{"7", "1"}, Values{"7", {}}},
                     put_back(kParents, {"1", {}})}),
            (Strings{"p >1,-", "c >7,1", "c again 7,1>7,-"}));
}

TEST(UndoOrder, LeavesOutWhatACascadeDoes) {
  EXPECT_EQ(ordered({{kChildren, Values{"7", "2"}, Values{"7", "1"}},
                     {kParents, Values{"2", {}}, Values{"1", {}}}},
                    true),
            (Strings{"p 2,->1,-"}));
}

TEST(UndoOrder, KeepsAllOfACycle) {
  EXPECT_EQ(ordered({put_back(kParents, {"1", "2"}), put_back(kParents, {"2", "1"})}),
            (Strings{"p >1,2", "p >2,1"}));
}

}  // namespace
}  // namespace synchpoint::apply
