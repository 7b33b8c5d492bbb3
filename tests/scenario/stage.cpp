#include "tests/scenario/stage.hpp"

#include <algorithm>
#include <cstdlib>

namespace harness::scenario {
namespace {

constexpr const char* kDistribution = "SYNCHPOINT_DISTRIBUTION";

std::optional<Server> make_server(const Script& script) {
  const Step* settings = script.find("server");
  if (settings == nullptr || script.source() == Engine::Sqlite) return std::nullopt;
  return std::optional<Server>(std::in_place, script.source(), settings->arguments());
}

Database make_source(const Script& script, const std::optional<Server>& server) {
  const Step* step = script.find("database");
  const std::string options = step != nullptr ? step->text : "";
  return server ? Database(*server, options) : Database(script.source(), options);
}

// The target's login gets its own database and nothing else.
void confine(Target& target) {
  Database& database = target.database;
  if (database.engine() == Engine::Sqlite || target.control) return;
  const std::string login = database.create_user();
  target.url = database.url(login);
  if (database.engine() == Engine::MariaDb) {
    database.run("GRANT ALL ON " + database.name() + ".* TO " + login);
  } else {
    database.run("ALTER DATABASE " + database.name() + " OWNER TO " + login + "; SET ROLE " +
                 login);
  }
}

void require_stopped(Target& target, const Result& result) {
  require(exits(result, 1, target.stop_words.value()));
  Database& database = target.database;
  require(mentions(database.control_store().text(
                       "SELECT apperrm FROM " + database.control("applytrail") +
                       " WHERE status = -1 ORDER BY trail_id DESC LIMIT 1"),
                   target.stop_words.value())
          << "(the trail of " << target.name << ")");
}

}  // namespace

Stage::Stage(const Script& script, bool least_rights)
    : server_(make_server(script)), source_(make_source(script, server_)) {
  for (const Engine engine : script.targets()) targets_.emplace_back(engine_name(engine), engine);
  if (script.find("spare") != nullptr) targets_.emplace_back("spare", Engine::Sqlite);
  if (clickhouse_shards() > 0) {
    Target& target = targets_.front();
    target.database.keep_control_in(target.control.emplace(source_.engine()));
  }
  if (least_rights) use_least_rights();
  if (!distributed_run() || source_.engine() == Engine::Sqlite) return;
  const Step* options = script.find("database");
  distribution_.emplace(source_.engine(), options != nullptr ? options->text : "");
  source_.distribute_to(*distribution_);
  setenv(kDistribution, distribution_->url().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

Stage::~Stage() { unsetenv(kDistribution); }  // NOLINT(concurrency-mt-unsafe)

void Stage::use_least_rights() {
  for (Target& target : targets_) confine(target);
  if (source_.engine() == Engine::Sqlite) return;
  logins_.emplace(source_);
  capture_url_ = source_.url(logins_->capture);
  apply_url_ = source_.url(logins_->apply);
  if (source_.engine() == Engine::Postgres) source_.run("SET ROLE " + logins_->capture);
}

Session& Stage::application() {
  if (source_.engine() == Engine::Postgres) return source_.session();
  if (!application_) application_ = source_.connect();
  return *application_;
}

Database& Stage::other_database() {
  if (other_database_) return *other_database_;
  return server_ ? other_database_.emplace(*server_) : other_database_.emplace(source_.engine());
}

std::vector<Target*> Stage::targets(const std::string& names) {
  const auto named = [&](const std::string& name) {
    return ("," + names + ",").find("," + name + ",") != std::string::npos;
  };
  std::vector<Target*> chosen;
  for (Target& target : targets_) {
    if (named(target.name) || (named("all") && target.name != "spare")) chosen.push_back(&target);
  }
  // A run has either ClickHouse or the others.
  require(Verdict(!chosen.empty() || clickhouse_shards() > 0 || names == "clickhouse")
          << "'" << names << "' names no target");
  return chosen;
}

void Stage::subscribe_all(const Words& registration) {
  register_tables(capture_url_, registration);
  if (logins_ && !distribution_) logins_->grant_control_tables(source_);
  for (Target& target : targets_) {
    const Result result =
        subscribe_command(apply_url_, target.url, target.subscription + target.control_flags())
            .run();
    require(exits(result, target.refusal.empty() ? 0 : 2, target.refusal));
    if (target.refreshes == Expectation::Never) target.refreshes = Expectation::Maybe;
  }
  targets_.remove_if([](const Target& target) { return !target.refusal.empty(); });
}

void Stage::judge(Target& target, const Result& result, bool final) {
  if (target.stop_words && (final || result.code != 0)) {
    require_stopped(target, result);
    return;
  }
  require(exits(result, 0));
  for (const std::string& table : user_tables(source_)) {
    if (std::count(target.ignored.begin(), target.ignored.end(), table) > 0) continue;
    require(same_rows(source_, target.database, table) << "\nApply had logged:\n" << target.log);
  }
  // What this comparison finds equal, the product's own must find equal too.
  if (!final || !validates_ || !target.ignored.empty() || user_tables(source_).empty()) return;
  Result validation = validate_command(target.url, {"--wait", "0"}).run();
  if (validation.code == kTryLater) {  // a table without a key may need Capture's word
    Process waiting =
        validate_command(target.url).with_fault("validate-after-snapshots:stop").start();
    waiting.wait_until_frozen();
    capture_once(capture_url_);
    validation = waiting.stop(SIGCONT);
  }
  require(exits(validation, 0));
}

// Each target is judged even when another has failed: one engine's fault says little of the next.
void Stage::run_programs(bool final) {
  constexpr int kRounds = 6;
  std::string failures;
  std::vector<Target*> waiting = targets_.empty() ? std::vector<Target*>() : targets();
  for (int round = 0; !waiting.empty(); ++round) {
    // A SQLite source must do without Capture.
    if (source_.engine() != Engine::Sqlite) capture_once(capture_url_);
    const Words run = {"run", "--once", "--wait", std::to_string(round)};
    std::erase_if(waiting, [&](Target* target) {
      const Result result = apply_command(target->url, run).run();
      target->log += result.err;
      if (result.code == kTryLater && round + 1 < kRounds) return false;
      try {
        judge(*target, result, final);
      } catch (const std::runtime_error& error) {
        failures += "\n[" + target->name + "] " + error.what();
      }
      return true;
    });
  }
  require(Verdict(failures.empty()) << failures);
}

void Stage::cycle() { run_programs(false); }

void Stage::check(bool validates) {
  validates_ = validates;
  run_programs(true);
  for (Target& target : targets_) {
    const bool refreshed = refresh_count(target.database) > target.refreshes_seen;
    if (target.refreshes == (refreshed ? Expectation::Never : Expectation::Surely)) {
      throw std::runtime_error(target.name + (refreshed ? " was" : " was not") +
                               " refreshed. Apply had logged:\n" + target.log);
    }
    target.refreshes = Expectation::Never;
  }
  forget_refreshes();
}

void Stage::forget_refreshes() {
  for (Target& target : targets_) target.refreshes_seen = refresh_count(target.database);
}

}  // namespace harness::scenario
