#pragma once

#include <span>

#include "apply/engine/endpoints.hpp"
#include "apply/member/bound_member.hpp"
#include "apply/member/member_error.hpp"

// Moves the rows of a refresh, within the snapshot that the source's connection holds.
namespace synchpoint::apply {

// A source table, or a part of one, and where its rows go.
struct TableCopy {
  const Registration* registration;
  const BoundMember* member;
  Select select;
  TableName into;
  int64_t rows = 0;  // once it is done
};

// In the caller's transaction at the target.
void copy_table(Source& source, Target& target, TableCopy& copy, ErrorDetail detail);

// Commits each by itself, on up to `jobs` pairs of connections.
void copy_side_by_side(Source& source, Target& target, std::span<TableCopy> copies, size_t jobs,
                       ErrorDetail detail);

}  // namespace synchpoint::apply
