#include "apply/refresh/partition_reload.hpp"

#include "apply/refresh/job.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

using Speller = std::function<std::optional<std::string>(const std::string&)>;

std::optional<std::string> within(const std::string& column, const ColumnBounds& bounds,
                                  const Speller& spell_value) {
  Strings terms;
  const auto add = [&](const char* sign, const std::string& value) {
    const auto literal = spell_value(value);
    if (literal) terms.push_back(fmt::format("{} {} {}", column, sign, *literal));
    return literal.has_value();
  };
  for (const std::string& value : bounds.listed) {
    if (!add("=", value)) return std::nullopt;
  }
  if (!bounds.from.empty() && !add(">=", bounds.from)) return std::nullopt;
  if (!bounds.to.empty() && !add(bounds.includes_to ? "<=" : "<", bounds.to)) return std::nullopt;
  return fmt::format("({}{})", join(terms, bounds.is_list() ? " OR " : " AND "),
                     bounds.includes_null ? " OR " + column + " IS NULL" : "");
}

// The same rows at both ends. Empty unless the target compares the column's values as the source
// does.
std::optional<Subset> subset_within(Source& source, Target& target, const BoundMember& bound,
                                    const ColumnBounds& bounds) {
  constexpr size_t kLongestList = 200;
  const MappedColumn* mapped = find_by(
      bound.mapping,
      [&bounds](const MappedColumn& each) {
        return each.is_plain() && each.column_id == bounds.column_id;
      },
      true);
  if (mapped == nullptr || bounds.listed.size() > kLongestList) return std::nullopt;
  const WrittenColumn& written = bound.columns[mapped - bound.mapping.data()];
  const TypeKind kind = mapped->type.kind;
  const bool is_time =
      kind == TypeKind::Date || kind == TypeKind::DateTime || kind == TypeKind::Instant;
  const bool is_exact =
      kind == TypeKind::Boolean || kind == TypeKind::Uuid ||
      (kind == TypeKind::Text && !mapped->type.blank_padded && written.column.compares_exactly);
  if (!is_time && kind != TypeKind::Integer && (!is_exact || !bounds.is_list()))
    return std::nullopt;
  const TypeKind stored = written.column.type.kind;
  const bool is_text = is_time && !target.types.has_typed_columns();
  if (!is_exact && !is_text && stored != kind &&
      (kind != TypeKind::Instant || stored != TypeKind::DateTime))
    return std::nullopt;

  const std::string column = quote(written.column.name);
  const auto at_source =
      within(quote(mapped->source_name.value()), bounds, [&](const std::string& value) {
        return source.engine->typed(source.connection->dialect().literal(value), mapped->type);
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

Subset joined(const std::vector<Subset>& subsets, std::string_view word) {
  return {"(" + join(subsets, word, &Subset::source_where) + ")",
          "(" + join(subsets, word, &Subset::target_where) + ")"};
}

}  // namespace

std::optional<Subset> partitions_to_reload(Source& source, const LockedSet& set, SourceState& state,
                                           const Member& member) {
  const bool is_in_step = member.state == MemberState::Loaded && !member.missed_cascade &&
                          !member.pending_change && member.load_synchpoint <= set.row.synchpoint;
  if (!is_in_step || !member.refresh_replaces_rows() ||
      member.kind->writer() != TargetKind::Writer::Copy)
    return std::nullopt;
  Registration* registration = state.registration_of(member);
  const auto reason = registration == nullptr
                          ? std::nullopt
                          : state.reason_to_refresh(set.row, member, *registration);
  if (!reason || !reason->is_after_copy || registration->state != RegistrationState::Active ||
      registration->disable_refresh)
    return std::nullopt;
  const std::vector<RowScope> scopes =
      registration->reload_scopes.after(member.load_synchpoint.value());
  if (scopes.empty() || !set.target.connection->table_exists(member.target) ||
      ForeignKeys(set.target.session.enforced_foreign_keys()).tie(member.target))
    return std::nullopt;

  // It will take every change from here on, so its last copy must have seen none of those.
  const Position from = set.row.synchpoint.value();
  if (member.load_snapshot &&
      (!state.tracer.position ||
       source.last_seen_by(*member.load_snapshot, from, *state.tracer.position) > from))
    return std::nullopt;
  source.read_columns_of(*registration);
  const BoundMember bound = bind_live_columns(source, set, member, *registration);
  std::vector<Subset> partitions;
  for (const RowScope& scope : scopes) {
    std::vector<Subset> levels;
    for (const ColumnBounds& bounds : scope) {
      if (auto level = subset_within(source, set.target, bound, bounds))
        levels.push_back(std::move(*level));
    }
    if (levels.empty()) return std::nullopt;
    partitions.push_back(joined(levels, " AND "));
  }
  return joined(partitions, " OR ");
}

std::optional<std::string> replaced_rows(const Member& member) {
  return member.stage_scope ? within_share(member, *member.stage_scope) : member.target_filter;
}

}  // namespace synchpoint::apply
