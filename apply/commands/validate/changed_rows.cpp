#include "apply/commands/validate/changed_rows.hpp"

#include <set>

#include "apply/read/change.hpp"

namespace synchpoint::apply {
namespace {

// The values that one column of the touched rows has, as long as a statement can list them.
class ValueList {
 public:
  void add(Field value) {
    constexpr size_t kMostBytes = size_t{2} << 20;
    constexpr size_t kBytesAroundValue = 32;
    if (!value) has_null_ = true;
    if (!value || !is_complete_) return;
    if (values_.emplace(*value).second) bytes_ += value->size() + kBytesAroundValue;
    is_complete_ = bytes_ <= kMostBytes && is_utf8(*value) && !contains(*value, '\0');
  }

  std::optional<ColumnBounds> bounds(const MappedColumn& mapped) const {
    if (!is_complete_ || values_.empty() || !mapped.column_id) return std::nullopt;
    return ColumnBounds{.column_id = *mapped.column_id,
                        .listed = {values_.begin(), values_.end()},
                        .includes_null = has_null_};
  }

 private:
  std::set<std::string> values_;
  size_t bytes_ = 0;
  bool has_null_ = false;
  bool is_complete_ = true;
};

}  // namespace

std::optional<Subset> rows_touched_by(const Spool& changes, Source& source, Target& target,
                                      const BoundMember& member) {
  constexpr size_t kMostColumns = 4;
  std::vector<ValueList> lists(std::min(member.identity_width(), kMostColumns));
  bool is_truncated = false;
  for_each_change(changes, member.columns.size(), [&](const Change& change) {
    is_truncated = is_truncated || change.operation() == Operation::Truncate;
    for (size_t column = 0; column < lists.size(); ++column) {
      lists[column].add(change.values()[column]);
      if (change.operation() == Operation::Update) lists[column].add(change.old_identity()[column]);
    }
  });
  if (is_truncated) return std::nullopt;
  RowScope scope;
  for (size_t column = 0; column < lists.size(); ++column) {
    if (auto bounds = lists[column].bounds(member.mapping[column]))
      scope.push_back(std::move(*bounds));
  }
  return subset_of(source, target, member, {scope}, TextMatch::ByCollation);
}

}  // namespace synchpoint::apply
