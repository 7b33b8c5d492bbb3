#include "apply/refresh/difference_stage.hpp"

#include "apply/compare/comparison.hpp"
#include "apply/read/change.hpp"
#include "apply/refresh/log_tables.hpp"
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {
namespace {

// For keys that come from the target itself, and so need no judging. A comparison tags those that
// are bytes in the place of text.
BoundMember own_keys(const BoundMember& bound) {
  BoundMember keys = bound;
  keys.columns.resize(bound.key_width);
  for (auto& [column, rule] : keys.columns) {
    const bool in_hex = rule.form == ValueRule::Form::Bytes;
    rule = {.form = in_hex ? rule.form : ValueRule::Form::AsIs,
            .binding = rule.binding,
            .foreign = rule.stores_text_as_bytes() ? rule.foreign : std::nullopt};
  }
  return keys;
}

void fill_stages(Target& target, const Job& job, Comparison& comparison, ErrorDetail detail) {
  using Kind = Difference::Kind;
  const BoundMember keys = own_keys(job.bound);
  TableWriter row_writer(target, job.bound, detail);
  TableWriter key_writer(target, keys, detail);
  const TableName stage = job.stage.rows();
  const TableName gone = job.stage.gone();
  RowBuffer new_rows(job.bound.columns.size(), [&](Rows rows) { row_writer.insert(rows, stage); });
  RowBuffer old_keys(keys.columns.size(), [&](Rows rows) { key_writer.insert(rows, gone); });

  // require_same_subset() knows a stray by its being in both tables.
  const bool marks_strays = job.member->refresh_mode == RefreshMode::Standard;
  Transaction transaction(target.store());
  comparison.list([&](const Difference& difference) {
    if (difference.kind != Kind::Extra) new_rows.add(difference.source);
    if (difference.kind == Kind::Extra || (difference.kind == Kind::Strayed && marks_strays)) {
      old_keys.add(difference.target);
    }
  });
  new_rows.flush();
  old_keys.flush();
  transaction.commit();
}

bool read_both_sides(Target& target, const Member& member, Comparison& comparison) {
  try {
    Transaction snapshot(target.store(), Access::Snapshot);
    const bool found = comparison.read(member.refresh_mode == RefreshMode::Standard);
    snapshot.commit();
    return found;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw MemberError(
        member.target,
        fmt::format("cannot compare it with {}: {}", to_string(member.source), error.what()),
        Fault::Other, error.sqlstate());
  }
}

}  // namespace

void stage_differences(Source& source, LockedSet& set, Job& job, ErrorDetail detail) {
  Target& target = set.target;
  Member& member = *job.member;
  Comparison comparison(source, target, job.bound, job.select,
                        member.use_subset ? member.subset : std::nullopt);
  const bool found = read_both_sides(target, member, comparison);

  job.stage.create_rows(job.bound);
  job.stage.create_gone(job.bound);
  if (found) fill_stages(set.target, job, comparison, detail);
  for (const TableName& table : {job.stage.rows(), job.stage.gone()}) {
    if (found) target.ddl.provide_index(table, job.bound.key_names());
    target.ddl.analyze(table);
  }
  if (keeps_log(member.refresh_mode)) create_log_table(set, member, job.bound);
  job.route = Route::Differences;
}

bool discount_differences(Target& target, const Job& job, const Spool& changes) {
  bool has_marks = false;
  int64_t discounted = 0;
  for (const TableName& name : {job.stage.rows(), job.stage.gone()}) {
    const BoundMember stage = job.bound.moved_to(name);
    TableWriter writer(target, stage, ErrorDetail::Batch);
    RowBuffer keys(stage.key_width, [&](Rows rows) { discounted += writer.erase_keys(rows); });
    for_each_change(changes, stage.columns.size(), [&](const Change& change) {
      if (change.operation() == Operation::Truncate) return void(writer.erase_all());
      keys.add(change.values());
      has_marks =
          has_marks || (stage.may_lack_values && first_mark(change.values(), stage.columns.size()));
      if (change.operation() == Operation::Update &&
          !same_fields(change.values(), change.old_identity(), stage.key_width)) {
        keys.add(change.old_identity());
      }
    });
    keys.flush();
  }
  return has_marks && discounted > 0;
}

void require_same_subset(Target& target, const Job& job) {
  constexpr size_t kNamedKeys = 20;
  const BoundMember& bound = job.bound;
  const std::string disputed =
      fmt::format("{} AND (({}\n) IS NOT TRUE OR {})", job.stage.has_key_of(bound),
                  job.member->subset.value().target_where,
                  has_listed_key(bound.table, bound.key_names(), quote(job.stage.gone())));
  Strings named;
  int64_t count = 0;
  const auto keys = target.queries.read_rows(bound.table, bound.key(), bound.key_width, disputed);
  for (RowBatch batch; keys->next(batch); count += static_cast<int64_t>(batch.size())) {
    for (size_t row = 0; row < batch.size() && named.size() < kNamedKeys; ++row) {
      size_t column = 0;
      named.push_back(
          "(" + join(bound.key(), ", ", [&](auto&) { return show_value(batch[row][column++]); }) +
          ")");
    }
  }
  if (count == 0) return;
  throw MemberError(
      bound.table.name,
      fmt::format("--source-where and --target-where disagree about {} that both sides hold: ({}) "
                  "= {}{}. Widen both, or "
                  "use --mode differential, which gives those rows the source's values",
                  count_of(count, "key"), join(bound.key_names(), ", ", spell), join(named, ", "),
                  static_cast<size_t>(count) > named.size() ? ", ..." : ""));
}

}  // namespace synchpoint::apply
