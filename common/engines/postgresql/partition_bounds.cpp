#include "common/engines/postgresql/partition_bounds.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/values.hpp"

namespace synchpoint::capture {
namespace {

std::vector<Tokens> group_at(Tokens tokens, size_t open) {
  return split_at(tokens.subspan(open + 1, after_group(tokens, open) - open - 2), ",");
}

// Empty for MINVALUE, MAXVALUE and NULL.
std::optional<std::string> bound_value(const std::string& clause, Tokens value) {
  if (value.size() != 1) return text_of(clause, value);
  if (value[0].is("true") || value[0].is("false")) return value[0].text.substr(0, 1);
  return value[0].kind == Token::Kind::Literal ? std::optional(value[0].text) : std::nullopt;
}

}  // namespace

std::optional<ColumnBounds> parse_bounds(int column_id, const std::string& clause) {
  constexpr size_t kOpen = 3;  // after FOR VALUES and a word
  const std::vector<Token> tokens = tokenize(clause);
  if (tokens.size() <= kOpen) return std::nullopt;
  ColumnBounds bounds{column_id};
  if (tokens[kOpen - 1].is("in")) {
    for (const Tokens item : group_at(tokens, kOpen)) {
      const auto value = bound_value(clause, item);
      if (value) bounds.listed.push_back(*value);
      bounds.includes_null = bounds.includes_null || !value;
    }
    return bounds.is_list() ? std::optional(bounds) : std::nullopt;
  }
  if (!tokens[kOpen - 1].is("from")) return std::nullopt;
  const std::vector<Tokens> upper = group_at(tokens, after_group(tokens, kOpen) + 1);
  bounds.from = bound_value(clause, group_at(tokens, kOpen).front()).value_or("");
  bounds.to = bound_value(clause, upper.front()).value_or("");
  bounds.includes_to = upper.size() > 1;
  return bounds.from.empty() && bounds.to.empty() ? std::nullopt : std::optional(bounds);
}

std::map<int64_t, RowScope> read_partition_scopes(Connection& source, int64_t table) {
  std::map<int64_t, RowScope> scopes;
  for (const Row row : source.query(embedded_sql("postgresql/partition_bounds.sql"), {table})) {
    Fields fields(row);
    RowScope& scope = scopes[fields.integer()];
    const int column_id = fields.small_integer();
    if (auto bounds = parse_bounds(column_id, fields.text()))
      scope.emplace_back(std::move(*bounds)).is_negated = fields.flag();
  }
  return scopes;
}

}  // namespace synchpoint::capture
