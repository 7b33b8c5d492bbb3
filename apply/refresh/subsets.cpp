#include "apply/refresh/subsets.hpp"

#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kMostBounds = 200;

using Speller = std::function<std::optional<std::string>(const std::string&)>;

std::optional<std::string> within(const std::string& column, const ColumnBounds& bounds,
                                  const Speller& spell_value) {
  Strings terms;
  const auto add = [&](const char* sign, const std::string& value) {
    const auto literal = spell_value(value);
    if (literal) terms.push_back(fmt::format("{} {} {}", column, sign, *literal));
    return literal.has_value();
  };
  Strings listed;
  for (const std::string& value : bounds.listed) {
    const auto literal = spell_value(value);
    if (!literal) return std::nullopt;
    listed.push_back(*literal);
  }
  if (bounds.is_list()) terms.push_back(fmt::format("{} IN ({})", column, join(listed, ", ")));
  if (!bounds.from.empty() && !add(">=", bounds.from)) return std::nullopt;
  if (!bounds.to.empty() && !add(bounds.includes_to ? "<=" : "<", bounds.to)) return std::nullopt;
  return fmt::format("({}{})", join(terms, " AND "),
                     bounds.includes_null ? " OR " + column + " IS NULL" : "");
}

std::optional<size_t> find_plain(const BoundMember& bound, int column_id) {
  for (size_t index = 0; index < bound.mapping.size(); ++index) {
    if (bound.mapping[index].is_plain() && bound.mapping[index].column_id == column_id)
      return index;
  }
  return std::nullopt;
}

// The same rows at both ends. Empty unless the target compares the column's values as the source
// does.
std::optional<Subset> plain_subset_within(Source& source, Target& target, const BoundMember& bound,
                                          const ColumnBounds& bounds, TextMatch match) {
  const auto index = find_plain(bound, bounds.column_id);
  if (!index) return std::nullopt;
  const MappedColumn* mapped = &bound.mapping[*index];
  const WrittenColumn& written = bound.columns[*index];
  const TypeKind kind = mapped->type.kind;
  const bool is_time =
      kind == TypeKind::Date || kind == TypeKind::DateTime || kind == TypeKind::Instant;
  const bool is_exact =
      kind == TypeKind::Boolean || kind == TypeKind::Uuid ||
      (kind == TypeKind::Text && (match == TextMatch::ByCollation ||
                                  (!mapped->type.blank_padded && written.column.compares_exactly)));
  if (!is_time && kind != TypeKind::Integer && (!is_exact || !bounds.is_list()))
    return std::nullopt;
  // A date that is mapped to -infinity has left its place in the order.
  if (is_time && mapped->type.origin == Engine::Mariadb && bound.definition.coerces_values)
    return std::nullopt;
  const TypeKind stored = written.column.type.kind;
  const bool is_text = is_time && !target.types.has_typed_columns();
  if (!is_exact && !is_text && stored != kind &&
      (kind != TypeKind::Instant || stored != TypeKind::DateTime))
    return std::nullopt;

  const std::string column = quote(written.column.name);
  const auto at_source =
      within(quote(mapped->source_name.value()), bounds, [&](const std::string& value) {
        // Our sessions are in UTC, and not every engine reads an offset.
        const bool has_offset = kind == TypeKind::Instant && value.ends_with("+00");
        const std::string plain = value.substr(0, value.size() - (has_offset ? 3 : 0));
        return source.engine->typed(source.connection->dialect().literal(plain), mapped->type);
      });
  auto at_target = within(column, bounds, [&](const std::string& value) {
    return literal_for(target.queries, written, value);
  });
  if (!at_source || !at_target) return std::nullopt;
  // As text, only the years from 1 to 9999 are in order.
  if (is_text && !bounds.is_list()) {
    const auto is_ordinary = [](const std::string& time) {
      return time.find('-') == 4 && !time.ends_with("BC");
    };
    if ((!bounds.from.empty() && !is_ordinary(bounds.from)) ||
        (!bounds.to.empty() && !is_ordinary(bounds.to)))
      return std::nullopt;
    const std::string is_early = fmt::format("({0} LIKE '%BC' OR {0} = '-infinity')", column);
    const std::string is_late = fmt::format("{} NOT LIKE '____-%'", column);
    if (!mapped->type.system().is_common) return Subset{*at_source, *at_target};
    if (bounds.from.empty() || bounds.to.empty()) {
      at_target = fmt::format("CASE WHEN {} THEN {} WHEN {} THEN {} ELSE {} END", is_early,
                              bounds.from.empty(), is_late, bounds.to.empty(), *at_target);
    } else {
      at_target = fmt::format("{} AND NOT {} AND NOT {}", *at_target, is_early, is_late);
    }
  }
  return Subset{*at_source, *at_target};
}

std::optional<Subset> subset_within(Source& source, Target& target, const BoundMember& bound,
                                    const ColumnBounds& bounds, TextMatch match) {
  std::optional<Subset> subset = plain_subset_within(source, target, bound, bounds, match);
  if (!subset) return subset;
  const size_t index = find_plain(bound, bounds.column_id).value();
  const auto& foreign = bound.columns[index].rule.foreign;
  const bool takes_unreal_dates = !foreign || !foreign->real_dates;
  const auto widened = [&](const std::string& condition, const std::string& column) {
    if (bounds.is_negated) return fmt::format("(NOT ({}) OR {} IS NULL)", condition, column);
    if (!bounds.includes_unreal_dates || !takes_unreal_dates) return condition;
    return fmt::format(
        "({0} OR {1} LIKE '0000%' OR {1} LIKE '%-00%' OR substr({1}, 6, 5) IN ('02-29', '02-30', "
        "'02-31', '04-31', '06-31', '09-31', '11-31'))",
        condition, column);
  };
  return Subset{widened(subset->source_where, quote(bound.mapping[index].source_name.value())),
                widened(subset->target_where, quote(bound.columns[index].column.name))};
}

Subset joined(const std::vector<Subset>& subsets, std::string_view word) {
  return {"(" + join(subsets, word, &Subset::source_where) + ")",
          "(" + join(subsets, word, &Subset::target_where) + ")"};
}

}  // namespace

std::optional<Subset> subset_of(Source& source, Target& target, const BoundMember& bound,
                                const std::vector<RowScope>& scopes, TextMatch match) {
  std::vector<Subset> parts;
  for (const RowScope& scope : scopes) {
    std::vector<Subset> levels;
    for (const ColumnBounds& bounds : scope) {
      // Fewer bounds take more rows, but no fewer.
      if (levels.size() == kMostBounds) break;
      if (auto level = subset_within(source, target, bound, bounds, match))
        levels.push_back(std::move(*level));
    }
    if (levels.empty()) return std::nullopt;
    parts.push_back(joined(levels, " AND "));
  }
  return joined(parts, " OR ");
}

}  // namespace synchpoint::apply
