#include "apply/store/load_parts.hpp"

#include "apply/store/target_control.hpp"
#include "common/control/row_mapper.hpp"

namespace synchpoint::apply {
namespace {

// Each row has one part, and repeats what is known of the whole load.
void part_columns(RowMapper& column, PartedLoad& load) {
  load.parts.resize(1);
  column("part_condition", load.parts[0].condition);
  column("rows_copied", load.parts[0].rows);
  column("load_signature", load.signature);
  column("witness", load.restore_check);
  column("first_snapshot", load.first_snapshot);
  column("first_synchpoint", load.first_synchpoint);
}

}  // namespace

LoadParts::LoadParts(Connection& target, const std::string& set_name, const MemberId& member)
    : tables_(target), key_(member_key(set_name, member)) {}

std::optional<PartedLoad> LoadParts::read() const {
  std::vector<PartedLoad> rows =
      read_records(tables_, "load_parts", part_columns, key_, "ORDER BY part_number");
  if (rows.empty()) return std::nullopt;
  rows.front().parts = map_to(rows, [](const PartedLoad& row) { return row.parts[0]; });
  return rows.front();
}

void LoadParts::insert(const PartedLoad& load) const {
  PartedLoad row = load;
  for (size_t part = 0; part < load.parts.size(); ++part) {
    row.parts = {load.parts[part]};
    tables_.insert("load_parts", key_ + ControlTables::Assignments{{"part_number", part}} +
                                     values_of(part_columns, row));
  }
}

void LoadParts::finish(size_t part, int64_t rows) const {
  ControlTables::Assignments key = key_;
  key.push_back({"part_number", part});
  tables_.update("load_parts", {{"rows_copied", rows}}, key);
}

void LoadParts::renew_restore_check(const std::string& restore_check) const {
  tables_.update("load_parts", {{"witness", restore_check}}, key_);
}

void LoadParts::remove() const { tables_.remove("load_parts", key_); }

}  // namespace synchpoint::apply
