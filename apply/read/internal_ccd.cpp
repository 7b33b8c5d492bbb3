#include "apply/read/internal_ccd.hpp"

#include <set>
#include "apply/model/facts.hpp"
#include "apply/read/change_queries.hpp"

namespace synchpoint::apply {
namespace {

using Columns = std::set<const RegisteredColumn*>;

// A generated column is computed from the others.
void add_columns(const std::string& expressions, const Registration& source, Columns& columns) {
  for (const RegisteredColumn* column : reads_of(expressions, source).columns) {
    if (columns.insert(column).second && column->generation)
      add_columns(*column->generation, source, columns);
  }
}

Columns old_values_needed(const Registration& source, const Member& member,
                          const Mapping& mapping) {
  const bool by_whole_row = member.kind->finds_whole_rows(mapping, source);
  Columns columns;
  for (const MappedColumn& mapped : mapping) {
    // A delete that was an update shows all that is known of the old row.
    const bool is_shown = member.filter && !member.kind->deletes_rows();
    if (by_whole_row || is_shown || mapped.before_image || member.kind->is_key(mapped))
      add_columns(mapped.expression, source, columns);
  }
  add_columns(member.filter.value_or(""), source, columns);
  for (const RegisteredColumn* column :
       reads_of(expressions_of(member, mapping), source).before_images)
    columns.insert(column);
  return columns;
}

bool suits(const CcdFacts& ccd, const Registration& source, const Member& member,
           const Mapping& mapping) {
  const Reads reads = reads_of(expressions_of(member, mapping), source);
  const bool lacks_fact =
      any_of(reads.facts, [&ccd](const Fact* fact) { return !has_fact(ccd, *fact); });
  const bool needs_each_change = member.kind->appends() || member.change_filter ||
                                 member.key_origin != KeyOrigin::Source ||
                                 !reads.before_images.empty();
  // The values of a column that is gone, or has another type now, are in the CD table alone.
  const bool needs_older_shape =
      member.keeps_changes() && any_of(source.columns, [&member](const RegisteredColumn& column) {
        return column.retired() && column.last_synchpoint > member.recorded_synchpoint;
      });
  return ccd.all_rows && ccd.synchpoint && !lacks_fact && !(ccd.condensed && needs_each_change) &&
         !needs_older_shape;
}

}  // namespace

std::optional<Registration> through_internal_ccd(const Registration& source,
                                                 const Registration& ccd, const Member& member,
                                                 const Mapping& mapping) {
  if (ccd.state != RegistrationState::Active || !suits(ccd.ccd.value(), source, member, mapping))
    return std::nullopt;
  Columns needed;
  add_columns(expressions_of(member, mapping), source, needed);
  const Columns needed_old = old_values_needed(source, member, mapping);
  Registration through = source;
  through.cd = ccd.source;
  through.ccd = ccd.ccd;
  through.cd_old_synchpoint = ccd.cd_old_synchpoint;
  through.columns.clear();
  for (const RegisteredColumn& column : source.columns) {
    if (column.retired()) continue;
    RegisteredColumn& stands_in = through.columns.emplace_back(column);
    if (column.generation) continue;
    const RegisteredColumn* held = ccd.live_column(column.id);
    if (held != nullptr && held->type.declaration != column.type.declaration) held = nullptr;
    stands_in.cd_column = held != nullptr ? held->cd_column : std::nullopt;
    stands_in.before_column =
        held != nullptr && column.before_column ? held->before_column : std::nullopt;
    if (needed.contains(&column) && held == nullptr) return std::nullopt;
    // Expressions know an old value by the name that it has in the CD table.
    const bool lacks_old = column.before_column && stands_in.before_column != column.before_column;
    const bool never_moves = ccd.ccd->condensed && column.key_position > 0;
    if (needed_old.contains(&column) && lacks_old && !never_moves) return std::nullopt;
  }
  const bool lacks_generated = any_of(through.columns, [&](const RegisteredColumn& column) {
    return column.generation &&
           any_of(reads_of(*column.generation, source).columns, [&](const RegisteredColumn* input) {
             return !through.live_column(input->id)->replicated();
           });
  });
  return lacks_generated ? std::nullopt : std::optional(through);
}

bool holds_changes(const Registration& through_ccd, Position after, Position through) {
  const CcdFacts& ccd = through_ccd.ccd.value();
  return through_ccd.cd_old_synchpoint && *through_ccd.cd_old_synchpoint <= after &&
         (ccd.condensed ? through == ccd.synchpoint : through <= ccd.synchpoint);
}

}  // namespace synchpoint::apply
