#include "apply/compare/column_counts.hpp"

#include <algorithm>
#include <span>

#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "apply/read/source_queries.hpp"
#include "common/base/text.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kColumnsInOneQuery = 800;  // each takes two of PostgreSQL's 1664

bool is_counted(const MappedColumn& mapped) {
  return mapped.comparable && !mapped.before_image && fact_of(mapped) == nullptr;
}

std::string counts_sql(const Dialect& dialect, const std::string& value, TypeKind kind) {
  const auto bytes =
      is_string(kind) ? dialect.byte_length(value, kind == TypeKind::Text) : std::nullopt;
  return dialect.count_values(value) + (bytes ? ", sum(" + *bytes + ")" : ", 0");
}

// The bytes of a string as it was read. One of another storage class has none.
int64_t bytes_of(std::string_view text, TypeKind kind) {
  const bool is_text = kind == TypeKind::Text;
  if (const auto tagged = TaggedValue::of(text)) {
    const auto expected = is_text ? TaggedValue::Class::Text : TaggedValue::Class::Blob;
    return tagged->storage == expected ? std::ssize(tagged->payload) / 2 : 0;
  }
  if (is_text) return std::ssize(text);
  return text.starts_with("\\x") ? std::ssize(text) / 2 - 1 : 0;
}

}  // namespace

ColumnCounts ColumnCounts::of_source(Source& source, const BoundMember& member,
                                     const Select& rows) {
  ColumnCounts counts(*source.connection, "source", rows.from);
  for (size_t index = 0; index < member.mapping.size(); ++index) {
    const MappedColumn& mapped = member.mapping[index];
    if (!is_counted(mapped) || mapped.mask) continue;
    // A CCD's column may be of another type than the one that it is read as.
    const bool has_own_type = !member.reads_ccd && !mapped.first_colno;
    counts.columns_.push_back({index, mapped.target_name, value_in_row(*source.engine, mapped),
                               has_own_type ? mapped.type.kind : TypeKind::Other});
  }
  return counts;
}

ColumnCounts ColumnCounts::of_target(Target& target, const BoundMember& member) {
  const bool counts_bytes = target.connection->dialect().byte_length("NULL", true).has_value();
  ColumnCounts counts(*target.connection, "target",
                      rows_where(target.queries.own_rows(member.table), member.live_rows()));
  for (size_t index = 0; index < member.columns.size(); ++index) {
    if (!is_counted(member.mapping[index])) continue;
    const Column& column = member.columns[index].column;
    // SQLite's affinities do not tell a column of blobs from one that takes anything.
    const bool is_known =
        counts_bytes && (target.types.has_typed_columns() || column.type.kind != TypeKind::Binary ||
                         member.mapping[index].type.kind == TypeKind::Binary);
    // An engine may have one type for text and bytes.
    const bool is_binary = column.type.kind == TypeKind::Text &&
                           member.columns[index].rule.form == ValueRule::Form::Bytes;
    const TypeKind kind = is_binary ? TypeKind::Binary : column.type.kind;
    counts.columns_.push_back(
        {index, column.name, quote(column.name), is_known ? kind : TypeKind::Other});
  }
  return counts;
}

void ColumnCounts::tally(Row row) {
  for (Counted& column : columns_) {
    const Field value = row[column.index];
    if (!value) continue;
    ++column.read.values;
    if (is_string(column.kind)) column.read.bytes += bytes_of(*value, column.kind);
  }
}

Strings ColumnCounts::miscounts() const {
  const Dialect& dialect = connection_.dialect();
  Strings miscounts;
  for (std::span<const Counted> left = columns_; !left.empty();) {
    const auto asked = left.first(std::min(left.size(), kColumnsInOneQuery));
    left = left.subspan(asked.size());
    const RowBatch counts = connection_.query(fmt::format(
        "SELECT {} FROM {}",
        join(asked, ", ", [&](auto& each) { return counts_sql(dialect, each.sql, each.kind); }),
        from_));
    Fields fields(counts[0]);
    for (const Counted& column : asked) {
      const Count held{fields.integer(), fields.integer()};
      if (held == column.read) continue;
      const auto spell_count = [&column](Count count) {
        return count_of(count.values, "value") +
               (is_string(column.kind) ? " of " + count_of(count.bytes, "byte") : "");
      };
      miscounts.push_back(fmt::format("the {} counts {} in {}, but was read as having {}", side_,
                                      spell_count(held), spell(column.name),
                                      spell_count(column.read)));
    }
  }
  return miscounts;
}

}  // namespace synchpoint::apply
