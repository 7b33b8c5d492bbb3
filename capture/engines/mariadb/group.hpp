#pragma once

#include "capture/engines/mariadb/player.hpp"

namespace synchpoint::capture {

// Gathers the events of one transaction, or of one statement that stands alone. The log may hold
// changes that are rolled back further on, so they are kept until the end, as far as memory allows.
class Group {
 public:
  enum class State {
    Open,
    Full,               // its actions must be taken before it can go on
    Committed,          // and rolled back too, which leaves no actions
    Prepared,           // an XA transaction, whose actions were not kept
    XaCommittedAtOnce,  // likewise
    XaCommitted,
    XaRolledBack,
  };

  Group(Server& server, Player& player) : server_(server), player_(player) {}

  // With `keeps_prepared`, an XA transaction counts as committed once it is prepared.
  void begin(const binlog::Event& gtid, bool keeps_prepared);
  State add(const binlog::Event& event);

  std::span<const Action> actions() const { return actions_; }
  void add_loss(std::string reason) { actions_.emplace_back(Loss{std::move(reason)}); }
  // Once they have been played.
  void release_actions();

  const std::string& xa_name() const { return xa_name_; }
  // Of a prepared one: whether it wrote anything that is ours, or may be by its commit.
  bool may_matter() const { return may_matter_; }

 private:
  void add_table_map(const binlog::Event& event);
  void add_rows(const binlog::Event& event);
  State add_query(const binlog::Event& event);
  void roll_back_to(size_t count);
  void roll_back_to_savepoint(const std::string& name);

  Server& server_;
  Player& player_;
  std::unordered_map<uint64_t, std::shared_ptr<LoggedTable>>
      tables_;  // by their numbers in the log

  std::vector<Action> actions_;
  size_t bytes_ = 0;
  size_t released_ = 0;                       // actions that can no longer be taken back
  std::map<std::string, size_t> savepoints_;  // the number of actions before each
  bool stands_alone_ = true;
  bool keeps_prepared_ = false;
  bool is_deferred_ = false;
  bool is_void_ = false;  // its statement has changed nothing, or not yet
  bool may_matter_ = false;
  std::string xa_name_;
};

}  // namespace synchpoint::capture
