#pragma once

#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

// The control tables of a source that Capture reads. A tracer is a USER signal.
class CaptureControl : public SourceControl {
 public:
  explicit CaptureControl(Connection& source)
      : SourceControl(source.store()), source_(source), store_(source.store()) {}

  Registrations registrations() const override;
  LeftOut left_out() const override;
  SourceProgress progress() const override;
  std::vector<CaptureCommit> commits_from(Position position, int limit) const override;
  std::optional<Timestamp> commit_time(Position position) const override;
  std::optional<Position> first_after(Position from, Position to, Timestamp time) const override;
  std::string send_tracer() const override;
  std::string send_load_tracer(const Reader& reader) const override;
  TracerState tracer(const std::string& token) const override;
  bool capture_is_running() const override;
  std::string send_rules_tracer() const override;
  void request_start(const PruneControl& rows) const override;
  void request_detail() const override;
  std::string why_not_started(const TableName& table) const override;

  void begin_own_writes(const std::string& origin) const override { send("CMD", "UPDANY", origin); }

 protected:
  virtual void send(const char* type, const char* subtype, const Param& input) const;

 private:
  Strings pending_starts() const override;
  std::string send_user_signal(const char* subtype) const;

  Connection& source_;
  Connection& store_;
};

}  // namespace synchpoint::apply
