#include "apply/read/unpacker.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/read/change.hpp"
#include "common/control/change_tables.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/pack_views.hpp"
#include "common/db/pack.hpp"

namespace synchpoint::apply {
namespace {

// Of all the batches that are being filled.
constexpr size_t kMostWaitingBytes = size_t{16} << 20;

// Null unless the mapped column has just what one CD column holds.
const RegisteredColumn* stored_as_is(const Registration& registration, const MappedColumn& mapped,
                                     Position after) {
  if (!mapped.is_plain() || mapped.before_image) return nullptr;
  const auto versions = source_versions(registration, mapped);
  if (versions.size() != 1) return nullptr;
  const RegisteredColumn& column = *versions.front();
  // A value of the user's type is checked against that; see ChangeImage::value().
  const bool is_checked = !column.type.built_in && !column.type.base.starts_with("pg_catalog.");
  const bool has_initial_value = column.initial_value && column.initial_commitseq > after;
  return column.cd_field == 0 || is_checked || has_initial_value ? nullptr : &column;
}

// As UnchangedColumns::flags() gives them, from a list such as {2,5}.
std::string flags_of(std::string_view list, const std::vector<int>& ids) {
  const Strings listed = split(list.substr(1, list.size() - 2), ',');
  std::string flags;
  for (const int id : ids) flags += contains(listed, std::to_string(id)) ? 'U' : '-';
  return flags;
}

size_t width_of(const Unpacking& plan) {
  return Change::kHeaderWidth + plan.fields.size() + (plan.omissible_ids.empty() ? 0 : 1);
}

void add_change(const Unpacking& plan, const PackReader& line, RowBatch& batch) {
  batch.add_integer(line.position().value);
  batch.add(line.field(kIntentField));
  batch.add(line.field(kOperationField));
  for (const int field : plan.fields) batch.add(field < 0 ? Field() : line.field(field));
  if (plan.omissible_ids.empty()) return;
  const Field unchanged = line.field(kUnchangedField);
  batch.add(unchanged ? Field(flags_of(*unchanged, plan.omissible_ids)) : std::nullopt);
}

Select select_packs(const Connection& store, const std::vector<const Unpacking*>& plans) {
  std::string tables = std::to_string(kMixedPack);
  Position after{INT64_MAX};
  Position through;
  for (const Unpacking* plan : plans) {
    tables += fmt::format(", {}", plan->table);
    after = std::min(after, plan->after);
    through = std::max(through, plan->through);
  }
  return {
      .columns = {"textsend(CAST(first_commitseq AS text))", "textsend(mark)", "textsend(body)"},
      .from = fmt::format(
          "{} WHERE registration_id IN ({}) AND {} ORDER BY last_commitseq, last_intentseq",
          quote(store.control_table("packs")), tables,
          may_hold("first_commitseq", "last_commitseq", after, through)),
      .raw_bytes = true};
}

}  // namespace

bool can_read_packs(Connection& source) {
  return source.dialect().packs_changes() &&
         !ControlTables(source)
              .query(
                  "SELECT 1 WHERE has_table_privilege('{packs}', 'SELECT') AND NOT "
                  "row_security_active('{packs}')")
              .empty();
}

std::optional<Unpacking> plan_unpacking(const Registration& registration, const BoundMember& member,
                                        const ChangeRange& range) {
  const Member& definition = member.definition;
  if (registration.ccd || registration.view || range.uow_condition ||
      !definition.kind->is_plain() || definition.filter || definition.change_filter)
    return std::nullopt;
  Unpacking plan{registration.id, range.after, range.through};
  std::vector<int> old_fields;
  for (const MappedColumn& mapped : member.mapping) {
    const RegisteredColumn* column = stored_as_is(registration, mapped, range.after);
    if (column == nullptr) return std::nullopt;
    plan.fields.push_back(column->cd_field);
    if (old_fields.size() < member.identity_width())
      old_fields.push_back(column->before_column ? column->before_field : -1);
    if (member.may_lack_values)
      plan.omissible_ids.push_back(column->key_position == 0 ? column->id : 0);
  }
  plan.fields.insert(plan.fields.end(), old_fields.begin(), old_fields.end());
  return plan;
}

void unpack(Connection& source, const std::vector<const Unpacking*>& plans,
            const std::function<void(size_t, RowBatch)>& take) {
  std::multimap<int, size_t> by_table;
  std::vector<RowBatch> batches;
  for (const Unpacking* plan : plans) {
    by_table.emplace(plan->table, batches.size());
    batches.emplace_back(width_of(*plan));
  }
  const size_t batch_bytes = std::min(kBatchBytes, kMostWaitingBytes / plans.size());
  const auto hand_on = [&](size_t index) {
    take(index, std::exchange(batches[index], RowBatch(batches[index].width())));
  };
  const auto stream = source.stream(select_packs(source, plans));
  for (RowBatch packs; stream->next(packs); throw_if_stop_overdue()) {
    for (const Row pack : packs) {
      for (PackReader line(pack[2].value(), pack[1].value(), Fields(pack).position());
           line.next();) {
        for (auto [reader, end] = by_table.equal_range(line.table()); reader != end; ++reader) {
          const size_t index = reader->second;
          const Unpacking& plan = *plans[index];
          if (line.position() <= plan.after || line.position() > plan.through) continue;
          add_change(plan, line, batches[index]);
          if (batches[index].memory() >= batch_bytes) hand_on(index);
        }
      }
    }
  }
  for (size_t index = 0; index < plans.size(); ++index) hand_on(index);
}

}  // namespace synchpoint::apply
