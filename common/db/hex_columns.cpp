#include "common/db/hex_columns.hpp"

#include <utility>

#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint {

HexColumns::HexColumns(const Dialect& dialect, Strings columns) : selected_(std::move(columns)) {
  for (std::string& column : selected_) {
    const auto bytes = dialect.bytes_behind(column);
    are_bytes_.push_back(bytes.has_value());
    if (bytes) column = *bytes;
  }
}

void HexColumns::spell(RowBatch& rows) const {
  if (!contains(are_bytes_, true)) return;
  RowBatch spelt(rows.width());
  for (const Row row : rows) {
    for (size_t column = 0; column < rows.width(); ++column) {
      const Field field = row[column];
      if (field && are_bytes_[column]) {
        append_hex(*field, spelt.buffer().append("\\x"));
        spelt.end_field();
      } else {
        spelt.add(field);
      }
    }
  }
  rows = std::move(spelt);
}

}  // namespace synchpoint
