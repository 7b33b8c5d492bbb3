// Makes a target's objects like those of a source of the same engine, by their own statements.
//
// Both catalogues are read in the same way. An object that differs is altered, or dropped and made
// again; one that is missing is made; one that the set has kept, and the source has lost, is
// dropped. The target's own objects stay. Nothing works out what depends on what: the statements
// are tried in the catalogue's order, round after round, for as long as any succeeds.
#pragma once

#include <set>

#include "apply/ports/schema_engine.hpp"
#include "apply/schema/report.hpp"
#include "apply/schema/steps.hpp"
#include "apply/schema/twin_tables.hpp"
#include "apply/store/kept_objects.hpp"

namespace synchpoint::apply {

class Twin {
 public:
  // The objects of `others` are left alone, and then those of no table too.
  Twin(Source& source, LockedSet& set, const std::vector<Member>& others, SchemaReport& report);

  // Only notes which objects are alike.
  void remember() { save(); }
  void follow();
  // After that, reports what still differs.
  void list_drift();
  // Only what rows need: keys, columns and partitions are made, and constraints that have changed
  // are dropped.
  void drop_outlived();
  void drop_in_the_way(const Obstacle& obstacle);
  // Returns the members whose tables have become partitions at the source, and stand in the way.
  std::vector<TableName> provide_partitions();

 private:
  using Objects = std::map<std::string, SchemaObject>;  // by id
  using Choice = std::function<bool(const SchemaObject&)>;

  void read_target();
  void note_what_is_alike();
  void follow_renamed_tables();
  bool is_in_line(const SchemaObject& wanted) const;
  bool is_ours_to_change(const SchemaObject& object);
  bool is_in_step(const Member& member);

  std::vector<const SchemaObject*> outlived() const;

  // Rounds of the two below, for the objects chosen.
  void settle(const Choice& may_drop, const Choice& may_make);
  bool drop(const SchemaObject& held);
  bool make(const SchemaObject& wanted);
  std::optional<DatabaseError> replace(const SchemaObject* held, const Strings& create);
  void require_only_kept_ones_gone();
  bool holds_rows(const SchemaObject& partition) const;
  void remake_repartitioned_tables();
  void remake(SchemaObject table, const std::string& reason);
  bool has_own_columns(const Member& member) const;
  void note_generated_columns(const SchemaObject& object);
  void notice_lost_generation();
  void save();

  Source& source_;
  LockedSet& set_;
  Target& target_;
  bool is_whole_;
  SchemaReport& report_;
  std::unique_ptr<SchemaReader> reader_;  // of the target
  std::unique_ptr<SchemaWriter> writer_;
  SchemaObjects in_order_;  // the source's
  std::map<std::string, const SchemaObject*> wanted_;
  Objects held_;
  Strings held_order_;
  KeptObjects stored_;
  KeptObjects kept_;
  std::map<TableName, Member*> members_;
  std::map<TableName, bool> in_step_;
  std::map<TableName, Strings> generated_;  // the columns that were, before their table was changed
  std::map<std::string, int> attempts_;
  std::set<std::string> just_made_;
  std::map<std::string, DatabaseError> refusals_;
};

}  // namespace synchpoint::apply
