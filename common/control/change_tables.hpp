// Finds rows of the CD and UOW tables by their positions. Where the tables are views of packs, a
// plain condition on ibmsnap_commitseq would have the server take every pack apart.
#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint {

// The columns of those views that bound the positions of a row's pack.
constexpr const char* kPackFirstColumn = "ibmsnap_pack_first";
constexpr const char* kPackLastColumn = "ibmsnap_pack_last";

// A condition on a CD or UOW row. `prefix` is its table's alias and a dot, or empty.
std::string is_within(const Dialect& dialect, std::string_view prefix, Position after,
                      Position through);
// The same for the packs that may have such rows, by the names of their bounds.
std::string may_hold(std::string_view first, std::string_view last, Position after,
                     Position through);
// What follows ORDER BY to put CD rows in order.
std::string change_order(const Dialect& dialect, std::string_view prefix);

// The first and the last transaction of a range whose UOW row, called uow, meets the condition.
std::optional<Position> first_unit_where(Connection& source, Position after, Position through,
                                         const std::string& condition, const Params& params = {});
std::optional<Position> last_unit_where(Connection& source, Position after, Position through,
                                        const std::string& condition);

// Sets ibmsnap_rej_code for these transactions.
void mark_rejected(Connection& source, const std::vector<Position>& positions, char code);

}  // namespace synchpoint
