#include "apply/store/feed_control.hpp"

#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

// A CCD's rows commit with its position, so whatever is seen of them has a known place. A tracer
// is therefore only the position at which it was sent.
class FeedControl final : public SourceControl {
 public:
  FeedControl(Connection& source, std::string feed)
      : SourceControl(source),
        source_(source),
        feed_(std::move(feed)),
        is_registered_(open_control_tables(source, Side::Source)) {}

  Registrations registrations() const override {
    Registrations all = is_registered_ ? read_ccd_register(source_) : Registrations();
    std::erase_if(all, [this](const auto& entry) {
      const CcdFacts& ccd = entry.second.ccd.value();
      return ccd.feed != feed_ || !ccd.complete;
    });
    return all;
  }

  SourceProgress progress() const override {
    const Registrations all = registrations();
    const std::string levels = join(all, " ", [](const auto& entry) {
      const auto& [id, each] = entry;
      return fmt::format("{} {} {} {} {}", id, each.shape_level, each.reload_level,
                         static_cast<char>(each.state),
                         each.gap_synchpoint.value_or(Position()).value);
    });
    return {all.empty() ? "" : feed_, feed_, static_cast<int64_t>(hash_bytes(levels)),
            slowest(all).synchpoint.value_or(Position())};
  }

  std::vector<CaptureCommit> commits_from(Position position, int /*limit*/) const override {
    const CcdFacts ccd = slowest(registrations());
    if (ccd.synchpoint < position) return {};
    return {{Position(), ccd.synchpoint.value(), ccd.synchtime.value_or(current_time()), feed_}};
  }

  std::optional<Timestamp> commit_time(Position position) const override {
    for (const auto& [id, each] : registrations()) {
      const auto time = source_.query_value(
          fmt::format("SELECT ibmsnap_logmarker FROM {} WHERE ibmsnap_commitseq = {} LIMIT 1",
                      quote(each.source), position.value));
      if (time) return parse_timestamp(*time);
    }
    return std::nullopt;
  }

  std::optional<Position> first_after(Position from, Position to, Timestamp time) const override {
    std::optional<Position> first;
    for (const auto& [id, each] : registrations()) {
      const RowBatch found =
          source_.query(fmt::format("SELECT min(ibmsnap_commitseq) FROM {} WHERE ibmsnap_commitseq "
                                    "> {} AND ibmsnap_commitseq <= {} AND ibmsnap_logmarker > ?",
                                    quote(each.source), from.value, first.value_or(to).value),
                        {time});
      if (found[0][0]) first = Fields(found[0]).position();
    }
    return first;
  }

  void request_start(const PruneControl& rows) const override {
    for (const int64_t map_id : rows.map_ids) {
      tables().execute(
          "UPDATE {pruncntl} SET synchpoint = ?, synchtime = ? WHERE map_id = ? AND synchpoint IS "
          "NULL",
          {progress().synchpoint, current_time(), map_id});
    }
  }

  std::string why_not_started(const TableName& table) const override {
    return fmt::format("the CCD {} has yet to be loaded, or is parked", to_string(table));
  }

  std::string send_tracer() const override { return std::to_string(progress().synchpoint.value); }
  std::string send_load_tracer(const Reader& /*reader*/) const override { return send_tracer(); }
  std::string send_rules_tracer() const override { return send_tracer(); }

  TracerState tracer(const std::string& token) const override {
    const auto position = parse_integer(token);
    return position ? TracerState{true, Position{*position}} : TracerState();
  }

  bool capture_is_running() const override { return true; }

 private:
  // Of those that are active or, if none is, of all that have a position.
  static CcdFacts slowest(const Registrations& all) {
    const bool any_active = any_of(
        all, [](const auto& entry) { return entry.second.state == RegistrationState::Active; });
    CcdFacts found;
    for (const auto& [id, each] : all) {
      const CcdFacts& ccd = each.ccd.value();
      if (!ccd.synchpoint || (any_active && each.state != RegistrationState::Active)) continue;
      if (!found.synchpoint || (ccd.synchpoint < found.synchpoint) == any_active) found = ccd;
    }
    return found;
  }

  Strings pending_starts() const override { return {}; }

  Connection& source_;
  std::string feed_;
  bool is_registered_;
};

}  // namespace

std::unique_ptr<SourceControl> feed_control(Connection& source, std::string feed) {
  return std::make_unique<FeedControl>(source, std::move(feed));
}

}  // namespace synchpoint::apply
