#include "apply/ports/schema.hpp"

#include <charconv>

#include "apply/ports/schema_engine.hpp"
#include "common/base/ranges.hpp"
#include "common/db/values.hpp"

namespace synchpoint::apply {

Strings Index::columns() const { return map_to(parts, &IndexPart::column); }

bool TableSchema::is_ordinary(const Index& index) const {
  return index.obstacle.empty() && !any_of(index.parts, [this](const IndexPart& part) {
           const ColumnSchema* column = find_by(columns, &ColumnSchema::name, part.column);
           return column == nullptr ||
                  part.collation.value_or(column->collation) != column->collation;
         });
}

bool TableSchema::has_key_on(const Strings& names) const {
  return any_of(indexes, [&](const Index& index) {
    const Strings own = index.columns();
    return index.unique && is_ordinary(index) &&
           std::is_permutation(own.begin(), own.end(), names.begin(), names.end());
  });
}

bool is_our_own(std::string_view name) { return to_lower(name).starts_with("ibmsnap_"); }

bool same_letters(std::string_view one, std::string_view other) {
  return to_lower(one) == to_lower(other);
}

uint64_t number_after(std::string_view highest) {
  uint64_t number = 0;
  std::from_chars(highest.data(), highest.data() + highest.size(), number);
  return number == UINT64_MAX ? number : number + 1;
}

Fit fit_to_whole_columns(Index& index, const std::function<bool(const std::string&)>& is_short) {
  if (!index.method.empty()) return {fmt::format("the target has no {} indexes", index.method)};
  for (IndexPart& part : index.parts) {
    if (part.prefix && (index.unique || !is_short(part.column))) {
      return {fmt::format("it is on a prefix of {}, and the target has no prefix indexes",
                          spell(part.column))};
    }
    part.prefix.reset();
  }
  return {};
}

}  // namespace synchpoint::apply
