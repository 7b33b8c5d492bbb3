#pragma once

#include "apply/ports/target_ddl.hpp"
#include "apply/ports/target_rows.hpp"
#include "apply/ports/versioned_rows.hpp"

namespace synchpoint::apply {

// What an engine implements to be a target, on one connection that must outlive it. The defaults
// are what most engines take. Everyone else gets only the part that it needs, from a Target.
class TargetEngine : public TargetTypes,
                     public TargetDdl,
                     public TargetSession,
                     public TargetWrites {
 public:
  explicit TargetEngine(Connection& target) : target_(target) {}

  // Null for an engine that has transactions.
  virtual VersionedRows* versions() { return nullptr; }

  bool can(Ability ability) const override {
    return ability != Ability::UndoDdl || ddl_is_transactional();
  }

 protected:
  Connection& target() const final { return target_; }

 private:
  Connection& target_;
};

}  // namespace synchpoint::apply
