#pragma once

#include "apply/replica/cascades.hpp"
#include "apply/replica/conflict.hpp"
#include "apply/replica/link.hpp"
#include "apply/replica/resolution.hpp"
#include "apply/replica/unsettled.hpp"

namespace synchpoint::apply {

// What a judge knows beside the writes.
struct JudgeInputs {
  Source& source;  // the master, for its changes
  Target& master;  // within the upload's transaction
  Reader reader;
  std::map<TableName, std::shared_ptr<ReplicaTable>>
      parents;  // of the writes' tables, by the master's names
  std::map<std::string, std::optional<Position>> tracers;  // at the replica
  Cascades* cascades = nullptr;
};

// Why a unit is rejected, whatever its rows say.
struct Rejection {
  RejectionCode code;
  ConflictType type = ConflictType::Transaction;
  const ReplicaTable* table = nullptr;  // that the master refused a row of, if that is known
  std::optional<std::string> detail;
};

// Decides what becomes of some units of a replica's, in their order, against the master's rows. It
// locks those, and then works in memory.
class Judge {
 public:
  // The writes must outlive it.
  Judge(const JudgeInputs& inputs, Writes writes, std::optional<Rejection> forced = {});

  // What the caller must write at the master.
  const Edits& edits() const { return edits_; }
  // Of the last unit that was rejected.
  std::optional<RejectionCode> rejection() const { return rejection_; }

  // Once that is done: stores the conflicts, and which of the replica's rows are now in doubt.
  void record();

 private:
  // One key, as the units so far have left it.
  struct RowState {
    Image master;
    std::optional<Doubt> doubt;
    std::optional<Timestamp> written;  // at the replica, if one of these units wrote it
  };

  // What one write would come to, if its unit stands.
  struct Finding {
    Edit edit;
    std::optional<ConflictType> conflict;
    bool loses = false;
    std::optional<std::string> detail;
  };

  void lock_rows(Writes writes);
  void find_respelt_rows(Writes writes);
  std::vector<Digest> parent_keys(const Image& row) const;
  RowState& state_of(const Image& key) { return rows_.at(key.key()); }

  void judge_unit(Writes unit);
  Finding examine(const Write& write);
  Finding examine_row(const Write& write);
  bool depends_on_rejected(const Write& write);
  std::optional<ConflictType> conflict_of(const Write& write, const Edit& edit);
  Resolution resolve(const Dispute& dispute, Timestamp written);
  std::optional<Timestamp> time_of(const Image& master);

  void accept(const Write& write, const Finding& finding);
  void reject(Writes unit, const std::vector<Finding>& findings);
  void taint(const Write& write, const Finding& finding);
  void change(const Image& key, RowState next);
  void look_again();

  const JudgeInputs& inputs_;
  UnsettledRows unsettled_;
  std::optional<Rejection> forced_;
  std::unordered_map<Digest, RowState> rows_;
  Doubts stored_;  // with those of parents
  std::map<const ReplicaTable*, std::unordered_map<Digest, Timestamp>> times_;
  std::vector<std::pair<RowState*, RowState>> undo_;  // of the unit under way
  Edits edits_;
  std::vector<Conflict> conflicts_;
  std::optional<RejectionCode> rejection_;
};

}  // namespace synchpoint::apply
