#include "apply/validate/record.hpp"

#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

constexpr size_t kLongestDescription = 2000;

void add(Connection& target, const std::string& set_name, const Validation& validation) {
  ControlTables(target).insert("validations", {{"endtime", validation.time},
                                               {"set_name", set_name},
                                               {"outcome", validation.outcome},
                                               {"rows_compared", validation.rows_compared},
                                               {"rows_different", validation.rows_different},
                                               {"description", validation.description}});
}

}  // namespace

void record_validation(const Address& target, const Report& report) {
  Validation validation{current_time(), "equal"};
  Strings differing;
  for (const TableReport& table : report.tables) {
    validation.rows_compared += table.rows_compared;
    validation.rows_different += table.missing + table.extra + table.differing;
    if (table.differs()) differing.push_back(to_string(table.target));
  }
  if (!differing.empty()) {
    validation.outcome = report.repaired ? "repaired" : "different";
    validation.description = clip(join(differing, ", "), kLongestDescription);
  }
  try {
    add(*connect(target), report.set_name, validation);
  } catch (const DatabaseError& error) {
    log::debug("cannot record the validation: {}", error.what());
  }
}

void record_failed_validation(Connection& target, const std::string& set_name,
                              const std::string& reason) {
  add(target, set_name, {.time = current_time(), .outcome = "failed", .description = reason});
}

std::map<std::string, Validation> latest_validations(Connection& target) {
  std::map<std::string, Validation> latest;
  for (const Row row : ControlTables(target).query(
           "SELECT v.set_name, endtime, outcome, rows_compared, rows_different, description FROM "
           "{validations} v JOIN (SELECT max(validation_id) AS id FROM {validations} GROUP BY "
           "set_name) l ON l.id = v.validation_id")) {
    Fields fields(row);
    const std::string set_name = fields.text();
    latest[set_name] = {fields.time(), fields.text(), fields.integer(), fields.integer(),
                        fields.optional(&Fields::text)};
  }
  return latest;
}

}  // namespace synchpoint::apply
