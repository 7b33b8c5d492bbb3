#include "common/source/rules.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/left_out.hpp"
#include "common/db/transaction.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {

std::vector<RegisterRule> read_rules(Connection& source) {
  const RowBatch rows = ControlTables(source).select(
      "regrules", "pattern, excluded, before_images, chg_upd_to_del_ins, chgonly", {},
      "ORDER BY pattern");
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return RegisterRule{{fields.text(), list_from_json(fields.text())},
                        {fields.flag(), fields.flag(), fields.flag()}};
  });
}

Strings save_rules(Connection& source, const RegisterRequest& request) {
  if (request.columns) return {};  // a later table would have others
  const ControlTables control(source);
  Transaction transaction(source);
  const std::vector<RegisterRule> old_rules = read_rules(source);
  Strings lines;
  for (const std::string& pattern : request.selection.patterns()) {
    const RegisterRule* old = find_by(old_rules, &Rule::pattern, pattern);
    const bool asks_nothing = request.options == RegistrationOptions();
    const RegistrationOptions& options =
        old != nullptr && asks_nothing ? old->options : request.options;
    control.remove("regrules", {{"pattern", pattern}});
    if (request.selection.is_fixed) continue;
    control.insert("regrules", {{"pattern", pattern},
                                {"excluded", list_to_json(request.selection.exclude)},
                                {"before_images", options.before_images},
                                {"chg_upd_to_del_ins", options.update_as_delete_insert},
                                {"chgonly", options.skip_unchanged_rows}});
    lines.push_back("Capture will also register later tables" +
                    (request.selection.all ? "" : fmt::format(" that match '{}'", pattern)));
  }
  transaction.commit();
  return lines;
}

void exclude_from_rules(Connection& source, const TableName& table) {
  Transaction transaction(source);
  raise_register_level(source);
  for (auto& [id, registration] : read_register(source)) {
    if (std::erase(registration.former_names, table) == 0) continue;
    ControlTables(source).update("register",
                                 {{"former_names", tables_to_json(registration.former_names)}},
                                 {{"registration_id", id}});
  }
  LeftOutRows::of_source(source).remove(table);
  for (RegisterRule& rule : read_rules(source)) {
    if (!rule.covers(table)) continue;
    rule.exclude(table);
    ControlTables(source).update("regrules", {{"excluded", list_to_json(rule.excluded)}},
                                 {{"pattern", rule.pattern}});
  }
  transaction.commit();
}

void remove_rule(Connection& source, const std::string& pattern) {
  if (ControlTables(source).remove("regrules", {{"pattern", pattern}}) > 0) return;
  throw UsageError("there is no rule '{}'.{} ibmsnap_regrules lists them.", pattern,
                   suggestion(pattern, map_to(read_rules(source), &Rule::pattern)));
}

}  // namespace synchpoint::capture
