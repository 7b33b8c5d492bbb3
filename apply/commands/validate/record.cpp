#include "apply/commands/validate/record.hpp"

#include "apply/set/endpoints.hpp"
#include "apply/store/doubt.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"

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

// What its outcome alone would not tell.
std::optional<std::string> description_of(const Report& report) {
  Strings differing;
  Strings unchecked;
  for (const TableReport& table : report.tables) {
    if (table.result() != "equal")
      (table.differs() ? differing : unchecked).push_back(to_string(table.target));
  }
  if (differing.empty() && unchecked.empty()) return std::nullopt;
  const std::string text =
      differing.empty() ? "not compared in full: " + join(unchecked, ", ") : join(differing, ", ");
  return std::string(clip(text, kLongestDescription));
}

const char* outcome_of(const Report& report) {
  if (any_of(report.tables, &TableReport::differs))
    return report.repaired ? "repaired" : "different";
  return report.exit_code() == ExitCode::Done ? "equal" : "failed";
}

}  // namespace

void record_doubts(const Address& target, const Report& report) {
  try {
    const Target opened(target);
    Connection& connection = opened.store();
    Transaction transaction(connection);
    for (const TableReport& table : report.tables) {
      const MemberId member{table.target, table.member_number};
      if (table.differs()) {
        raise_doubt(connection, report.set_name, member,
                    table.is_beyond_repair() ? DoubtKind::BeyondRepair : DoubtKind::Differs,
                    table.summary());
      } else if (!table.skipped && !table.undecided) {
        clear_doubt_by_validation(connection, report.set_name, member, report.began);
      }
    }
    transaction.commit();
  } catch (const DatabaseError& error) {
    if (!any_of(report.tables, &TableReport::differs)) return;
    log::warning("'status' will not know of these differences: {}", error.what());
  }
}

void record_validation(const Address& target, const Report& report) {
  Validation validation{
      .time = current_time(), .outcome = outcome_of(report), .description = description_of(report)};
  for (const TableReport& table : report.tables) {
    validation.rows_compared += table.rows_compared;
    validation.rows_different += table.missing + table.extra + table.differing;
  }
  try {
    add(Target(target).store(), report.set_name, validation);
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
