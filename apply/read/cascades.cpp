#include "apply/read/cascades.hpp"

#include "apply/model/facts.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kCascadeMemory = size_t{16} << 20;

}  // namespace

Cascade::Cascade(Row row) {
  Fields fields(row);
  position = fields.position();
  intent = fields.integer();
  spare_intents = fields.integer();
  parent = fields.table_name();
  before = values_from_json(fields.text());
  if (const auto json = fields.optional(&Fields::text)) after = values_from_json(*json);
  for (const Fact& fact : all_facts()) {
    if (fact.home != Fact::Home::Change) facts[fact.name] = fields.optional(&Fields::text);
  }
}

BlockCascades::BlockCascades(Source& source, std::vector<CascadeTaker> takers)
    : takers_(std::move(takers)), space_(kCascadeMemory), rows_(space_) {
  Position after{INT64_MAX};
  Position through;
  for (const CascadeTaker& taker : takers_) {
    after = std::min(after, taker.after);
    through = std::max(through, taker.through);
  }
  Select select{
      {"c.ibmsnap_commitseq", "ibmsnap_intentseq", "spare_intents", "parent_owner", "parent_table",
       "old_values", "new_values"},
      ControlTables(source.store()).expand("{cascades} AS c JOIN {uow} AS uow") +
          fmt::format(
              " ON uow.ibmsnap_commitseq = c.ibmsnap_commitseq WHERE c.ibmsnap_commitseq > {} AND "
              "c.ibmsnap_commitseq <= {} ORDER BY c.ibmsnap_commitseq, ibmsnap_intentseq",
              after.value, through.value)};
  for (const Fact& fact : all_facts()) {
    if (fact.home != Fact::Home::Change)
      select.columns.push_back(source.engine->as_text(fact.name, fact.type));
  }
  const auto stream = source.store().stream(select);
  for (RowBatch batch; stream->next(batch); throw_if_stop_overdue())
    rows_.add(std::exchange(batch, RowBatch()));
  rows_.close();
}

CascadeTaker cascade_taker(Source& source, const Registration& registration,
                           std::shared_ptr<const BoundMember> member, Position after,
                           Position through) {
  std::vector<TextEquality> equalities = map_to(
      member->mapping,
      [&source](const MappedColumn& mapped) { return source.engine->equality_of(mapped.type); });
  return {.member = std::move(member),
          .after = after,
          .through = through,
          .keys = source.engine->cascading_keys(registration),
          .equalities = std::move(equalities),
          .newest = registration.cascade_synchpoint.value()};
}

}  // namespace synchpoint::apply
