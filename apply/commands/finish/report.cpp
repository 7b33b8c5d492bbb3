#include "apply/commands/finish/report.hpp"

#include <cstdio>

namespace synchpoint::apply {

void FinishReport::added(const TableName& table, const Addition& addition) {
  ++added_;
  if (is_script_) return;
  std::string line = fmt::format("{}: added {}", to_string(table), to_string(addition));
  for (const auto& [column, type] : addition.retyped)
    line += fmt::format(", and made {} {} for it", spell(column), type.declaration);
  print(line);
}

void FinishReport::left_out(const std::string& what, const std::string& reason) {
  left_out_.push_back(fmt::format("{}: {}", what, reason));
}

void FinishReport::left_out(const TableName& table, const std::string& what,
                            const std::string& reason) {
  left_out(fmt::format("{}: {}", to_string(table), what), reason);
}

void FinishReport::refused(const TableName& table, const Addition& addition,
                           const std::string& reason) {
  refused_.push_back(fmt::format("{}: {}: {}", to_string(table), to_string(addition), reason));
}

ExitCode FinishReport::conclude() const {
  if (!left_out_.empty()) print("Not carried over:");
  for (const std::string& line : left_out_) print("  " + line);
  if (!refused_.empty()) print("Refused; run finish again once these are mended:");
  for (const std::string& line : refused_) print("  " + line);
  print(fmt::format("set {}: {} {}, {} not carried over, {} refused", set_name_, added_,
                    is_script_ ? "to add" : "added", left_out_.size(), refused_.size()));
  return refused_.empty() ? ExitCode::Done : ExitCode::Failed;
}

// A line break in a name or a value would end a script's comment.
void FinishReport::print(const std::string& line) const {
  std::string one_line = line;
  for (char& c : one_line) {
    if (static_cast<uint8_t>(c) < ' ') c = ' ';
  }
  fmt::print("{}{}\n", is_script_ ? "-- " : "", one_line);
  std::fflush(stdout);
}

}  // namespace synchpoint::apply
