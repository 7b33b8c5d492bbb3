#include "tests/scenario/runner.hpp"

#include <cstdlib>
#include <map>
#include <utility>

#include "tests/scenario/actions.hpp"

namespace harness::scenario {
namespace {

using TargetDirective = void (*)(Stage&, Target&, const Words&);

template <Expectation Level>
void expect_refresh(Stage& /*stage*/, Target& target, const Words& /*words*/) {
  target.refreshes = Level;
}

// The directives whose first argument is TARGETS.
const std::map<std::string, TargetDirective> kTargetDirectives = {
    {"subscribe", [](Stage&, Target& t, const Words& words) { t.subscription = words; }},
    {"refuses", [](Stage&, Target& t, const Words& words) { t.refusal = words; }},
    {"ignore", [](Stage&, Target& t, const Words& words) { t.ignored = t.ignored + words; }},
    {"reports", [](Stage&, Target& t, const Words& words) { require(mentions(t.log, words)); }},
    {"stops", [](Stage&, Target& t, const Words& words) { t.stop_words = words; }},
    {"resumes", [](Stage&, Target& t, const Words&) { t.stop_words.reset(); }},
    {"refreshes", expect_refresh<Expectation::Surely>},
    {"may-refresh", expect_refresh<Expectation::Maybe>},
    {"apply", [](Stage&, Target& t, const Words& words) { run_apply(t, words); }},
    {"overlap", [](Stage&, Target& t, const Words&) { overlap_applies(t); }},
    {"kill-apply", [](Stage&, Target& t, const Words& words) { kill_apply(t, words); }},
    {"sever", [](Stage& s, Target& t, const Words& words) { sever_source(s, t, words.at(0)); }},
    {"back-up", [](Stage&, Target& t, const Words&) { t.database.back_up(); }},
    {"restore",
     [](Stage&, Target& t, const Words&) {
       t.database.restore();
       t.refreshes_seen = refresh_count(t.database);
     }},
};

void replace_all(std::string& text, const std::string& mark, const std::string& value) {
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += value.size()) {
    text.replace(at, mark.size(), value);
  }
}

std::string error_from(Session& session, const std::string& sql) {
  try {
    session.run(sql);
  } catch (const SqlError& error) {
    const std::string message = error.what();
    return message.substr(0, message.rfind("in: "));  // which repeats the statement
  }
  return "(the statement succeeded)";
}

// The time zone of the programs that start while it lives.
class Zone {
 public:
  explicit Zone(const std::string& name) { setenv("TZ", name.c_str(), 1); }
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  ~Zone() { unsetenv("TZ"); }
};

class Runner {
 public:
  Runner(const Script& script, std::string run)
      : run_(std::move(run)), stage_(script, run_ == "least-rights") {}

  void perform(Step step) {
    const bool is_of_store = step.text.find("{cd:") != std::string::npos;
    if (is_of_store && step.directive.empty() && place_.empty()) place_ = "store";
    step.text = expand(step.text);
    if (step.directive.empty()) {
      statement(step);
    } else if (kTargetDirectives.contains(step.directive)) {
      Words words = step.arguments();
      const std::vector<Target*> targets = stage_.targets(words.at(0));
      words.erase(words.begin());
      for (Target* target : targets) kTargetDirectives.at(step.directive)(stage_, *target, words);
    } else {
      directive(step.directive, step.arguments());
    }
  }

 private:
  void directive(const std::string& name, const Words& words) {
    const auto header = [] {};  // read before the first step
    const std::map<std::string, std::function<void()>> actions = {
        {"also", header},
        {"only", header},
        {"server", header},
        {"database", header},
        {"spare", header},
        {"needs", header},
        {"slow", header},
        {"transactional", header},
        {"every-target", header},
        {"zone", [&] { zone_.emplace(words.at(0)); }},
        {"fails", [&] { error_words_ = words; }},
        {"register", [&] { registration_ = words; }},
        {"change", [&] { end_setup(); }},
        {"check", [&] { check(true); }},
        {"on", [&] { place_ = words.at(0); }},
        {"await", [&] { await_ = true; }},
        {"capture", [&] { run_capture(stage_, words); }},
        {"kill-capture", [&] { kill_capture(stage_, words); }},
        {"meanwhile", [&] { meanwhile(words.at(0)); }},
        {"daemon", [&] { daemon_.emplace(capture_command(stage_.capture_url(), {"run"})); }},
        {"quiet", [&] { require_quiet(stage_.source()); }},
    };
    require(Verdict(actions.contains(name)) << "there is no directive @" << name);
    actions.at(name)();
  }

