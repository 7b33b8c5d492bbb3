#pragma once

#include <map>
#include "apply/model/cycle_result.hpp"
#include "apply/read/give_way.hpp"
#include "apply/set/endpoints.hpp"
#include "common/control/registration.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

// A transaction at the source in which some tables are as their registrations describe them, and
// whose place in the stream is known.
class SourceSnapshot {
 public:
  explicit SourceSnapshot(Source& source) : source_(source) {}

  // Begins it, and fills in the registrations' columns. If the tables cannot be read just now in a
  // way that meets the stream, it says why, and is of no use. Unless some table is captured, no
  // control table is read.
  [[nodiscard]] std::optional<Wait> take(const Reader& reader,
                                         const std::optional<std::string>& epoch,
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
  // For another connection that has joined it.
  void share_with(Source& helper) const { give_way_->add(helper); }
  void end() {
    give_way_.reset();
    transaction_->commit();
    at_store_.reset();
  }

 private:
  std::optional<Wait> begin(const std::vector<Registration*>& registrations);
  std::optional<Wait> begin_at_store();
  std::optional<Wait> describe(const Registration& registration);
  std::optional<Wait> meet_stream(const Reader& reader, const std::optional<std::string>& epoch,
                                  const std::vector<Registration*>& registrations);

  Source& source_;
  std::vector<TableName> locked_;
  std::optional<Transaction> at_store_;  // if that is a distribution database
  std::optional<Transaction> transaction_;
  std::unique_ptr<GiveWay> give_way_;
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
