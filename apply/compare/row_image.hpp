#pragma once

#include <string>
#include <vector>
#include "apply/mapping/bound_member.hpp"

namespace synchpoint::apply {

// Spells a member's rows so that the source's and the target's are the same bytes just if their
// compared values are the same. For one thread.
class RowImager {
 public:
  // Valid until the next call. The identity is the key's part; without a key, all of it.
  struct Image {
    std::string_view identity;
    std::string_view all;
  };

  RowImager(const TargetTypes& engine, const BoundMember& member);

  Image image_of(Row row);
  std::string_view identity_of(Row row);
  // The indexes of the compared columns in which two rows differ.
  std::vector<size_t> differing_columns(Row a, Row b) const;

 private:
  struct Compared {
    size_t index;
    Spelling spelling;
    ValueRule rule;
  };

  static void append(Row row, std::span<const Compared> columns, std::string& out);

  std::vector<Compared> columns_;
  size_t identity_width_;
  std::string buffer_;
};

// The derived columns that are not compared: those that the target computes, and expressions
// that the row alone does not decide.
Strings ignored_columns(const BoundMember& member);

}  // namespace synchpoint::apply
