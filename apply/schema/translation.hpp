// Gives copies as much of their sources' schemas as can be said in the terms that all engines
// share. It reads both catalogues and adds what is missing, so if it is killed it needs only
// repeating.
//
// It goes over the tables twice, the second time for the foreign keys, which need their parents'
// keys. Each time a table's additions are planned, held against its rows, and made in one go, since
// MariaDB and SQLite copy the table for it. If the server refuses them, they are tried one by one.
#pragma once

#include "apply/schema/planner.hpp"
#include "apply/schema/steps.hpp"
#include "apply/store/kept_objects.hpp"

namespace synchpoint::apply {

class Translation {
 public:
  // `others` are members that are only referred to.
  Translation(Source& source, LockedSet& set, const std::vector<Member>& others,
              SchemaReport& report);

  void add_missing();
  // Only notes what stands for what.
  void remember();
  // Only for the columns that are numbered at both ends.
  void move_numbers();

  // These two are for a set with --whole-schema, which remembers what stands for what.
  // The first also adds the labels that rows may need.
  void drop_outlived();
  void drop_in_the_way(const Obstacle& obstacle);

 private:
  bool read(const Member& member);
  void read_parents(const std::vector<Member>& others);
  std::span<Copy> chosen() { return std::span(copies_).first(chosen_); }

  void mend(Copy& copy, const std::string& what, const Strings& statements);
  void add_labels();
  void add(Copy& copy, const Additions& planned);
  void print(TargetTable& table, const Additions& additions);
  // Returns the server's refusal, if there is one.
  std::optional<std::string> execute(Copy& copy, const Additions& additions);
  void keep(const Copy& copy, const Additions& additions);
  void drop_where(
      const std::function<bool(const Copy&, Addition::Kind, const KeptObject&)>& is_due);
  bool drop(Copy& copy, Addition::Kind kind, const std::string& name);

  LockedSet& set_;
  Connection& target_;
  SchemaReport& report_;
  std::unique_ptr<SchemaReader> reader_;
  std::unique_ptr<SchemaWriter> writer_;
  Planner planner_;
  std::vector<Copy> copies_;  // the chosen first
  size_t chosen_ = 0;
  KeptObjects kept_;
};

}  // namespace synchpoint::apply
