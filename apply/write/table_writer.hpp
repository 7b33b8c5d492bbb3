#pragma once

#include <functional>
#include <map>

#include "apply/mapping/bound_member.hpp"
#include "apply/model/member_error.hpp"
#include "apply/read/change_reader.hpp"
#include "apply/set/endpoints.hpp"
#include "apply/write/outgrown.hpp"
#include "common/base/progress.hpp"

namespace synchpoint::apply {

using Rows = std::span<const Row>;

// Writes source rows to one target table, in batches, within the caller's transaction. Each value
// is checked and converted on the way. Rows begin with the member's columns; where only a key is
// needed, with that. Errors that the table causes are MemberErrors.
class TableWriter {
 public:
  TableWriter(Target& target, const BoundMember& member, ErrorDetail detail);

  // This one also takes rows that have marks in the place of unchanged values.
  TableWriter(Target& target, const MemberChanges& changes, ErrorDetail detail)
      : TableWriter(target, *changes.member, detail) {
    rereader_ = changes.rereader.get();
  }

  const BoundMember& member() const { return member_; }

  void insert(Rows rows) { insert(rows, member_.table.name); }
  void insert(Rows rows, const TableName& into);
  // Inserts all that the source selects, in one statement where the engine can; `into` is the table
  // or its stage. It leaves the sequences to advance_sequences().
  // `before_writing` is called before each batch.
  int64_t load(Connection& source, Select select, const TableName& into, Progress& progress,
               const std::function<void()>& before_writing = {});
  int64_t load(RowStream& rows, const TableName& into, Progress& progress, bool packed = false,
               const std::function<void()>& before_writing = {});
  // Writes the first `width` values of each row, whether or not its key is there.
  void upsert(Rows rows, size_t width);
  // Gives every live row the stamps of `row`, which follow its key.
  void stamp_all(Row row);
  // Of a shared table: throws MemberError if one of the keys is that of a row outside the member's
  // predicate.
  void require_own_keys(Rows keys, std::string_view objection);

  // The first `width` values of the row, checked and converted. Valid until the next call.
  Row converted(Row row, size_t width);

  // If so, a write may be skipped although its row is there.
  bool is_subject_to_veto() const { return has_veto_; }

  // These return the number of rows that they found.
  int64_t count_keys(Rows keys);
  int64_t update(Rows rows) { return update(rows, all_.size()); }
  int64_t update(Rows rows, size_t width);
  int64_t move(Row old_key, Row values);
  int64_t erase_keys(Rows keys);
  int64_t erase_matching(Rows rows);
  int64_t erase_all();
  // Copies the rows with these keys, as far as they exist, to another table.
  void copy_aside(Rows keys, const std::string& into, const Strings& columns);

  // Advances the table's sequences past what was written.
  void finish();
  // The same past all that the table holds.
  void advance_sequences();

 private:
  using Layout = std::vector<size_t>;  // indexes of the member's columns
  using Statement = std::function<int64_t(const RowBatch&)>;

  // Leaves the whole rows in `rows`, which may then be in `storage`, and returns those with marks.
  std::vector<Row> take_partial(Rows& rows, std::vector<Row>& storage) const;
  Layout known_columns(Row row, size_t first) const;
  std::vector<WrittenColumn> written(const Layout& layout) const;
  int64_t update_columns(Rows rows, Layout columns);
  int64_t update_partial(Rows rows);
  void convert(Row row, std::span<const size_t> layout, RowBatch& batch);
  std::optional<Outgrown::Limit> outgrown_limit(size_t index, Field value, Field settled) const;
  bool has_outgrown_key(size_t index, Field value) const;
  bool has_outgrown_text(size_t index, Field value) const;
  Strings lax_columns(Row row, const Layout& layout) const;
  void note_numbers(Row row);
  // Whether convert() would neither change nor refuse any of them.
  bool passes_as_is(const RowBatch& rows) const;
  bool can_pass_packed(const Connection& source) const;
  int64_t send(Rows rows, const Layout& layout, const Statement& statement);
  int64_t send_batch(Rows rows, const Layout& layout, const RowBatch& batch,
                     const Statement& statement);
  BulkInsert bulk_insert(const TableName& into) const;
  std::string describe_row(Row row) const;
  std::string refusal(Row row, size_t column, const std::string& objection) const;
  [[noreturn]] void refuse(Row row, size_t column, const std::string& objection) const;
  template <typename Refusal>
  [[noreturn]] void pass_on(const DatabaseError& error, const std::string& place) const;

  Target& target_;
  const BoundMember& member_;
  ErrorDetail detail_;
  Rereader* rereader_ = nullptr;
  Layout all_;
  Layout key_;
  Layout may_be_lax_;
  std::vector<bool> checked_;  // for each column, whether its rule may object or convert
  std::vector<bool> has_had_text_ = std::vector<bool>(member_.columns.size());
  std::string settled_;
  std::map<size_t, RowBatch> converted_;  // by width
  std::pair<size_t, std::string_view> row_limit_;
  bool has_veto_;
  std::map<size_t, std::optional<ValueRule::Range>> numbers_;  // written to columns with a sequence
};

// Gathers rows, and hands them on a batch at a time.
class RowBuffer {
 public:
  RowBuffer(size_t width, std::function<void(Rows)> write)
      : batch_(width), write_(std::move(write)) {}

  void add(Row row) {
    batch_.add_row(row);
    if (batch_.memory() >= kBatchBytes) flush();
  }

  void flush() {
    write_(map_to(batch_, std::identity()));
    batch_.clear();
  }

 private:
  RowBatch batch_;
  std::function<void(Rows)> write_;
};

}  // namespace synchpoint::apply
