// Whatever the server sends, the parser either throws Failure or keeps its promises to a listener.
// An input is a series of messages, each after one byte that gives its length.

#include <cstdlib>
#include <map>
#include <vector>

#include "capture/engines/postgresql/pgoutput.hpp"
#include "tests/support/pgoutput_messages.hpp"

namespace synchpoint::capture {
namespace {

void check(bool promise) {
  if (!promise) std::abort();
}

class StrictListener final : public LogListener {
 public:
  void on_begin(const LogTransaction& transaction) override {
    check(!std::exchange(within_transaction_, true));
    copy_ = to_string(transaction.commit_time);
  }

  void on_table(const LogTable& table) override { widths_[table.id] = table.columns.size(); }

  void on_change(const LogChange& change) override {
    check(within_transaction_ && widths_.contains(change.table_id));
    const size_t width = widths_[change.table_id];
    check(change.after.size() == (change.operation == Operation::Delete ? 0 : width));
    const bool needs_before = change.operation == Operation::Delete || !change.before.empty();
    check(change.before.size() == (needs_before ? width : 0));
    read(change.before);
    read(change.after);
  }

  void on_truncate(std::span<const int64_t> /*table_ids*/) override { check(within_transaction_); }

  void on_commit(LogPosition /*end*/) override { check(std::exchange(within_transaction_, false)); }

 private:
  // Copying lets the sanitizer see a value that lies outside its message.
  void read(std::span<const LogValue> values) {
    for (const LogValue& value : values) copy_ = value.field.value_or("");
  }

  bool within_transaction_ = false;
  std::map<int64_t, size_t> widths_;
  std::string copy_;
};

void parse_all(std::string_view input) {
  PgoutputParser parser({1000}, int64_t{1} << 32);
  StrictListener listener;
  // Chance alone would seldom get as far as a row.
  parser.parse(pgoutput::begin(2000, 1), listener);
  parser.parse(pgoutput::relation(0), listener);
  while (!input.empty()) {
    const std::string_view text = input.substr(1, static_cast<uint8_t>(input.front()));
    input.remove_prefix(1 + text.size());
    const std::vector<char> message(text.begin(), text.end());  // with bounds of its own
    const LogPosition before = parser.position();
    parser.parse({message.data(), message.size()}, listener);
    check(parser.position() >= before);
  }
}

}  // namespace
}  // namespace synchpoint::capture

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    synchpoint::capture::parse_all({reinterpret_cast<const char*>(data), size});
  } catch (const synchpoint::Failure&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
