#pragma once

#include "common/standard/session.hpp"

namespace synchpoint::standard {

struct PlainSql {
  std::string text;
  std::optional<size_t> limit;  // of the rows to fetch
};

// Takes out of a statement what all the known engines have and the standard lacks: a LIMIT that
// ends a query, and the conditions of CREATE TABLE, CREATE INDEX and DROP TABLE. Empty if such a
// condition leaves nothing to do.
std::optional<PlainSql> make_plain(Session& session, const std::string& sql);

}  // namespace synchpoint::standard
