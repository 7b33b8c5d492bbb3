#pragma once

#include <map>
#include "apply/engine/endpoints.hpp"
#include "common/control/registration.hpp"
#include "common/db/transaction.hpp"
#include "common/error.hpp"

namespace synchpoint::apply {

// The source's tables cannot be read just now in a way that meets the stream.
class NotReady : public Error {
 public:
  enum class Until { NextSurvey, Later };

  NotReady(Until until, const std::string& reason)
      : Error(ExitCode::TryLater, reason), until_(until) {}
  Until until() const { return until_; }

 private:
  Until until_;
};

// A transaction at the source in which some tables are as their registrations describe them, and
// whose place in the stream is known.
class SourceSnapshot {
 public:
  // Fills in the registrations' columns. Throws NotReady. If no table is captured, no control table
  // is read.
  SourceSnapshot(Source& source, const Reader& reader, const std::optional<std::string>& epoch,
                 const std::vector<Registration*>& registrations);

  const std::string& id() const { return id_; }
  // It saw every change up to here, and perhaps some later ones.
  Position position() const { return position_; }
  // Changes that it did not see were committed after this.
  Timestamp time() const { return time_; }
  const TableShape& table(const Registration& registration) const {
    return tables_.at(registration.source);
  }
  const std::vector<TableName>& locked_tables() const { return locked_; }
  void end() { transaction_->commit(); }

 private:
  void begin(const std::vector<Registration*>& registrations);
  void describe(const Registration& registration);
  void meet_stream(const Reader& reader, const std::optional<std::string>& epoch,
                   const std::vector<Registration*>& registrations);

  Source& source_;
  std::vector<TableName> locked_;
  std::optional<Transaction> transaction_;
  std::string id_;
  Position position_;
  Timestamp time_;
  std::map<TableName, TableShape> tables_;
};

// For a command that needs such a snapshot of members which may be new to Capture: sends their
// CAPSTARTs, waits for the answers and takes it. Throws TryLater after `wait`. `registrations` are
// the members', and are read again.
std::unique_ptr<SourceSnapshot> await_snapshot(Source& source, const Reader& reader,
                                               const std::vector<Member>& members,
                                               const std::vector<Registration*>& registrations,
                                               Duration wait);

}  // namespace synchpoint::apply
