#pragma once

#include <optional>
#include <string>
#include <vector>
#include "apply/model/member.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::apply {

// A member's rows of ibmsnap_load_parts: a copy to its stage table, and how far that has come.
struct PartedLoad {
  struct Part {
    std::string condition;
    std::optional<int64_t> rows;  // once it is done
  };

  std::string signature;      // of all that must be the same for the copy to go on
  std::string restore_check;  // a tracer sent with the latest snapshot, which a restore of the
                              // source would lose
  std::string first_snapshot;
  Position first_synchpoint;
  std::vector<Part> parts;
};

class LoadParts {
 public:
  LoadParts(Connection& target, const std::string& set_name, const MemberId& member);

  std::optional<PartedLoad> read() const;
  void insert(const PartedLoad& load) const;
  // In the transaction that stores the part's rows.
  void finish(size_t part, int64_t rows) const;
  void renew_restore_check(const std::string& restore_check) const;
  void remove() const;

 private:
  ControlTables tables_;
  ControlTables::Assignments key_;
};

}  // namespace synchpoint::apply
