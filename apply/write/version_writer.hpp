#pragma once

#include "apply/write/change_writer.hpp"

namespace synchpoint::apply {

// For copies and histories at a target that keeps versions; see apply/ports/versioned_rows.hpp.
class VersionWriter final : public ChangeWriter {
 public:
  explicit VersionWriter(const SubscriptionSet& set)
      : lineage_(hash_bytes(set.source_id + set.source_epoch.value_or(""))) {}

  int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                const WriteOptions& options) const override;

 private:
  uint64_t lineage_;
};

}  // namespace synchpoint::apply
