#include "apply/commands/definition/plan.hpp"

namespace synchpoint::apply {
namespace {

// The lines of `part` that `other` lacks, but for those that the step's own line has told.
std::string marked_lines(char mark, Part part, const Part& other) {
  for (const char* key : {"name", "table", "match", "when", "number"}) part.erase(key);
  const Strings others = other.lines();
  std::string text;
  for (const std::string& setting : part.lines()) {
    if (contains(others, setting)) continue;
    for (const std::string& line : split(setting, '\n'))
      text += fmt::format("  {} {}\n", mark, line);
  }
  return text;
}

std::string difference(const Part& before, const Part& after) {
  return marked_lines('-', before, after) + marked_lines('+', after, before);
}

std::string route(const Member& member) {
  return to_string(member.source) + " -> " + to_string(member.target);
}

std::string columns_left_behind(const MemberPlan& plan) {
  std::string text;
  for (const MappedColumn& old : plan.old_mapping.value_or(Mapping())) {
    if (!old.dropped &&
        find_by(plan.mapping, &MappedColumn::target_name, old.target_name) == nullptr)
      text += fmt::format("  the column {} stays in the table, and may keep its values\n",
                          spell(old.target_name));
  }
  return text;
}

std::string step_for(const MemberChange& change) {
  const MemberPlan& plan = change.plan;
  const Member& member = plan.member;
  const bool is_copied = member.kind->starts_full() && !member.is_loaded_by_user() &&
                         (plan.is_new() || plan.remapped());
  const char* table = plan.create_table ? "new table; " : plan.is_new() ? "existing table; " : "";
  const bool is_verified = member.kind->starts_full() && member.state == MemberState::HandLoaded;
  const char* rows = is_verified                           ? "to be verified"
                     : !is_copied                          ? "no refresh"
                     : member.state == MemberState::Parked ? "to be refreshed when it is resumed"
                                                           : "to be refreshed";
  return fmt::format("{} {}{} ({}{}{})\n{}", plan.is_new() ? "add" : "change", route(member),
                     change.rule ? ", by the " + *change.rule : "", table,
                     change.deletes_rows ? "rows are deleted; " : "", rows,
                     difference(change.before, change.after) + columns_left_behind(plan));
}

void add_steps(const std::vector<Part>& old, const std::vector<Part>& wanted, Strings& steps) {
  for (const Part& part : old) {
    if (find_by(wanted, title_of, title_of(part)) == nullptr)
      steps.push_back(fmt::format("remove the {}\n", title_of(part)));
  }
  for (const Part& part : wanted) {
    const Part* before = find_by(old, title_of, title_of(part));
    if (before != nullptr && before->signature() == part.signature()) continue;
    steps.push_back(fmt::format("{} the {}\n{}", before != nullptr ? "change" : "add",
                                title_of(part),
                                difference(before != nullptr ? *before : Part(part.kind()), part)));
  }
}

}  // namespace

std::string describe_plan(const DefinitionPlan& plan, const Definition& definition) {
  Strings steps;
  if (plan.old.set.signature() != definition.set.signature()) {
    steps.push_back(fmt::format("{} the set\n{}", plan.old_set ? "change" : "create",
                                difference(plan.old.set, definition.set)));
  }
  for (const Removal& removal : plan.removals) {
    steps.push_back(fmt::format("remove {} (the table stays{})\n", route(removal.member),
                                join(removal.readers, "", [](const std::string& set_name) {
                                  return "; set " + set_name + " reads it, and stops";
                                })));
  }
  for (const MemberChange& change : plan.changes) steps.push_back(step_for(change));
  add_steps(plan.old.rules, definition.rules, steps);
  add_steps(plan.old.statements, definition.statements, steps);
  const std::string name = definition.set.text("name").value();
  return join(steps, "", [&name](auto& step) { return fmt::format("set {}: {}", name, step); });
}

}  // namespace synchpoint::apply
