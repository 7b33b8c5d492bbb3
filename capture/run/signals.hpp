#pragma once

#include "capture/run/batch.hpp"

namespace synchpoint::capture {

struct Signal {
  int64_t id = 0;
  std::string type;  // upper case and without outer blanks, as is the subtype
  std::string subtype;
  std::string input;
};

// The signal that an insert into ibmsnap_signal sends; empty unless the row is pending.
std::optional<Signal> signal_from(const LogTable& table, const LogChange& change);

// What signals have asked of the session, to be done once their batch has committed.
struct Requests {
  bool stop = false;
  bool reinit = false;
  bool follow_rules = false;
  std::vector<int64_t> prunes;  // the signals to complete afterwards

  bool any() const { return stop || reinit || follow_rules || !prunes.empty(); }
};

// Obeys signals within a batch, and records the answer in each one's row.
class SignalHandler {
 public:
  SignalHandler(Connection& source, SourceEngine& engine, Registry& registry, Batch& batch,
                Requests& requests)
      : source_(source), engine_(engine), registry_(registry), batch_(batch), requests_(requests) {}

  // `position` is that of the signal's transaction, which is null for one sent before a cold start.
  void obey(const Signal& signal, Position position, const LogTransaction* transaction);

  // The name that a USER ACTOR signal gave.
  const std::optional<std::string>& actor() const { return actor_; }

 private:
  enum class State : char { Received = 'R', Complete = 'C', Failed = 'F' };

  State act(const Signal& signal, Position position);
  void start(const std::string& input, Position position);
  void stop(const std::string& input);
  Registration& registration_named(const std::string& typed);

  Connection& source_;
  SourceEngine& engine_;
  Registry& registry_;
  Batch& batch_;
  Requests& requests_;
  std::optional<std::string> actor_;
};

Signal make_signal(int64_t id, Field type, Field subtype, Field input);
void complete_signal(Connection& source, int64_t signal_id);

}  // namespace synchpoint::capture
