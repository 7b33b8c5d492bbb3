#include "apply/cycle/twin_partitions.hpp"

#include "apply/refresh/stage.hpp"
#include "apply/schema/twin.hpp"
#include "apply/subscribe/rules.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

// Its rows come again, as those of its parent.
void give_up_member(Source& source, LockedSet& set, const TableName& table) {
  Target& target = set.target;
  const MemberId id = find_by(set.members, &Member::target, table)->id();
  Stage(target, set.name(), id).drop();
  SetTransaction transaction(set);
  target.connection->execute("DROP TABLE " + quote(table) + " CASCADE");
  target.control.remove_member(set.name(), id);
  exclude_from_rules(target, set.name(), table);
  transaction.commit();
  std::erase_if(set.members, [&id](const Member& member) { return member.id() == id; });
  Transaction at_source(source.store());
  source.control->enrol(set.reader(), set.members);
  at_source.commit();
  log::info("set {}: {} has become a partition, and is fed with its parent", set.name(),
            to_string(table));
}

}  // namespace

bool provide_twin_partitions(Source& source, LockedSet& set) {
  if (!set.row.whole_schema || !source.engine->has_partition_tables() || !has_twin(source, set, {}))
    return false;
  SchemaReport report(Occasion::Following, [&set](const std::string& line) {
    log::info("set {}: {}", set.name(), line);
  });
  const std::vector<TableName> attached = Twin(source, set, {}, report).provide_partitions();
  for (const TableName& table : attached) give_up_member(source, set, table);
  return !attached.empty();
}

}  // namespace synchpoint::apply
