#include "apply/write/net_effect.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace synchpoint::apply {
namespace {

// Changes to a table of two columns.
struct NetEffects : testing::Test {
  using Pair = std::array<Field, 2>;

  void log(const char* operation, Pair values = {}, Pair old = {}) {
    changes.add_integer(1);
    changes.add_integer(1);
    for (const Field field : {Field(operation), values[0], values[1], old[0], old[1]}) {
      changes.add(field);
    }
  }

  // A word for each row, in sorted order: what became of it, then its values.
  Strings net(NetEffect& effect) const {
    for (const Row row : changes) effect.add(Change(row, 2));
    const NetEffect::Result result = effect.result();
    Strings words;
    const auto list = [&words](const char* fate, const std::vector<Row>& rows) {
      for (const Row row : rows) {
        words.push_back(fate + std::string(row[0].value_or("NULL")) + "," +
                        std::string(row[1].value_or("NULL")));
      }
    };
    list("deleted ", result.deleted);
    list("fleeting ", result.fleeting);
    list("inserted ", result.inserted);
    list("updated ", result.updated);
    std::sort(words.begin(), words.end());
    return words;
  }

  RowBatch changes{7};
  NetEffect by_key{1, false};
  NetEffect by_row{2, true};
};

TEST_F(NetEffects, AKeysFirstAndLastChangeDecideItsFate) {
  log("I", {"1", "a"}), log("U", {"1", "b"}, {"1"});
  log("U", {"2", "a"}, {"2"}), log("D", {"2"});
  log("D", {"3"}), log("I", {"3", "b"});
  log("I", {"4", "a"}), log("D", {"4"});
  EXPECT_EQ(net(by_key),
            (Strings{"deleted 2,NULL", "fleeting 4,NULL", "inserted 1,b", "updated 3,b"}));
  EXPECT_FALSE(by_key.moved_a_key() || by_key.truncated());
}

TEST_F(NetEffects, KeysSwappedByWayOfAThirdAreTwoUpdates) {
  log("U", {"0", "a"}, {"1"}), log("U", {"1", "b"}, {"2"}), log("U", {"2", "a"}, {"0"});
  EXPECT_EQ(net(by_key), (Strings{"fleeting 0,NULL", "updated 1,b", "updated 2,a"}));
  EXPECT_TRUE(by_key.moved_a_key());
}

TEST_F(NetEffects, ATruncationVoidsAllBeforeIt) {
  log("U", {"1", "a"}, {"1"}), log("D", {"2"}), log("T"), log("I", {"1", "b"});
  EXPECT_EQ(net(by_key), Strings{"inserted 1,b"});
  EXPECT_TRUE(by_key.truncated());
}

TEST_F(NetEffects, WithoutAKeyEqualRowsAreCounted) {
  log("I", {"1", "a"}), log("I", {"1", "a"}), log("I", {"1", "a"}), log("D", {"1", "a"});
  log("D", {"2", "a"}), log("U", {"3", "a"}, {"2", "a"}), log("D", {"3", "a"});
  log("U", {"4", "a"}, {"4", "a"});
  EXPECT_EQ(net(by_row), (Strings{"deleted 2,a", "deleted 2,a", "inserted 1,a", "inserted 1,a"}));
}

TEST_F(NetEffects, RowsWithTheSameBytesAreStillToldApart) {
  log("I", {"ab", ""}), log("D", {"a", "b"}), log("D", {"ab", std::nullopt});
  EXPECT_EQ(net(by_row), (Strings{"deleted a,b", "deleted ab,NULL", "inserted ab,"}));
}

TEST_F(NetEffects, ThePartsTogetherAreTheWhole) {
  constexpr size_t kParts = 3;
  for (int id = 1000; id > 0; --id) log("U", {std::to_string(id + 1), "a"}, {std::to_string(id)});
  Strings together;
  for (size_t part = 0; part < kParts; ++part) {
    NetEffect effect(1, false, part, kParts);
    const Strings words = net(effect);
    EXPECT_FALSE(words.empty());
    together.insert(together.end(), words.begin(), words.end());
  }
  std::sort(together.begin(), together.end());
  EXPECT_EQ(together.size(), 1001U);
  EXPECT_EQ(together, net(by_key));
}

TEST_F(NetEffects, AnUnknownOperationIsRefused) {
  log("X", {"1", "a"});
  EXPECT_THROW(net(by_key), std::runtime_error);
}

}  // namespace
}  // namespace synchpoint::apply
