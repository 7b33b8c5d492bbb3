// A scenario's databases, what is expected of each target, and the cycle that judges it.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tests/scenario/script.hpp"
#include "tests/support/harness.hpp"

namespace harness::scenario {

enum class Expectation { Never, Maybe, Surely };

struct Target {
  Target(std::string label, Engine engine) : name(std::move(label)), database(engine) {}

  Words control_flags() const { return control ? Words{"--control", control->url()} : Words(); }

  std::string name;
  std::optional<Database> control;  // for ClickHouse
  Database database;
  std::string url = database.url();
  Words subscription = {"--all"};
  Words ignored;

  Words refusal;                    // if not empty, `subscribe` must refuse with these words
  std::optional<Words> stop_words;  // if its set must stop, with these
  Expectation refreshes = Expectation::Never;

  long refreshes_seen = 0;
  std::string log;
};

class Stage {
 public:
  Stage(const Script& script, bool least_rights);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  Database& source() { return source_; }

  // For the file's statements. Its settings and open transactions do not reach the comparison,
  // except on PostgreSQL.
  Session& application();
  Database& other_database();  // on the source's server
  const std::string& capture_url() const { return capture_url_; }
  const std::string& apply_url() const { return apply_url_; }

  // Those that a TARGETS argument names; without one, all that take part.
  std::vector<Target*> targets(const std::string& names = "all,spare");

  void subscribe_all(const Words& registration);

  // Replicates and compares, between two commits of the source.
  void cycle();
  // As cycle, but what was expected must have happened by now; and if it `validates`, the
  // command of that name must agree.
  void check(bool validates);
  void forget_refreshes();

 private:
  void use_least_rights();
  void judge(Target& target, const Result& result, bool final);
  void run_programs(bool final);

  bool validates_ = false;
  std::optional<Server> server_;
  Database source_;
  std::optional<Database> distribution_;  // under scripts/test --distribution
  std::unique_ptr<Session> application_;
  std::optional<Database> other_database_;
  std::list<Target> targets_;
  std::optional<SourceLogins> logins_;
  std::string capture_url_ = source_.url();
  std::string apply_url_ = source_.url();
};

}  // namespace harness::scenario
