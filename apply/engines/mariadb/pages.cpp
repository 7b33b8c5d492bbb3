#include "apply/engines/mariadb/pages.hpp"

#include <algorithm>
#include "apply/engines/mariadb/types.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kFetchBytes = int64_t{24} << 20;
constexpr int64_t kBytesPerField = 32;

// Whether a literal of its text compares as its index sorts.
bool can_seek(const WrittenColumn& written) {
  const Column& column = written.column;
  return !column.nullable && column.type.kind != TypeKind::Float &&
         column.type.kind != TypeKind::Other && column.type.base != "enum";
}

// Seeks by the key where it can, and otherwise counts off the rows that it has had.
class Pages final : public RowStream {
 public:
  Pages(Connection& target, const TableShape& table, WrittenColumns columns, size_t key_width,
        const std::optional<std::string>& condition)
      : target_(target),
        table_(quote(table.name)),
        columns_(columns),
        condition_(condition.value_or("TRUE")) {
    const WrittenColumns key = columns.first(key_width);
    const Strings names = map_to(key, [](auto& written) { return written.column.name; });
    for (const UniqueKey& index : table.unique_keys) {
      if (any_of(key, std::not_fn(can_seek)) ||
          !std::is_permutation(names.begin(), names.end(), index.columns.begin(),
                               index.columns.end()))
        continue;
      order_ = map_to(index.columns, [&](auto& name) -> size_t {
        return find_by(names, std::identity(), name) - names.data();
      });
    }
    target.execute("SET SESSION max_sort_length = 16384");  // keys are sorted by all their bytes
  }

  bool next(RowBatch& batch) override {
    RowBatch raw;
    while (!page_ || !page_->next(raw)) {
      if (page_ && rows_of_page_ < page_rows_) return false;
      open_page();
    }
    batch = RowBatch(columns_.size());
    for (const Row row : raw) add(row, batch);
    rows_of_page_ += static_cast<int64_t>(batch.size());
    rows_read_ += static_cast<int64_t>(batch.size());
    if (!order_.empty()) seek_past(batch[batch.size() - 1]);
    return true;
  }

 private:
  void add(Row row, RowBatch& batch) const {
    for (size_t index = 0; index < columns_.size(); ++index) {
      if (row[index] && columns_[index].column.type.kind == TypeKind::Binary) {
        append_hex(*row[index], batch.buffer().append("\\x"));
        batch.end_field();
      } else {
        batch.add(row[index]);
      }
    }
  }

  std::string name(size_t column) const { return quote(columns_[column].column.name); }

  std::string literal(size_t column, std::string_view text) const {
    switch (columns_[column].column.type.kind) {
      case TypeKind::Integer:
      case TypeKind::Decimal: return std::string(text);
      case TypeKind::Binary: return fmt::format("X'{}'", text.substr(2));
      default: return target_.dialect().literal(text);
    }
  }

  // Spelt out, since the server would not use the index for a comparison of rows.
  void seek_past(Row row) {
    seek_ = "FALSE";
    for (size_t place = order_.size(); place-- > 0;) {
      const size_t column = order_[place];
      seek_ = fmt::format("({0} > {1} OR ({0} = {1} AND {2}))", name(column),
                          literal(column, row[column].value_or("")), seek_);
    }
  }

  std::string page_of(int64_t rows) const {
    if (order_.empty()) {
      return fmt::format("{} USE INDEX () WHERE ({}\n) LIMIT {} OFFSET {}", table_, condition_,
                         rows, rows_read_);
    }
    return fmt::format("{} WHERE ({}\n) AND {} ORDER BY {} LIMIT {}", table_, condition_, seek_,
                       join(order_, ", ", [this](size_t column) { return name(column); }), rows);
  }

  int64_t bytes_of(int64_t rows) const {
    std::string size = std::to_string(kBytesPerField * columns_.size());
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (is_string(columns_[column].column.type.kind))
        size += fmt::format(" + IFNULL(LENGTH({}), 0)", name(column));
    }
    return Fields(target_.query(
                      fmt::format("SELECT SUM(size) FROM (SELECT {} AS size FROM {}) AS sizes",
                                  size, page_of(rows)))[0])
        .integer();
  }

  void open_page() {
    page_.reset();
    int64_t bytes = 0;
    for (page_rows_ = next_page_rows_;
         (bytes = bytes_of(page_rows_)) > kFetchBytes && page_rows_ > 1;) {
      page_rows_ = std::max<int64_t>(page_rows_ * kFetchBytes / bytes * 3 / 4, 1);
    }
    next_page_rows_ = page_rows_ * (bytes < kFetchBytes / 2 ? 2 : 1);
    rows_of_page_ = 0;
    page_ = target_.stream({map_to(columns_, as_string), page_of(page_rows_), true});
  }

  Connection& target_;
  std::string table_;
  WrittenColumns columns_;
  std::string condition_;
  std::vector<size_t> order_;  // the key's columns, as its index has them
  std::string seek_ = "TRUE";
  std::unique_ptr<RowStream> page_;
  int64_t page_rows_ = 0;
  int64_t next_page_rows_ = 4096;
  int64_t rows_of_page_ = 0;
  int64_t rows_read_ = 0;
};

}  // namespace

std::string as_string(const WrittenColumn& written) {
  const ColumnType& type = written.column.type;
  const std::string name = quote(written.column.name);
  if (is_string(type.kind)) return name;
  if (type.base == "bit") return bits_as_text(name, type.declaration);
  return fmt::format(fmt::runtime(type.base == "float" ? "CONCAT({} + 0e0)" : "CONCAT({})"), name);
}

std::unique_ptr<RowStream> read_in_pages(Connection& target, const TableShape& table,
                                         WrittenColumns columns, size_t key_width,
                                         const std::optional<std::string>& condition) {
  return std::make_unique<Pages>(target, table, columns, key_width, condition);
}

}  // namespace synchpoint::apply
