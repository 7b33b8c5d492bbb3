#pragma once

#include "apply/model/mapped_column.hpp"
#include "apply/model/member.hpp"
#include "apply/model/member_error.hpp"

namespace synchpoint::apply {

// A table that Apply created cannot hold a value, but may be altered so that it can.
class Outgrown : public MemberError {
 public:
  enum class Limit {
    KeyLength,
    FamiliarType,
    Text,  // the column is to take bytes
  };

  Outgrown(const Member& member, const std::string& reason, Limit limit, MappedColumn column)
      : MemberError(member.target, reason),
        member_(member.id()),
        limit_(limit),
        column_(std::move(column)) {}

  const MemberId& member() const { return member_; }
  Limit limit() const { return limit_; }
  const MappedColumn& column() const { return column_; }

 private:
  MemberId member_;
  Limit limit_;
  MappedColumn column_;
};

// Whether the value is one that another type of the column would hold.
inline bool outgrows_familiar_type(const MappedColumn& mapped, Field settled) {
  // Only an array's may lack NULL.
  return mapped.has_familiar_type() &&
         (settled ? !contains(*settled, '\0') : mapped.type.base.starts_with("pg_catalog._"));
}

}  // namespace synchpoint::apply
