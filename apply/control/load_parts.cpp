#include "apply/control/load_parts.hpp"

#include "apply/control/target_control.hpp"

namespace synchpoint::apply {

LoadParts::LoadParts(Connection& target, const std::string& set_name, const MemberId& member)
    : tables_(target), key_(member_key(set_name, member)) {}

std::optional<PartedLoad> LoadParts::read() const {
  std::optional<PartedLoad> load;
  for (const Row row : tables_.select(
           "load_parts",
           "part_condition, rows_copied, load_signature, witness, first_snapshot, first_synchpoint",
           key_, "ORDER BY part_number")) {
    Fields fields(row);
    PartedLoad::Part part{fields.text(), fields.optional(&Fields::integer)};
    if (!load) load = PartedLoad{fields.text(), fields.text(), fields.text(), fields.position()};
    load->parts.push_back(std::move(part));
  }
  return load;
}

void LoadParts::insert(const PartedLoad& load) const {
  for (size_t part = 0; part < load.parts.size(); ++part) {
    ControlTables::Assignments values = key_;
    values.insert(values.end(), {{"part_number", part},
                                 {"part_condition", load.parts[part].condition},
                                 {"load_signature", load.signature},
                                 {"witness", load.witness},
                                 {"first_snapshot", load.first_snapshot},
                                 {"first_synchpoint", load.first_synchpoint}});
    tables_.insert("load_parts", values);
  }
}

void LoadParts::finish(size_t part, int64_t rows) const {
  ControlTables::Assignments key = key_;
  key.push_back({"part_number", part});
  tables_.update("load_parts", {{"rows_copied", rows}}, key);
}

void LoadParts::renew_witness(const std::string& witness) const {
  tables_.update("load_parts", {{"witness", witness}}, key_);
}

void LoadParts::remove() const { tables_.remove("load_parts", key_); }

}  // namespace synchpoint::apply
