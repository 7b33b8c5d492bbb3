#include "apply/skip/skipped_rows.hpp"

#include "apply/ccd/publication.hpp"
#include "apply/control/history_notes.hpp"
#include "apply/write/change.hpp"
#include "apply/write/row_json.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kRowsPrinted = 10;
constexpr size_t kBytesPrinted = 300;

Strings identity_names(const BoundMember& member) {
  const Strings names = member.column_names();
  return {names.begin(), names.begin() + static_cast<ptrdiff_t>(member.identity_width())};
}

std::optional<std::string> image_of(const BoundMember& member, const Change& change) {
  if (change.operation() == Operation::Truncate) return std::nullopt;
  const bool is_key_only =
      change.operation() == Operation::Delete && member.definition.form.is_copy();
  return row_to_json(is_key_only ? identity_names(member) : member.column_names(), change.values());
}

std::optional<std::string> old_key_of(const BoundMember& member, const Change& change) {
  if (change.operation() != Operation::Update || member.identity_width() == 0) return std::nullopt;
  return row_to_json(identity_names(member), change.old_identity());
}

int64_t record_member(SetInHand& hand, const MemberChanges& each, const std::string& reason) {
  const BoundMember& member = *each.member;
  const TableName& table = member.definition.target;
  const ControlTables control(*hand.target.connection);
  const Timestamp now = current_time();
  int64_t count = 0;
  for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
    throw_if_stop_requested();
    control.insert("skips", {{"skip_time", now},
                             {"set_name", hand.set.name},
                             {"commitseq", change.order().first},
                             {"intentseq", change.order().second},
                             {"target_owner", table.schema},
                             {"target_table", table.table},
                             {"operation", static_cast<char>(change.operation())},
                             {"row_image", image_of(member, change)},
                             {"old_key", old_key_of(member, change)},
                             {"reason", reason}});
    ++count;
  });
  return count;
}

}  // namespace

void record_rows(SetInHand& hand, const Block& block, const std::string& reason) {
  const Position position = block.next.synchpoint.value();
  int64_t total = 0;
  for (const MemberChanges& each : block.reader->changes()) {
    const int64_t count = record_member(hand, each, reason);
    total += count;
    const Member& member = each.member->definition;
    if (count == 0) continue;
    note_ccd_gap(*hand.target.connection, member, position);
    if (!member.recorded_synchpoint) continue;
    add_note(*hand.target.connection, hand.set.name, member.id(),
             {HistoryNote::Type::Gap, "a transaction was skipped; ibmsnap_skips has its rows",
              position.previous(), position});
  }
  block.reader->finish();
  hand.trail.message = fmt::format("skipped the transaction at position {}, with {}: {}",
                                   position.value, count_of(total, "change"), reason);
}

void print_rows(const Block& block) {
  for (const MemberChanges& each : block.reader->changes()) {
    const BoundMember& member = *each.member;
    const std::string table = to_string(member.definition.target);
    int64_t count = 0;
    for_each_change(each.changes, member.columns.size(), [&](const Change& change) {
      if (++count > kRowsPrinted) return;
      const std::string image = image_of(member, change).value_or("");
      fmt::print("  {} {} {}{}\n", static_cast<char>(change.operation()), on_one_line(table),
                 clip(image, kBytesPrinted), image.size() > kBytesPrinted ? "..." : "");
    });
    if (count > kRowsPrinted)
      fmt::print("  and {} more of {}\n", count - kRowsPrinted, on_one_line(table));
  }
}

}  // namespace synchpoint::apply
