#include "apply/compare/census.hpp"

#include <algorithm>
#include <span>

#include "apply/engine/common_types.hpp"
#include "apply/member/facts.hpp"
#include "apply/member/source_queries.hpp"
#include "common/db/tagged_value.hpp"
#include "common/text.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kColumnsInOneQuery = 800;  // each takes two of PostgreSQL's 1664

bool is_counted(const MappedColumn& mapped) {
  return mapped.comparable && !mapped.before_image && fact_of(mapped) == nullptr;
}

// The bytes of a string, and for text those of its UTF-8. This is kept apart from the engines' own
// ways of reading, on purpose.
std::string bytes_sql(Engine engine, const std::string& value, TypeKind kind) {
  const bool is_text = kind == TypeKind::Text;
  switch (engine) {
    case Engine::Postgresql:  // concat() keeps a char(n)'s blanks, which a cast drops
      return fmt::format("octet_length({})",
                         is_text ? fmt::format("convert_to(concat({}), 'UTF8')", value) : value);
    case Engine::Mariadb:
      return fmt::format("OCTET_LENGTH({})",
                         is_text ? fmt::format("CONVERT({} USING utf8mb4)", value) : value);
    case Engine::Sqlite:
      return fmt::format("CASE typeof({0}) WHEN '{1}' THEN length(CAST({0} AS BLOB)) END", value,
                         is_text ? "text" : "blob");
    case Engine::Standard: break;
  }
  return "0";
}

std::string counts_sql(Engine engine, const std::string& value, TypeKind kind) {
  // Not every database counts a long value, and to PostgreSQL a row of NULLs IS NULL.
  const std::string values = engine == Engine::Standard
                                 ? fmt::format("sum(CASE WHEN {} IS NULL THEN 0 ELSE 1 END)", value)
                                 : fmt::format("count({})", value);
  return values +
         (is_string(kind) ? fmt::format(", sum({})", bytes_sql(engine, value, kind)) : ", 0");
}

// The same for a value as it was read. One of another storage class has none.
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

Census Census::of_source(Source& source, const BoundMember& member, const Select& rows) {
  Census census(*source.connection, "source", rows.from);
  for (size_t index = 0; index < member.mapping.size(); ++index) {
    const MappedColumn& mapped = member.mapping[index];
    if (!is_counted(mapped)) continue;
    // A CCD's column may be of another type than the one that it is read as.
    const bool has_own_type = !member.reads_ccd && !mapped.first_colno;
    census.columns_.push_back({index, mapped.target_name, value_in_row(*source.engine, mapped),
                               has_own_type ? mapped.type.kind : TypeKind::Other});
  }
  return census;
}

Census Census::of_target(Target& target, const BoundMember& member) {
  const Engine engine = target.connection->dialect().engine();
  Census census(*target.connection, "target",
                rows_where(target.engine->own_rows(member.table), member.live_rows()));
  for (size_t index = 0; index < member.columns.size(); ++index) {
    if (!is_counted(member.mapping[index])) continue;
    const Column& column = member.columns[index].column;
    // SQLite's affinities do not tell a column of blobs from one that takes anything.
    const bool is_known = engine != Engine::Standard &&
                          (engine != Engine::Sqlite || column.type.kind != TypeKind::Binary ||
                           member.mapping[index].type.kind == TypeKind::Binary);
    census.columns_.push_back(
        {index, column.name, quote(column.name), is_known ? column.type.kind : TypeKind::Other});
  }
  return census;
}

void Census::tally(Row row) {
  for (Counted& column : columns_) {
    const Field value = row[column.index];
    if (!value) continue;
    ++column.read.values;
    if (is_string(column.kind)) column.read.bytes += bytes_of(*value, column.kind);
  }
}

Strings Census::miscounts() const {
  const Engine engine = connection_.dialect().engine();
  Strings miscounts;
  for (std::span<const Counted> left = columns_; !left.empty();) {
    const auto asked = left.first(std::min(left.size(), kColumnsInOneQuery));
    left = left.subspan(asked.size());
    const RowBatch counts = connection_.query(fmt::format(
        "SELECT {} FROM {}",
        join(asked, ", ", [engine](auto& each) { return counts_sql(engine, each.sql, each.kind); }),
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
