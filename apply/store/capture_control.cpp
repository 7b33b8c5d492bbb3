#include "apply/store/capture_control.hpp"

#include "common/control/change_tables.hpp"
#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

Registrations CaptureControl::registrations() const { return read_register(store_); }

LeftOut CaptureControl::left_out() const { return LeftOutRows::of_source(store_).read(); }

SourceProgress CaptureControl::progress() const {
  const RowBatch rows = tables().query(
      "SELECT g.arch_level, r.source_id, r.epoch, r.register_level, g.synchpoint, r.read_time "
      "FROM {restart} r, {register} g WHERE g.registration_id = 0");
  if (rows.empty())
    throw Failure("the control tables of {} are incomplete", store_.address().label());
  Fields fields(rows[0]);
  require_known_level(store_, fields.integer());
  return {fields.text(), fields.text(), fields.integer(), fields.position(),
          fields.optional(&Fields::time)};
}

std::vector<CaptureCommit> CaptureControl::commits_from(Position position, int limit) const {
  const RowBatch rows = tables().query(
      fmt::format("SELECT first_synchpoint, synchpoint, synchtime, token, cd_bytes FROM "
                  "{{capcommit}} WHERE synchpoint >= ? ORDER BY synchpoint LIMIT {}",
                  limit),
      {position});
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return CaptureCommit{fields.position(), fields.position(), fields.time(), fields.text(),
                         fields.integer()};
  });
}

std::optional<Timestamp> CaptureControl::commit_time(Position position) const {
  const RowBatch rows =
      tables().query("SELECT ibmsnap_logmarker FROM {uow} WHERE " +
                     is_within(store_.dialect(), "", position.previous(), position));
  return rows.empty() ? std::nullopt : std::optional(Fields(rows[0]).time());
}

std::optional<Position> CaptureControl::first_after(Position from, Position to,
                                                    Timestamp time) const {
  return first_unit_where(store_, from, to, "ibmsnap_logmarker > ?", {time});
}

// A tracer at the source is lost with whatever was read before it. One in a distribution database
// is not, so that must be safe first, and its server still be there when the tracer is.
std::string CaptureControl::send_tracer() const {
  if (!source_.is_distributed() || source_.in_transaction()) return send_user_signal("TRACER");
  source_.dialect().secure_commits(source_);
  return send_user_signal("TRACER");
}

std::string CaptureControl::send_load_tracer(const Reader& reader) const {
  Transaction transaction(store_);
  std::string token = send_tracer();
  tables().update("prune_set", {{"load_tracer", token}}, set_key(reader));
  transaction.commit();
  store_.dialect().await_standbys(store_);
  if (source_.is_distributed()) source_.query("SELECT 1");
  return token;
}

TracerState CaptureControl::tracer(const std::string& token) const {
  const RowBatch rows = tables().select("signal", "signal_lsn", {{"signal_input_in", token}});
  if (rows.empty()) return {};
  return {true, Fields(rows[0]).optional(&Fields::position)};
}

bool CaptureControl::capture_is_running() const { return store_.try_lock(kCaptureLock) == nullptr; }

std::string CaptureControl::send_rules_tracer() const { return send_user_signal("RULES"); }

void CaptureControl::request_start(const PruneControl& rows) const {
  for (const int64_t map_id : rows.map_ids) send("CMD", "CAPSTART", map_id);
}

// A set may be withdrawn from a source whose Capture is uninstalled.
void CaptureControl::request_detail() const {
  if (tables().exists("signal")) send("CMD", "ROWS", std::nullopt);
}

std::string CaptureControl::why_not_started(const TableName& /*table*/) const {
  return "Capture has not answered its CAPSTART signal";
}

Strings CaptureControl::pending_starts() const {
  return store_.query_column(
      tables().expand("SELECT signal_input_in FROM {signal} WHERE signal_state = 'P' AND "
                      "signal_subtype = 'CAPSTART'"));
}

void CaptureControl::send(const char* type, const char* subtype, const Param& input) const {
  tables().insert("signal",
                  {{"signal_type", type}, {"signal_subtype", subtype}, {"signal_input_in", input}});
}

std::string CaptureControl::send_user_signal(const char* subtype) const {
  std::string token = random_token();
  send("USER", subtype, token);
  return token;
}

}  // namespace synchpoint::apply
