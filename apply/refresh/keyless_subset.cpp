#include "apply/refresh/keyless_subset.hpp"

#include "apply/compare/pending.hpp"
#include "apply/control/load_parts.hpp"
#include "apply/refresh/stages.hpp"
#include "apply/refresh/table_copy.hpp"
#include "apply/write/change.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {
namespace {

std::string signature_of(const Member& member) {
  const Subset& subset = member.subset.value();
  return fmt::format("{:x}", hash_bytes(quote(subset.source_where) + quote(subset.target_where)));
}

// With one more column, which says whether a row is in the subset.
BoundMember with_membership(BoundMember bound, const std::string& source_where) {
  bound.mapping.push_back({.expression = fmt::format("CASE WHEN ({}\n) THEN 'Y' END", source_where),
                           .type = {.kind = TypeKind::Text, .base = "CHAR"}});
  bound.columns.emplace_back();
  return bound;
}

// All that went is put back before any that came is taken out, since a row may have done both.
void take_back(TableWriter& writer, const Spool& changes) {
  const size_t width = writer.member().columns.size();
  for (const bool putting_back : {true, false}) {
    for (size_t index = 0; const SharedBatch batch = changes.batch(index); ++index) {
      std::vector<Row> rows;
      for (const Row row : *batch) {
        const Change change(row, width + 1);
        const bool is_update = change.operation() == Operation::Update;
        if (!is_update &&
            change.operation() != (putting_back ? Operation::Delete : Operation::Insert))
          continue;
        const Row image = is_update && putting_back ? change.old_identity() : change.values();
        if (image[width]) rows.push_back(image);
      }
      if (putting_back) {
        writer.insert(rows);
      } else {
        writer.erase_matching(rows);
      }
    }
  }
}

}  // namespace

void require_row_predicate(Source& source, const Member& member) {
  const auto table = source.engine->describe(member.source);
  if (!table) return;  // its snapshot will say so
  const ExpressionFacts facts = source.engine->examine_expression(
      source.engine->own_rows(*table), member.subset.value().source_where, std::nullopt);
  if (!facts.varies && !facts.reads_more) return;
  throw Failure(
      "{} has no key, so --source-where must depend on the row alone. Put constants in place of "
      "the clock or a subquery",
      to_string(member.source));
}

void stage_keyless_subset(SetInHand& hand, Job& job, const SourceSnapshot& snapshot,
                          ErrorDetail detail) {
  Target& target = hand.target;
  const std::string& condition = job.member->subset.value().source_where;
  const TableName stage = stage_table(target, hand.set.name, job.member->id());
  create_stage(target, stage, job.bound, job.bound.column_names());
  Transaction transaction(*target.connection);
  copy_table(hand, {&job, narrowed(job.select, condition), stage}, detail);
  LoadParts(*target.connection, hand.set.name, job.member->id())
      .insert({signature_of(*job.member), "", snapshot.id(), snapshot.position(), {{condition}}});
  transaction.commit();
}

void replace_keyless_subset(SetInHand& hand, const Job& job, std::optional<Position> tracer) {
  Target& target = hand.target;
  Member& member = *job.member;
  const auto copy = LoadParts(*target.connection, hand.set.name, member.id()).read();
  if (!copy || copy->signature != signature_of(member)) {
    throw Failure("the subset of {} was changed after it had been copied. Order its refresh again",
                  to_string(member.target));
  }
  ForeignKeys(target.engine->enforced_foreign_keys())
      .require_no_cascade(*target.engine, member.target, {});
  const int64_t deleted = target.connection->execute(
      "DELETE FROM " +
      rows_where(target.engine->own_rows(job.bound.table), member.subset.value().target_where));
  const int64_t inserted = target.connection->execute(move_from_stage(hand, job.bound));
  hand.trail.rows.deleted += deleted;
  hand.trail.rows.inserted += inserted;
  member.refresh_result = fmt::format("{} inserted, 0 updated, {} deleted", inserted, deleted);

  TableWriter writer(target, job.bound, ErrorDetail::Batch);
  writer.advance_sequences();
  if (!tracer) return;
  const PendingChanges seen(
      hand.source, *job.registration, with_membership(job.bound, copy->parts.front().condition),
      pending_range(hand.source, hand.set, member, *tracer, copy->first_snapshot));
  if (seen.spool() != nullptr) take_back(writer, *seen.spool());
}

}  // namespace synchpoint::apply
