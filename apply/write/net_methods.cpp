#include <future>

#include "apply/write/copy_methods.hpp"
#include "apply/write/extra_values.hpp"
#include "apply/write/net_effect.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Of one run of changes. Two are in memory at a time.
constexpr size_t kRunBytes = size_t{48} << 20;
// Inserts alone cancel nothing, so the target may as well begin while more are read.
constexpr size_t kInsertBytes = size_t{8} << 20;

int64_t count(const std::vector<Row>& rows) { return static_cast<int64_t>(rows.size()); }

// For a member whose updates often find no row. Another unique index, a trigger or a default could
// tell an insert that collides from an update.
bool can_upsert(const BoundMember& member) {
  const TableShape& table = member.table;
  return member.may_lack_rows && member.columns.size() > member.key_width &&
         table.unique_keys.size() == 1 && !table.unique_keys.front().deferrable &&
         table.triggers.empty() && member.extra_columns.empty();
}

// Values that only the target has must move with their row.
bool needs_replay(const BoundMember& member, const NetEffect& net) {
  return net.displaces_marks() || (net.moved_a_key() && !member.extra_columns.empty());
}

// As many changes as memory holds, and what they come to.
struct NettedRun {
  NettedRun(const BoundMember& member, const Spool& changes, size_t first_batch) : net(member) {
    SharedBatch batch = changes.batch(first_batch);
    for (size_t bytes = 0;
         batch && bytes + net.memory() < (net.only_inserts() ? kInsertBytes : kRunBytes);
         batch = changes.batch(first_batch + held.size())) {
      bytes += held.emplace_back(batch)->memory();
      for (const Row row : *batch) net.add(Change(row, member.columns.size()));
    }
    if (batch) next_batch = first_batch + held.size();
    rows = net.result();
    for (auto* each : {&rows.deleted, &rows.updated, &rows.inserted})
      sort_by_key(*each, member.key());
  }

  std::vector<SharedBatch> held;
  NetEffect net;
  NetEffect::Result rows;
  std::optional<size_t> next_batch;
};

std::optional<int64_t> write_run(TableWriter& writer, const NettedRun& run) {
  const BoundMember& member = writer.member();
  if (needs_replay(member, run.net)) return std::nullopt;
  if (run.net.truncated()) writer.erase_all();
  const NetEffect::Result& rows = run.rows;
  int64_t reworked = count(rows.deleted);
  reworked -=
      member.by_whole_row ? writer.erase_matching(rows.deleted) : writer.erase_keys(rows.deleted);
  reworked += writer.erase_keys(rows.fleeting);  // a target loaded by hand may have them
  if (can_upsert(member)) {
    writer.upsert(rows.updated, member.columns.size());
  } else if (writer.update(rows.updated) != count(rows.updated)) {
    return std::nullopt;
  }
  writer.insert(rows.inserted);
  return member.unexpected(reworked);
}

void for_each_net_effect(const BoundMember& member, const Spool& changes,
                         const std::function<void(const NetEffect&)>& visit) {
  for_each_part(member, changes, [&](const KeyPart& part) {
    NetEffect net(member, part.number, part.count);
    for (const RowBatch& batch : part.changes) {
      for (const Row row : batch) net.add(Change(row, member.columns.size()));
    }
    visit(net);
  });
}

int64_t take_out(TableWriter& writer, ExtraValues& extras, const NetEffect::Result& rows) {
  if (writer.member().key_width == 0)
    return count(rows.deleted) - writer.erase_matching(rows.deleted);
  // By whole row an update is a delete and an insert, which may fall in different parts.
  const bool by_whole_row = writer.member().by_whole_row;
  extras.keep(writer, by_whole_row ? rows.inserted : rows.updated);
  const int64_t unexpected = writer.erase_keys(rows.inserted) + writer.erase_keys(rows.fleeting);
  if (by_whole_row) extras.keep(writer, rows.deleted);
  const int64_t found = writer.erase_keys(rows.updated) + writer.erase_keys(rows.deleted);
  return by_whole_row ? 0 : count(rows.updated) + count(rows.deleted) - found + unexpected;
}

void put_aside(Spool& spool, size_t width, Rows rows) {
  RowBatch batch(width);
  for (const Row row : rows) {
    batch.add_row(row);
    if (batch.memory() >= kBatchBytes) spool.add(std::exchange(batch, RowBatch(width)));
  }
  spool.add(std::move(batch));
}

}  // namespace

std::optional<int64_t> apply_net_effect(TableWriter& writer, const Spool& changes) {
  const BoundMember& member = writer.member();
  int64_t reworked = 0;
  const auto read_run = [&](size_t first_batch) {
    return std::make_unique<NettedRun>(member, changes, first_batch);
  };
  for (auto run = read_run(0); run;) {
    // The next is worked out while the target takes this one.
    std::future<std::unique_ptr<NettedRun>> next;
    if (run->next_batch) next = std::async(std::launch::async, read_run, *run->next_batch);
    const auto more = write_run(writer, *run);
    if (!more) return std::nullopt;
    reworked += *more;
    run = next.valid() ? next.get() : nullptr;
  }
  return reworked;
}

int64_t apply_by_replacement(Target& target, TableWriter& writer, const Spool& changes) {
  const BoundMember& member = writer.member();
  ExtraValues extras(target, member);
  SpoolSpace space(kNetBytes / 4);
  Spool survivors(space);
  int64_t reworked = 0;
  bool is_first = true;
  for_each_net_effect(member, changes, [&](const NetEffect& net) {
    if (std::exchange(is_first, false) && net.truncated()) writer.erase_all();
    const NetEffect::Result rows = net.result();
    reworked += take_out(writer, extras, rows);
    put_aside(survivors, member.columns.size(), rows.updated);
    put_aside(survivors, member.columns.size(), rows.inserted);
  });
  survivors.close();
  for (size_t index = 0; const SharedBatch batch = survivors.batch(index); ++index) {
    writer.insert(map_to(*batch, std::identity()));
  }
  extras.restore();
  return member.unexpected(reworked);
}

bool write_survivors(TableWriter& writer, const Spool& changes) {
  bool is_written = true;
  for_each_net_effect(writer.member(), changes, [&](const NetEffect& net) {
    is_written = is_written && !net.truncated() && !needs_replay(writer.member(), net);
    if (!is_written) return;
    const NetEffect::Result rows = net.result();
    writer.insert(rows.inserted);
    is_written = writer.update(rows.updated) == count(rows.updated);
  });
  return is_written;
}

void erase_departed(TableWriter& writer, const Spool& changes) {
  for_each_net_effect(writer.member(), changes, [&writer](const NetEffect& net) {
    const NetEffect::Result rows = net.result();
    writer.member().by_whole_row ? writer.erase_matching(rows.deleted)
                                 : writer.erase_keys(rows.deleted);
  });
}

}  // namespace synchpoint::apply
