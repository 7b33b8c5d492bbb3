#pragma once

#include "capture/log/log_reader.hpp"
#include "common/source/rule_follower.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// What the rules may take in once the log has been read up to `due`.
struct RuleCheck {
  Candidates candidates;
  LogPosition due;
};

// An engine that has a log for Capture to read.
class LogEngine : public virtual SourceEngine {
 public:
  // How the log's values are handed to a CD table.
  virtual Binding cd_binding() const { return Binding::Text; }
  // The ids under which the log carries the table's changes: its own, or its partitions'.
  virtual std::vector<int64_t> log_ids(const Registration& registration) const = 0;
  // The rows that the partition with one of those ids can hold.
  virtual RowScope scope_of(const Registration& /*registration*/, int64_t /*log_id*/) const {
    return {};
  }
  // Whether the log may come to carry them under another id, that of a new partition.
  virtual bool may_gain_log_ids(const Registration& /*registration*/) const { return false; }
  // Whether the log carries a table for its own sake, and not because it was once a partition.
  virtual bool is_logged_by_request(int64_t /*log_id*/) { return true; }

  // Returns once every session sees these transactions, which the log has shown. A commit may be
  // logged long before, as when it waits for a synchronous standby.
  virtual void await_all_visible(std::span<const int64_t> /*transaction_ids*/) {}

  // For a log that shows no DDL: the registrations whose tables no longer match their fingerprints.
  // Cheap.
  virtual std::vector<int> changed_registrations(const Registrations& /*all*/) { return {}; }
  // For one of those. Also repairs what keeps the log from carrying the table's changes; throws
  // Failure if it cannot.
  virtual Inspection inspect(const Registration& /*registration*/) { return {}; }

  // Where only the log tells a renamed table from a new one, the rules must wait for it.
  virtual RuleCheck plan_rule_check() { return {}; }

  // Throws LogLost unless the log goes on from exactly this bookmark. `catalog` outlives the
  // reader.
  virtual std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                              CatalogListener& catalog) = 0;
  virtual LogPosition end_of_log() = 0;
  // A position after all that has committed, which the reader reaches though nothing is written.
  virtual LogPosition end_of_commits() { return end_of_log(); }
  // As UOW shows it.
  virtual std::string spell(LogPosition position) const = 0;
};

}  // namespace synchpoint::capture
