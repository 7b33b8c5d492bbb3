#include "apply/schema/report.hpp"
#include "common/base/ranges.hpp"

#include <fmt/core.h>

namespace synchpoint::apply {

void SchemaReport::added(const TableName& table, const Addition& addition) {
  if (occasion_ == Occasion::Looking) return due(to_string(table) + ": " + to_string(addition));
  std::string line = fmt::format("{}: added {}", to_string(table), to_string(addition));
  for (const auto& [column, type] : addition.retyped)
    line += fmt::format(", and made {} {} for it", spell(column), type.declaration);
  done(line);
}

void SchemaReport::done(const std::string& line) {
  ++steps_;
  if (!changes_nothing()) tell_(line);
}

int64_t SchemaReport::count(Weight weight) const {
  return std::count_if(entries_.begin(), entries_.end(),
                       [weight](const Entry& entry) { return entry.weight == weight; });
}

void SchemaReport::waive(const Strings& names) {
  for (Entry& entry : entries_) {
    if (entry.weight > Weight::Listed && contains(map_to(names, to_lower), to_lower(entry.name)))
      entry.weight = Weight::Listed;
  }
}

void SchemaReport::left_out(const TableName& table, const std::string& what,
                            const std::string& reason) {
  note(Weight::Listed, fmt::format("{}: {}", to_string(table), what), reason);
}

void SchemaReport::note(Weight weight, const std::string& what, const std::string& reason,
                        std::string name) {
  entries_.push_back({weight, fmt::format("{}: {}", what, reason), std::move(name)});
}

}  // namespace synchpoint::apply
