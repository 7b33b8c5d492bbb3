#include "common/db/copy_format.hpp"

#include <numeric>

#include "tests/unit/refusal.hpp"

namespace synchpoint::postgresql {
namespace {

using namespace std::string_literals;

std::string encode(const std::vector<Field>& fields) {
  RowBatch batch(fields.size());
  for (const Field& field : fields) batch.add(field);
  std::string line;
  encode_copy_line(batch[0], batch.width(), line);
  return line;
}

TEST(CopyText, NullEmptyAndTheirLookAlikesAreSpeltApart) {
  EXPECT_EQ(encode({std::nullopt, "", "\\N", "\\.", "a\tb\r\n"}),
            "\\N\t\t\\\\N\t\\\\.\ta\\tb\\r\\n\n");
}

TEST(CopyText, EveryByteMakesTheRoundTrip) {
  std::string bytes(255, '\0');
  std::iota(bytes.begin(), bytes.end(), 1);
  const std::vector<Field> fields{bytes, "\\", std::nullopt, "\\N", ""};
  RowBatch batch(fields.size());
  decode_copy_line(encode(fields), batch);
  ASSERT_EQ(batch.size(), 1U);
  for (size_t column = 0; column < fields.size(); ++column) {
    EXPECT_EQ(batch[0][column], fields[column]);
  }
}

TEST(CopyText, ALoneSpecialByteIsFoundAtAnyPlace) {
  for (const char special : "\\\b\t\n\v\f\r"s) {
    for (size_t place = 0; place < 40; ++place) {
      std::string text(40, 'x');
      text[place] = special;
      EXPECT_EQ(encode({text}).find('\\'), place);
    }
  }
}

TEST(CopyText, ALineThatIsCutShortIsRefused) {
  for (const char* line : {"", "a\n", "a\tb"}) {
    RowBatch batch(2);
    EXPECT_THROW(decode_copy_line(line, batch), Failure) << line;
  }
}

TEST(CopyBinary, HeaderAndTrailerAreNoRows) {
  RowBatch batch(1);
  decode_copy_binary("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0"s + "\0\1\0\0\0\2\0z"s, batch);
  decode_copy_binary("\0\1\xff\xff\xff\xff"s, batch);
  decode_copy_binary("\xff\xff"s, batch);
  ASSERT_EQ(batch.size(), 2U);
  EXPECT_EQ(batch[0][0], "\0z"s);
  EXPECT_EQ(batch[1][0], std::nullopt);
}

TEST(CopyBinary, AFieldThatIsCutShortIsRefused) {
  RowBatch batch(1);
  EXPECT_THROW(decode_copy_binary("\0\1\0\0\0\2z"s, batch), Failure);
}

}  // namespace
}  // namespace synchpoint::postgresql
