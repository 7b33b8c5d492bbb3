#include "apply/schema/numbering.hpp"

#include "apply/engines/registry.hpp"
#include "apply/schema/planner.hpp"
#include "apply/schema/steps.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {

void restart_numbering(Source& source, LockedSet& set, const Member& member) {
  Connection& target = *set.target.connection;
  if (!member.is_plain_copy() || source.is_feed() || !set.target.types.can(Ability::DefineTables) ||
      set.target.versions != nullptr)
    return;
  const auto held = schema_reader(target)->read(member.target);
  if (!held || !any_of(held->columns, &ColumnSchema::numbering)) return;
  const auto copy = read_copy(*schema_reader(*source.connection), set.target, set.name(), member);
  for (const ColumnSchema& original : copy ? copy->source.columns : std::vector<ColumnSchema>()) {
    const auto name = copy->target_name(original.name);
    // With a loss it is shared, or could not be read.
    if (!name || !original.numbering || !original.numbering->loss.empty()) continue;
    ColumnSchema wanted = copy->target.schema_of(*name);
    if (!wanted.numbering || !wanted.numbering->loss.empty() || wanted.numbering->step < 0 ||
        wanted.numbering->next <= original.numbering->next)
      continue;
    wanted.numbering->next = original.numbering->next;
    if (const auto error = try_ddl(set.target, [&] {
          for (const std::string& statement : schema_writer(target)->restart(copy->target, wanted))
            target.execute(statement);
        }))
      log::warning("set {}: the numbers of {} do not begin again: {}", set.name(),
                   to_string(member.target), error->what());
  }
}

}  // namespace synchpoint::apply
