#include "apply/engines/sqlite/engine.hpp"

#include "apply/store/capture_control.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/registry.hpp"
#include "common/engines/sqlite/source_engine.hpp"
#include "common/engines/sqlite/trigger_capture.hpp"
#include "common/source/pruner.hpp"
#include "common/source/rule_follower.hpp"

namespace synchpoint::apply {
namespace {

class TriggerControl final : public CaptureControl {
 public:
  explicit TriggerControl(Connection& source)
      : CaptureControl(source),
        source_(source),
        triggers_(source, capture::TriggerCapture::Program::Apply) {}

  void gather_changes() const override {
    keep_up();
    if (source_.in_transaction()) return;
    follow_rules();
    if (prune_signals_.empty()) return;
    capture::prune(source_, capture::read_parameters(source_, {}));
    for (const int64_t id : std::exchange(prune_signals_, {}))
      capture::complete_signal(source_, id);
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

  void keep_change_times() const override { tables().run_script("sqlite/moments.sql"); }
  std::string change_time() const override {
    return "COALESCE((SELECT written FROM ibmsnap_moment WHERE commitseq = cd.ibmsnap_commitseq "
           "AND intentseq <= cd.ibmsnap_intentseq ORDER BY intentseq DESC LIMIT 1), "
           "uow.ibmsnap_logmarker)";
  }

 private:
  // A tracer is answered in its own transaction. Starts come in numbers, and wait for the next
  // gathering.
  void send(const char* type, const char* subtype, const Param& input) const override {
    if (std::string_view(type) != "USER") return CaptureControl::send(type, subtype, input);
    triggers_.prepare();
    std::optional<Transaction> transaction;
    if (!source_.in_transaction()) transaction.emplace(source_);
    CaptureControl::send(type, subtype, input);
    keep_up();
    if (transaction) transaction->commit();
  }

  void follow_rules() const {
    const auto version = source_.query_value("PRAGMA schema_version");
    if (version == ruled_version_ && !rules_.has_refusals()) return;
    rules_.follow();
    ruled_version_ = version;
  }

  void keep_up() const {
    for (const int64_t id : triggers_.keep_up().prunes) prune_signals_.push_back(id);
  }

  Connection& source_;
  mutable capture::TriggerCapture triggers_;
  std::unique_ptr<capture::SourceEngine> engine_ = capture::sqlite_engine(source_);
  mutable capture::RuleFollower rules_{source_, *engine_, capture::open_source};
  mutable std::optional<std::string> ruled_version_;  // of the schema, when they were last followed
  mutable std::vector<int64_t> prune_signals_;
};

}  // namespace

std::unique_ptr<SourceControl> trigger_control(Connection& source) {
  return std::make_unique<TriggerControl>(source);
}

}  // namespace synchpoint::apply
