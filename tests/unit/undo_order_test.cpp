#include "apply/commands/history/undo_order.hpp"

#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

// Rows of (id, parent's id) in two tables. Each refers to the first.
constexpr size_t kParents = 0;
constexpr size_t kChildren = 1;
const EditedReference kOwnReference{kParents, {1}, kParents, {0}};

RowEdit put_back(size_t table, Values row) { return {table, {}, std::move(row)}; }
RowEdit take_away(size_t table, Values row) { return {table, std::move(row), {}}; }

// Each edit as its table's letter, and its row now and afterwards.
Strings ordered(std::vector<RowEdit> edits, bool cascades_updates = false,
                const EditedReference& own = kOwnReference) {
  const auto shown = [](const std::optional<Values>& row) {
    return join(row.value_or(Values()), ",", [](auto& value) { return value.value_or("-"); });
  };
  const std::vector<EditedReference> references{{kChildren, {1}, kParents, {0}, cascades_updates},
                                                own};
  const std::vector<ColumnList> keys{ColumnList{0}};
  const OrderedEdits result = in_acceptable_order(std::move(edits), {keys, keys}, references);
  Strings steps = map_to(result.edits, [&shown](const RowEdit& edit) {
    return fmt::format("{}{} {}>{}", edit.table == kParents ? 'p' : 'c',
                       edit.is_first ? "" : " again", shown(edit.now), shown(edit.restored));
  });
  if (result.has_knot) steps.emplace_back("knot");
  return steps;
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

TEST(UndoOrder, GetsThroughACycleByTheGentlestMeans) {
  const std::vector cycle{put_back(kParents, {"1", "2"}), put_back(kParents, {"2", "1"})};
  EditedReference own = kOwnReference;
  EXPECT_EQ(ordered(cycle, false, own), (Strings{"p >1,2", "p >2,1", "knot"}));
  own.takes_null = true;
  EXPECT_EQ(ordered(cycle, false, own),
            (Strings{"p >1,-", "p >2,-", "p again 1,->1,2", "p again 2,->2,1"}));
  own.can_be_deferred = true;
  EXPECT_EQ(ordered(cycle, false, own), (Strings{"p >1,2", "p >2,1"}));
}

TEST(UndoOrder, CutsACycleBeforeADeleteCanCascadeRoundIt) {
  EditedReference own = kOwnReference;
  own.can_be_deferred = own.takes_null = own.acts_on_delete = true;
  EXPECT_EQ(ordered({take_away(kParents, {"1", "2"}), take_away(kParents, {"2", "1"})}, false, own),
            (Strings{"p 1,2>1,-", "p 2,1>2,-", "p again 1,->", "p again 2,->"}));
}

TEST(UndoOrder, ChangesAKeyTogetherWithItsRowsOwnReferenceToIt) {
  EXPECT_EQ(ordered({{kParents, Values{"9", "9"}, Values{"9", "4"}},
                     {kParents, Values{"9", "4"}, Values{"4", "4"}}}),
            (Strings{"p 9,9>4,4"}));
}

}  // namespace
}  // namespace synchpoint::apply
