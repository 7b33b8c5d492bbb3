#include "apply/read/spool.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint::apply {
namespace {

RowBatch two_rows(const std::string& text) {
  RowBatch batch(2);
  for (const Field field : {Field(text), Field(), Field(""), Field(text)}) batch.add(field);
  return batch;
}

void expect_batches(const Spool& spool, const Strings& texts) {
  for (size_t index = 0; index < texts.size(); ++index) {
    const SharedBatch batch = spool.batch(index);
    const RowBatch expected = two_rows(texts[index]);
    EXPECT_EQ(batch->width(), expected.width());
    EXPECT_EQ(batch->bytes(), expected.bytes());
    EXPECT_EQ(batch->bounds(), expected.bounds());
  }
}

TEST(Spools, GiveBackEachBatchAnyNumberOfTimesWhereverItLies) {
  const Strings texts{"a", std::string(5000, '\0'), "", "b"};
  for (const size_t memory : {0, 100, 100'000}) {
    SpoolSpace space(memory);
    Spool spool(space);
    for (const std::string& text : texts) spool.add(two_rows(text));
    spool.add(RowBatch(2));
    spool.close();
    expect_batches(spool, texts);
    expect_batches(spool, texts);
    EXPECT_EQ(spool.batch(texts.size()), nullptr);
    EXPECT_EQ(spool.size().rows, 2 * texts.size());
  }
}

TEST(Spools, ThatShareAFileKeepTheirOwnBatches) {
  SpoolSpace space(0);
  Spool first(space);
  Spool second(space);
  first.add(two_rows("a"));
  second.add(two_rows("bb"));
  expect_batches(first, {"a"});
  first.add(two_rows("ccc"));
  expect_batches(first, {"a", "ccc"});
  expect_batches(second, {"bb"});
}

TEST(Spools, MakeAReaderWaitForWhatIsStillToCome) {
  const Strings texts(200, "a");
  SpoolSpace space(100);
  Spool spool(space);
  const std::jthread filler([&] {
    for (const std::string& text : texts) spool.add(two_rows(text));
    spool.close();
  });
  expect_batches(spool, texts);
  EXPECT_EQ(spool.batch(texts.size()), nullptr);
}

TEST(Spools, ThatWereCutShortNeverSeemToEnd) {
  SpoolSpace space(100);
  Spool whole(space);
  Spool cut(space);
  whole.close();
  cut.add(two_rows("a"));
  space.fail(std::make_exception_ptr(Failure("lost")));
  EXPECT_EQ(whole.batch(0), nullptr);
  expect_batches(cut, {"a"});
  EXPECT_THROW(cut.batch(1), Failure);
  EXPECT_THROW(cut.size(), Failure);
}

TEST(Spools, HoldNoMoreBetweenThemThanTheirSpaceAllows) {
  SpoolSpace space(two_rows("a").memory());
  Spool first(space);
  Spool second(space);
  first.add(two_rows("a"));
  second.add(two_rows("b"));
  // A batch that is read from the file has no other owner.
  EXPECT_EQ(first.batch(0).use_count(), 2);
  EXPECT_EQ(second.batch(0).use_count(), 1);
}

}  // namespace
}  // namespace synchpoint::apply
