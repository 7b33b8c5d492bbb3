#include "common/db/pack.hpp"

#include <gtest/gtest.h>

#include <random>

#include "common/base/error.hpp"
#include "tests/support/dice.hpp"

namespace synchpoint {
namespace {

struct PackedLine {
  int table = 0;
  int64_t position = 0;
  std::vector<std::optional<std::string>> fields;

  std::vector<Field> views() const { return {fields.begin(), fields.end()}; }
  bool operator==(const PackedLine&) const = default;
};

std::vector<PackedLine> lines_in(const Pack& pack, size_t width) {
  std::vector<PackedLine> lines;
  for (PackReader reader(pack.body, pack.mark, pack.first); reader.next();) {
    PackedLine& line = lines.emplace_back(PackedLine{reader.table(), reader.position().value});
    for (size_t index = 0; index < width; ++index) line.fields.emplace_back(reader.field(index));
  }
  return lines;
}

TEST(Packs, HaveTheDocumentedForm) {
  Pack pack{kMixedPack, {100}};
  pack.add(7, {100}, PackedLine{.fields = {"1", {}, "", "x", {}}}.views());
  pack.add(7, {103}, PackedLine{.fields = {"2"}}.views());
  pack.add(0, {103}, PackedLine{.fields = {"9"}}.views());
  EXPECT_EQ(pack.body, "\0347\0360\0371\037\035\037\037x\0363\0372\0340\0363\0379");
  EXPECT_EQ(pack.mark, "");
  EXPECT_EQ(pack.lines, 3);
  EXPECT_EQ(pack.last, Position{103});
}

TEST(Packs, GiveBackAnyValues) {
  std::mt19937 random(harness::Dice().seed());
  for (int round = 0; round < 300; ++round) {
    Pack pack{kMixedPack, {50}};
    std::vector<PackedLine> lines;
    for (int number = 0; number < 12; ++number) {
      PackedLine& line = lines.emplace_back(PackedLine{number / 5, 50 + number / 2, {"1"}});
      while (line.fields.size() < 4) {
        std::string value(random() % 40, 'a');
        if (random() % 20 == 0)
          value.insert(random() % (value.size() + 1), 1, static_cast<char>(28 + random() % 4));
        if (random() % 20 == 0) value += pack.mark.substr(0, random() % 9);
        line.fields.push_back(random() % 4 == 0 ? std::nullopt : std::optional(value));
      }
      pack.add(line.table, {line.position}, line.views());
    }
    ASSERT_EQ(lines_in(pack, 4), lines);
  }
}

TEST(Packs, AreCutBySizeAndBySpan) {
  Packer packer(3);
  const PackedLine small{.fields = {"1"}};
  const PackedLine large{.fields = {"2", std::string(kPackBytes, 'x')}};
  packer.add({1}, small.views());
  packer.add({kPackSpan}, small.views());
  packer.add({kPackSpan + 1}, large.views());
  packer.add({kPackSpan + 1}, small.views());
  ASSERT_EQ(packer.packs().size(), 3);
  EXPECT_EQ(packer.packs()[0].lines, 2);
  EXPECT_EQ(packer.packs()[1].last_intent, 2);
  EXPECT_EQ(packer.packs()[2].first, Position{kPackSpan + 1});
}

TEST(Packs, ThatAreDamagedAreRefused) {
  for (const char* body :
       {"x", "\0360\0371", "\034x\0360", "\0347", "\0347\036\0371", "\0347\0360\035"})
    EXPECT_THROW(lines_in({.body = body}, 1), Failure) << body;
}

}  // namespace
}  // namespace synchpoint
