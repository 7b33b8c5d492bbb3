#include "apply/engines/sqlite/engine.hpp"

#include "apply/store/capture_control.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"
#include "common/engines/sqlite/quiet.hpp"
#include "common/engines/sqlite/source_engine.hpp"
#include "common/engines/sqlite/trigger_capture.hpp"
#include "common/source/pruner.hpp"
#include "common/source/rule_follower.hpp"

namespace synchpoint::apply {
namespace {

// The token of positions in the tail names its last UOW row. That is kept until every set has
// passed it, and a restored file has none or another there.
constexpr std::string_view kTailToken = "tail ";

class TriggerControl final : public CaptureControl {
 public:
  explicit TriggerControl(Connection& source)
      : CaptureControl(source),
        source_(source),
        triggers_(source, capture::TriggerCapture::Program::Apply) {}

  void gather_changes() const override { serve(triggers_.keep_up()); }

  void gather_quietly() const override { serve(triggers_.keep_up_quietly()); }

  SourceProgress poll() const override {
    watch_.look([this] {
      gather_quietly();
      polled_ = progress();
    });
    return polled_;
  }

  bool is_in_use() const override { return !capture::is_quiet(source_); }

  void await_quiet() const override { capture::await_quiet(source_); }

  bool takes_reports(const Reader& reader) const override {
    if (!is_in_use()) return true;
    const RowBatch last = tables().select("prune_set", "report_time", set_key(reader));
    return last.empty() || Fields(last[0]).time() + capture::kLongestDeferral < current_time();
  }

  void require_gathered() const override {
    if (!triggers_.is_tail_sound())
      throw TryLater("{} was altered just now", source_.address().label());
  }

  SourceProgress progress() const override {
    SourceProgress progress = CaptureControl::progress();
    if (const auto last = tail()) progress.synchpoint = last->last;
    return progress;
  }

  Registrations registrations() const override {
    Registrations all = CaptureControl::registrations();
    if (!tail()) return all;
    for (auto& [id, registration] : all) {
      if (registration.ccd || registration.state != RegistrationState::Active) continue;
      const auto newest =
          Fields(source_.query("SELECT max(ibmsnap_commitseq) FROM " + quote(registration.cd))[0])
              .optional(&Fields::position);
      registration.cd_new_synchpoint = std::max(registration.cd_new_synchpoint, newest);
    }
    return all;
  }

  std::vector<CaptureCommit> commits_from(Position position, int limit) const override {
    std::optional<Transaction> snapshot;
    if (!source_.in_transaction()) snapshot.emplace(source_, Access::Snapshot);
    std::vector<CaptureCommit> commits = CaptureControl::commits_from(position, limit);
    auto last = tail();
    if (!last || last->last < position || std::cmp_equal(commits.size(), limit)) return commits;
    last->cd_bytes =
        (last->last.value - std::max(position, last->first).value + 1) * capture::kBytesPerChange;
    commits.push_back(std::move(*last));
    return commits;
  }

  bool has_token(const CaptureCommit& holder,
                 const std::optional<std::string>& token) const override {
    if (!token || !token->starts_with(kTailToken)) return holder.token == token;
    const std::string rest = token->substr(kTailToken.size());
    const Position position{parse_integer(rest.substr(0, rest.find(' '))).value_or(0)};
    const Timestamp time = parse_timestamp(rest.substr(rest.find(' ') + 1));
    if (const auto found = commit_time(position)) return found == time;
    return tables().query_position("SELECT min(synchpoint) FROM {prune_set}") >= position ||
           time + capture::read_parameters(source_, {}).retention_limit < current_time();
  }

  Position end_of_unit(Position position) const override {
    const auto last = tables().query_position(
        "SELECT max(ibmsnap_commitseq) FROM {uow} WHERE ibmsnap_commitseq > ? AND "
        "ibmsnap_commitseq < coalesce((SELECT min(ibmsnap_commitseq) FROM {uow} WHERE "
        "ibmsnap_commitseq > ? AND ibmsnap_uowid > ?), 9e18)",
        {position, position, position});
    return last.value_or(position);
  }

