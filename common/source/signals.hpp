#pragma once

#include "common/source/register_editor.hpp"

namespace synchpoint::capture {

struct Signal {
  int64_t id = 0;
  std::string type;  // upper case and without outer blanks, as is the subtype
  std::string subtype;
  std::string input;
  std::optional<std::string> login;

  bool names_actor() const { return type == "USER" && subtype == "ACTOR"; }
  bool marks_own_writes() const { return type == "CMD" && subtype == "UPDANY" && !input.empty(); }
};

// Who made a transaction, if it sent an ACTOR signal.
struct Actor {
  std::optional<std::string> name;   // by its own word
  std::optional<std::string> login;  // by the database's
};

// What signals have asked of the session, to be done once their batch has committed.
struct Requests {
  bool stop = false;
  bool reinit = false;
  bool follow_rules = false;
  bool follow_members = false;  // see row_detail.hpp
  std::vector<int64_t> prunes;  // the signals to complete afterwards

  bool any() const { return stop || reinit || follow_rules || follow_members || !prunes.empty(); }
};

// Obeys signals within a batch, and records the answer in each one's row.
class SignalHandler {
 public:
  SignalHandler(RegisterEditor& editor, Requests& requests)
      : source_(editor.source()), editor_(editor), requests_(requests) {}

  // `position` is that of the signal's transaction, whose id is given if the log has just shown it.
  void obey(const Signal& signal, Position position, std::optional<int64_t> transaction_id = {});

  const Actor& actor() const { return actor_; }

 private:
  enum class State : char { Received = 'R', Complete = 'C', Failed = 'F' };

  State act(const Signal& signal, Position position);
  void start(const std::string& input, Position position);
  void stop(const std::string& input);
  Registration& registration_named(const std::string& typed);

  Connection& source_;
  RegisterEditor& editor_;
  Requests& requests_;
  Actor actor_;
};

Signal make_signal(int64_t id, Field type, Field subtype, Field input, Field login = {});
std::vector<Signal> pending_signals(Connection& store);
void complete_signal(Connection& source, int64_t signal_id);

// Gives every table a gap and every member a new start, in a new epoch. It also answers the signals
// that are pending.
void begin_epoch(RegisterEditor& editor);

}  // namespace synchpoint::capture
