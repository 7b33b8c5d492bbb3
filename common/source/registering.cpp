#include "common/source/registering.hpp"

#include "common/base/log.hpp"
#include "common/control/layout.hpp"
#include "common/source/installation.hpp"
#include "common/source/register_store.hpp"

namespace synchpoint::capture {
namespace {

// Returns the lines to print. Each table has a transaction of its own, to keep locks short.
Strings register_one(Source& source, PlannedTable& table) {
  Registration& registration = table.registration;
  Strings lines;
  retry_while_busy(registration.source,
                   [&] { lines = store_registration(source, registration, table.replaces); });
  lines.insert(lines.begin(),
               fmt::format("registered {}; its changes go to {}", to_string(registration.source),
                           to_string(registration.cd)));
  return lines;
}

void undo(Source& source, bool installed_now, const std::vector<Registration>& made) {
  try {
    remove_registrations(source, made);
    if (installed_now) source.engine->uninstall();
  } catch (const Error& error) {
    log::warning("some tables stay registered: {}", error.what());
  }
}

}  // namespace

Strings texts_of(const Findings& findings, Finding::Severity severity) {
  Strings texts;
  for (const Finding& finding : findings) {
    if (finding.severity == severity) texts.push_back(finding.text);
  }
  return texts;
}

Strings carry_out(Source& source, RegisterPlan plan, const std::function<Strings()>& last_step) {
  if (const Strings errors = texts_of(plan.findings, Finding::Severity::Error); !errors.empty()) {
    throw UsageError("nothing was registered:\n  {}", join(errors, "\n  "));
  }
  for (const std::string& text : texts_of(plan.findings, Finding::Severity::Warning))
    log::warning("{}", text);

  const bool installing = !capture_is_installed(*source.connection);
  if (installing) install(source);
  std::vector<Registration> made;
  Strings lines;
  try {
    start_log_once(source);
    drop_stray_cd_tables(source.store());
    if (!plan.renames.empty()) rename_registrations(source, plan.renames);
    for (PlannedTable& table : plan.tables) {
      if (table.already_registered) {
        lines.push_back(to_string(table.registration.source) + " is registered already");
        continue;
      }
      lines.push_back(join(register_one(source, table), "\n  "));
      if (!table.replaces) made.push_back(table.registration);
    }
    for (std::string& line : last_step ? last_step() : Strings()) lines.push_back(std::move(line));
  } catch (const Error&) {
    undo(source, installing, made);
    throw;
  }
  return lines;
}

}  // namespace synchpoint::capture