  // The changes before it, back to the last boundary, may be of its transaction.
  std::optional<Position> first_after(Position from, Position to, Timestamp time) const override {
    const auto first = CaptureControl::first_after(from, to, time);
    if (!first) return std::nullopt;
    return tables().query_position(
        "SELECT min(ibmsnap_commitseq) FROM {uow} WHERE ibmsnap_commitseq > ? AND "
        "ibmsnap_commitseq >= (SELECT ibmsnap_uowid FROM {uow} WHERE ibmsnap_commitseq = ?)",
        {from, first});
  }

  void prune_changes() const override {
    const capture::Parameters parameters = capture::read_parameters(source_, {});
    if (parameters.autoprune) capture::prune(source_, parameters);
  }

  bool capture_is_running() const override { return true; }

  void begin_own_writes(const std::string& /*origin*/) const override {
    capture::end_unit(source_);
    source_.execute("UPDATE ibmsnap_unit SET applying = 'Y'");
  }
  void end_own_writes(const std::string& origin) const override {
    capture::end_unit(source_, origin);
  }

  // Layout level 1 gave many changes one position, and kept their times apart.
  std::string change_time() const override {
    if (!tables().exists("moment")) return CaptureControl::change_time();
    return "COALESCE((SELECT written FROM ibmsnap_moment WHERE commitseq = cd.ibmsnap_commitseq "
           "AND intentseq <= cd.ibmsnap_intentseq ORDER BY intentseq DESC LIMIT 1), "
           "uow.ibmsnap_logmarker)";
  }

 private:
  // As one more commit of Capture's. Empty if all is published.
  std::optional<CaptureCommit> tail() const {
    const RowBatch rows = source_.query(
        "SELECT max_commitseq + 1, ibmsnap_commitseq, ibmsnap_logmarker FROM ibmsnap_restart, "
        "(SELECT * FROM ibmsnap_uow ORDER BY ibmsnap_commitseq DESC LIMIT 1) WHERE "
        "ibmsnap_commitseq > max_commitseq");
    if (rows.empty()) return std::nullopt;
    Fields fields(rows[0]);
    CaptureCommit commit{fields.position(), fields.position(), fields.time()};
    commit.token = fmt::format("{}{} {}", kTailToken, commit.last.value,
                               synchpoint::to_string(commit.synchtime));
    return commit;
  }

  void serve(const capture::Requests& requests) const {
    prune_signals_.insert(prune_signals_.end(), requests.prunes.begin(), requests.prunes.end());
    if (source_.in_transaction()) return;
    follow_rules();
    if (prune_signals_.empty()) return;
    capture::prune(source_, capture::read_parameters(source_, {}));
    for (const int64_t id : std::exchange(prune_signals_, {}))
      capture::complete_signal(source_, id);
  }

  // A tracer is answered in its own transaction. Starts come in numbers, and wait for the next
  // gathering.
  void send(const char* type, const char* subtype, const Param& input) const override {
    if (std::string_view(type) != "USER") return CaptureControl::send(type, subtype, input);
    triggers_.prepare();
    std::optional<Transaction> transaction;
    if (!source_.in_transaction()) transaction.emplace(source_);
    CaptureControl::send(type, subtype, input);
    serve(triggers_.keep_up());
    if (transaction) transaction->commit();
  }

  void follow_rules() const {
    const auto version = source_.query_value("PRAGMA schema_version");
    if (version == ruled_version_ && !rules_.has_refusals()) return;
    rules_.follow();
    ruled_version_ = version;
  }

  Connection& source_;
  mutable capture::TriggerCapture triggers_;
  std::unique_ptr<capture::SourceEngine> engine_ = capture::sqlite_engine(source_);
  mutable capture::RuleFollower rules_{source_, *engine_, capture::open_source};
  mutable std::optional<std::string> ruled_version_;  // of the schema, when they were last followed
  mutable std::vector<int64_t> prune_signals_;
  mutable capture::FileWatch watch_{source_};
  mutable SourceProgress polled_;
};

}  // namespace

std::unique_ptr<SourceControl> trigger_control(Connection& source) {
  return std::make_unique<TriggerControl>(source);
}

}  // namespace synchpoint::apply
