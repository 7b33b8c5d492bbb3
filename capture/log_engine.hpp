#pragma once

#include "capture/log_reader.hpp"
#include "common/capture/source_engine.hpp"

namespace synchpoint::capture {

// An engine that has a log for Capture to read.
class LogEngine : public virtual SourceEngine {
 public:
  // How the log's values are handed to a CD table.
  virtual Binding cd_binding() const { return Binding::Text; }
  // The ids under which the log carries the table's changes: its own, or its partitions'.
  virtual std::vector<int64_t> log_ids(const Registration& registration) const = 0;

  // For a log that shows no DDL: the registrations whose tables no longer match their fingerprints.
  // Cheap.
  virtual std::vector<int> changed_registrations(const Registrations& /*all*/) { return {}; }
  // For one of those. Also mends what keeps the log from carrying the table's changes; throws
  // Failure if it cannot.
  virtual Inspection inspect(const Registration& /*registration*/) { return {}; }

  // Throws LogLost unless the log goes on from exactly this bookmark. `catalog` outlives the
  // reader.
  virtual std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                              CatalogListener& catalog) = 0;
  virtual LogPosition end_of_log() = 0;
  // As UOW shows it.
  virtual std::string spell(LogPosition position) const = 0;
};

// Null for an engine whose triggers capture its changes. The connection must outlive it.
std::unique_ptr<LogEngine> log_engine(Connection& source);

}  // namespace synchpoint::capture