  void end_setup() {
    if (run_ == "refresh") return;
    check(full_run());
    for (Target* target : stage_.targets()) target->log.clear();
  }

  void meanwhile(const std::string& table) {
    subscribed_ = true;
    background_ = load_in_background(stage_, table);
  }

  void check(bool validates) {
    if (background_.valid()) background_.get();
    if (daemon_) require(exits(daemon_->stop(), 0));
    daemon_.reset();
    if (!std::exchange(subscribed_, true)) stage_.subscribe_all(registration_);
    stage_.check(validates);
  }

  void statement(const Step& step) {
    const std::string place = std::exchange(place_, "");
    if (place == "store" && stage_.source().distribution() != nullptr) {
      execute(stage_.source().store().session(), place, step);
    } else if (place.empty() || place == "store") {
      Session& session = stage_.application();
      execute(session, "the source", step);
      if (run_ == "each-commit" && subscribed_ && !step.rows && !session.in_transaction()) {
        stage_.cycle();
      }
    } else if (place == "other-session") {
      if (!other_session_) other_session_ = stage_.source().connect();
      execute(*other_session_, place, step);
    } else if (place == "other-database") {
      execute(stage_.other_database().session(), place, step);
    } else {
      for (Target* target : stage_.targets(place)) {
        execute(target->database.session(), target->name, step);
      }
    }
    await_ = false;
    error_words_.clear();
  }

  void execute(Session& session, const std::string& place, const Step& step) const {
    if (!error_words_.empty()) {
      require(mentions(error_from(session, step.text), error_words_));
      return;
    }
    const auto gives_its_rows = [&] {
      const std::string rows = to_text(session.run(step.text));
      return Verdict(rows == step.rows.value_or(rows)) << place << " returned:\n"
                                                       << rows << "\ninstead of:\n"
                                                       << step.rows.value_or("");
    };
    require(await_ ? eventually(gives_its_rows) : gives_its_rows());
  }

  std::string expand(std::string text) {
    Database& source = stage_.source();
    replace_all(text, "{source}", stage_.apply_url());
    replace_all(text, "{database}",
                place_ == "postgresql" && clickhouse_shards() == 0
                    ? stage_.targets(place_)[0]->database.name()
                    : source.name());
    if (text.find("{slot}") != std::string::npos) {
      replace_all(text, "{slot}",
                  source.text("SELECT 'synchpoint_' || oid FROM pg_database"
                              " WHERE datname = current_database()"));
    }
    for (size_t at = 0; (at = text.find("{cd:")) != std::string::npos;) {
      const std::string mark = text.substr(at, text.find('}', at) + 1 - at);
      replace_all(text, mark, cd_table(source, mark.substr(4, mark.size() - 5)));
    }
    return text;
  }

  std::string run_;
  Stage stage_;
  Words registration_ = {"--all"};
  bool subscribed_ = false;
  std::string place_;   // of the next statement; empty for the source
  bool await_ = false;  // likewise
  Words error_words_;   // likewise
  std::optional<Zone> zone_;
  std::unique_ptr<Session> other_session_;
  std::optional<Process> daemon_;
  std::future<void> background_;
};

}  // namespace

void play(const Script& script, const std::string& run) {
  const Words known = {"one-cycle", "each-commit", "least-rights", "refresh"};
  ASSERT_EQ(std::count(known.begin(), known.end(), run), 1) << "there is no run named " << run;
  Runner runner(script, run);
  for (const Step& step : script.steps) {
    try {
      runner.perform(step);
    } catch (const std::exception& error) {
      ADD_FAILURE_AT(script.file.c_str(), step.line) << error.what();
      return;
    }
  }
}

}  // namespace harness::scenario
