#include "apply/mapping/row_detail.hpp"

#include <algorithm>
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/view_basis.hpp"

namespace synchpoint::apply {
namespace {

bool needs_images(const Member& member, const Mapping& mapping, const Registration& registration) {
  const TargetKind& kind = *member.kind;
  if (kind.uploads() || member.before_images == BeforeImages::All) return true;
  const bool by_whole_row = !kind.appends() && !any_of(mapping, &MappedColumn::is_key);
  std::string read = member.filter.value_or("") + "\n" + member.change_filter.value_or("");
  for (const MappedColumn& mapped : mapping) {
    read += "\n" + mapped.expression;
    const bool finds_rows = (mapped.is_key || by_whole_row) && !kind.groups_rows();
    if (finds_rows && needs_before_images(mapped.expression, registration)) return true;
  }
  // Others send a delete for each update outside their filter, which does no harm.
  const bool must_judge_old_row = kind.needs_old_rows() || by_whole_row ||
                                  (member.key_origin == KeyOrigin::Assumed && !kind.appends());
  return (must_judge_old_row && filter_needs_images(member, registration)) ||
         any_of(reads_of(read, registration).before_images, [&](const RegisteredColumn* column) {
           return needs_before_images(quote(column->name), registration);
         });
}

// Whether anything is computed from a value that the log may leave out. A generated column that is
// copied as it is does not count, if a query of changes can read that again.
bool computes_from_large_values(SourceEngine& engine, const Member& member, const Mapping& mapping,
                                const Registration& registration) {
  const Registration& table = *base_tables(registration).front();
  std::string computed = member.filter.value_or("");
  for (const MappedColumn& mapped : mapping) {
    const RegisteredColumn* column =
        mapped.is_plain() ? source_column(registration, mapped) : nullptr;
    if (!mapped.is_plain() || registration.view) computed += "\n" + mapped.expression;
    if (column != nullptr && column->generation && !engine.has_changes_beside_tables())
      computed += "\n" + *column->generation;
  }
  auto inputs = stored_inputs(computed, registration);
  if (registration.view) inputs.merge(stored_inputs(registration.view->filter.value_or(""), table));
  std::erase_if(inputs, [](const RegisteredColumn* column) { return column->key_position > 0; });
  if (inputs.empty()) return false;
  const std::vector<int> omissible = engine.omissible_columns(table);
  return any_of(inputs, [&omissible](const RegisteredColumn* column) {
    return contains(omissible, column->id);
  });
}

bool has_own_changes(const Registration& registration) {
  return registration.is_captured() && !registration.ccd &&
         !(registration.view && registration.view->is_join());
}

}  // namespace

RowDetail needed_detail(SourceEngine& engine, const Member& member, const Mapping& mapping,
                        const Registration& registration) {
  if (!has_own_changes(registration)) return RowDetail::Key;
  const Mapping live = live_columns(mapping);
  if (needs_images(member, live, registration)) return RowDetail::BeforeImages;
  if (member.keeps_changes()) return RowDetail::DeletedRows;
  const bool needs_values = member.kind->labels_changes() ||
                            computes_from_large_values(engine, member, live, registration);
  return needs_values ? RowDetail::LargeValues : RowDetail::Key;
}

Registration with_before_images(Registration registration) {
  if (!has_own_changes(registration)) return registration;
  registration.row_detail = RowDetail::BeforeImages;
  for (RegisteredColumn& column : registration.columns) {
    if (column.cd_column && !column.before_column && !column.retired())
      column.before_column = std::string(kBeforePrefix) + *column.cd_column;
  }
  if (!registration.view) return registration;
  ViewBasis basis = *registration.view;
  basis.tables.front().registration = with_before_images(basis.only_table());
  registration.view = std::make_shared<const ViewBasis>(std::move(basis));
  return registration;
}

bool awaits_before_images(const Member& member, const Registration& registration) {
  return member.needs(RowDetail::BeforeImages) &&
         !base_tables(registration).front()->has_before_images();
}

std::optional<Position> last_unfit_change(const Member& member, const Registration& registration) {
  const Omissions& omissions = base_tables(registration).front()->omissions;
  if (member.needs(RowDetail::BeforeImages))
    return std::max({omissions.large_values, omissions.deleted_rows, omissions.before_images});
  return member.needs(RowDetail::LargeValues) ? omissions.large_values : std::nullopt;
}

std::optional<Position> last_bare_delete(const Member& member, const Registration& registration) {
  return member.needs(RowDetail::DeletedRows)
             ? base_tables(registration).front()->omissions.deleted_rows
             : std::nullopt;
}

}  // namespace synchpoint::apply
