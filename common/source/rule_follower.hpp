#pragma once

#include <map>
#include <set>

#include "common/base/stop.hpp"
#include "common/control/left_out.hpp"
#include "common/source/rules.hpp"

namespace synchpoint::capture {

// The tables among which newcomers are looked for; nullopt for all.
using Candidates = std::optional<std::set<TableName>>;

// Registers the tables that are asked for, and have no registration: those that a rule covers, and
// those that have taken a name which a registered table had. The rest of them are listed in
// ibmsnap_reg_left_out.
class RuleFollower {
 public:
  // It registers each table on a second connection, which `open` makes.
  RuleFollower(Connection& source, SourceEngine& engine, SourceOpener open)
      : source_(source), store_(source.store()), engine_(engine), open_(open) {}

  // Not within a transaction. A table that was refused is tried again after a while.
  void follow(const Candidates& candidates = {});
  // For one who waits for the outcome: the next time, all are tried.
  void forget_refusals() { refusals_.clear(); }
  bool has_refusals() const { return !refusals_.empty(); }

 private:
  struct Newcomer {
    SourceTable table;
    RegistrationOptions options;  // none if it takes those of its predecessor
  };
  struct Refusal {
    std::string reason;
    Deadline retry;
  };

  std::vector<Newcomer> newcomers(const Registrations& registered) const;
  // Returns why not, if it is not registered now.
  std::optional<std::string> try_to_take_in(const Newcomer& newcomer);
  void take_in(const Newcomer& newcomer);
  void publish(const LeftOut& left_out);
  void remove_displaced(const Registrations& registered);

  Connection& source_;
  Connection& store_;
  SourceEngine& engine_;
  SourceOpener open_;
  std::map<TableName, Refusal> refusals_;
};

}  // namespace synchpoint::capture
