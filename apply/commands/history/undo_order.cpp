#include "apply/commands/history/undo_order.hpp"

#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace synchpoint::apply {
namespace {

// Stands for those values of a row, within one key or reference. Empty if one is NULL, and no
// constraint would look at them.
std::string token_of(const std::string& scope, const std::optional<Values>& row,
                     const ColumnList& columns, bool takes_null = false) {
  if (!row) return "";
  std::string token = scope;
  for (const size_t column : columns) {
    const auto& value = row->at(column);
    if (!value && !takes_null) return "";
    token += value ? fmt::format(" {}:{}", value->size(), *value) : " -";
  }
  return token;
}

class Sorter {
 public:
  Sorter(std::vector<RowEdit> edits, const std::vector<std::vector<ColumnList>>& keys,
         const std::vector<EditedReference>& references)
      : edits_(std::move(edits)), keys_(keys), references_(references), is_done_(edits_.size()) {
    std::unordered_map<std::string, int> left_by_edits;
    for (size_t index = 0; index < edits_.size(); ++index) {
      RowEdit& edit = edits_[index];
      int& left = left_by_edits[identity(edit, edit.now)];
      edit.is_first = !edit.now || left == 0;
      edit.is_first ? count(edit, edit.now, 1) : void(--left);
      if (edit.restored) ++left_by_edits[identity(edit, edit.restored)];
      count(edit, edit.restored, 0);
      for (size_t number = 0; number < references_.size(); ++number) {
        if (references_[number].cascades_updates)
          by_parent_.emplace(needed(number, edit, edit.now), index);
      }
    }
  }

  OrderedEdits run() {
    std::vector<size_t> pending(edits_.size());
    std::iota(pending.begin(), pending.end(), 0);
    while (!pending.empty()) {
      // Edits of one row, or of one unique value, keep their order.
      std::unordered_set<std::string> held_up;
      std::vector<size_t> due;  // and only a foreign key is in their way
      const size_t before = pending.size();
      for (const size_t index : pending) {
        const Strings tokens = unique_values(edits_[index]);
        const bool is_due =
            !any_of(tokens, [&held_up](auto& token) { return held_up.contains(token); });
        if (is_due && is_ready(edits_[index])) {
          take(index);
          continue;
        }
        held_up.insert(tokens.begin(), tokens.end());
        if (is_due) due.push_back(index);
      }
      std::erase_if(pending, [this](size_t index) { return is_done_[index]; });
      if (pending.size() < before) continue;
      untie(due, pending);
      std::erase_if(pending, [this](size_t index) { return is_done_[index]; });
    }
    return std::move(sorted_);
  }

 private:
  // Gets on with edits that all wait for each other, by the gentlest means that will do.
  void untie(const std::vector<size_t>& due, const std::vector<size_t>& pending) {
    const auto try_all = [&due](const auto& means) {
      return std::ranges::count_if(due, means) > 0;
    };
    if (try_all([this](size_t index) { return defer(index); })) return;
    std::unordered_map<std::string, std::set<size_t>> by_row;
    for (const size_t index : pending)
      by_row[identity(edits_[index], edits_[index].now)].insert(index);
    by_row.erase("");
    if (try_all([&](size_t index) {
          const std::set<size_t>& later = by_row[identity(edits_[index], edits_[index].restored)];
          const auto next = later.upper_bound(index);
          return next != later.end() && merge(index, *next);
        }) ||
        try_all([this](size_t index) { return loosen(index); }))
      return;
    sorted_.has_knot = true;
    take(due.front());
  }

  bool defer(size_t index) {
    if (!is_ready(edits_[index], true)) return false;
    take(index);
    return true;
  }

  // Does the row's next edit along with this one.
  bool merge(size_t index, size_t next) {
    RowEdit both = edits_[index];
    both.restored = edits_[next].restored;
    if (is_done_[index] || is_done_[next] || !is_ready(both)) return false;
    edits_[index] = std::move(both);
    is_done_[next] = true;
    take(index);
    return true;
  }

  // Does a first part of the edit, which leaves the row with NULL for its references to edited
  // rows.
  bool loosen(size_t index) {
    RowEdit& edit = edits_[index];
    RowEdit part = edit;
    if (!part.restored) part.restored = part.now;
    for (size_t number = 0; number < references_.size(); ++number) {
      if (!references_[number].takes_null ||
          !parents_.contains(needed(number, part, part.restored)))
        continue;
      for (const size_t column : references_[number].columns) part.restored.value()[column].reset();
    }
    if (part.restored == edit.now || part.restored == edit.restored || !is_ready(part))
      return false;
    edit.now = part.restored;
    edit.is_first = false;
    move(part, part.now, part.restored);
    sorted_.edits.push_back(std::move(part));
    return true;
  }

  std::string identity(const RowEdit& edit, const std::optional<Values>& row) const {
    return token_of(std::to_string(edit.table), row, keys_.at(edit.table).front(), true);
  }
  // What the row refers to by that foreign key, and what it offers others to refer to.
  std::string needed(size_t number, const RowEdit& edit, const std::optional<Values>& row) const {
    const EditedReference& key = references_[number];
    return key.child == edit.table ? token_of(std::to_string(number), row, key.columns) : "";
  }
  std::string offered(size_t number, const RowEdit& edit, const std::optional<Values>& row) const {
    const EditedReference& key = references_[number];
    return key.parent == edit.table ? token_of(std::to_string(number), row, key.parent_columns)
                                    : "";
  }

  Strings unique_values(const RowEdit& edit) const {
    Strings tokens;
    const std::vector<ColumnList>& keys = keys_.at(edit.table);
    for (size_t number = 0; number < keys.size(); ++number) {
      for (const auto* row : {&edit.now, &edit.restored})
        tokens.push_back(
            token_of(fmt::format("{} {}", edit.table, number), *row, keys[number], number == 0));
    }
    std::erase(tokens, "");
    return tokens;
  }

  // As the row comes to be there (1) or goes (-1).
  void count(const RowEdit& edit, const std::optional<Values>& row, int sign) {
    for (size_t number = 0; number < references_.size(); ++number) {
      if (const std::string token = offered(number, edit, row); !token.empty())
        parents_[token] += sign;
      if (const std::string token = needed(number, edit, row); !token.empty())
        children_[token] += sign;
    }
  }

  bool is_ready(const RowEdit& edit, bool defers = false) {
    for (size_t number = 0; number < references_.size(); ++number) {
      const bool is_deferred = defers && references_[number].can_be_deferred;
      const std::string kept = offered(number, edit, edit.restored);
      const std::string own = needed(number, edit, edit.now);
      const std::string wanted = needed(number, edit, edit.restored);
      // A parent that no edit touches is there anyway.
      if (const auto parent = parents_.find(wanted); !is_deferred && parent != parents_.end() &&
                                                     parent->second <= 0 && wanted != kept &&
                                                     wanted != own)
        return false;
      if (is_deferred && !references_[number].acts_on_delete) continue;
      const std::string lost = offered(number, edit, edit.now);
      const bool is_followed = edit.restored && references_[number].cascades_updates;
      if (!lost.empty() && lost != kept && !is_followed && children_[lost] > (own == lost ? 1 : 0))
        return false;
    }
    return true;
  }

  void take(size_t index) {
    is_done_[index] = true;
    RowEdit& edit = edits_[index];
    if (edit.now == edit.restored) return;
    move(edit, edit.now, edit.restored);
    sorted_.edits.push_back(std::move(edit));
  }

  // Takes a row from one state to another, and its children with it where the engine does.
  void move(const RowEdit& edit, const std::optional<Values>& from,
            const std::optional<Values>& to) {
    count(edit, from, -1);
    count(edit, to, 1);
    for (size_t number = 0; number < references_.size() && to; ++number) {
      const EditedReference& key = references_[number];
      const std::string lost = offered(number, edit, from);
      if (!key.cascades_updates || lost.empty() || lost == offered(number, edit, to)) continue;
      for (auto [entry, end] = by_parent_.equal_range(lost); entry != end; ++entry) {
        RowEdit& child = edits_[entry->second];
        if (is_done_[entry->second] || needed(number, child, child.now) != lost) continue;
        const std::optional<Values> before = child.now;
        for (size_t part = 0; part < key.columns.size(); ++part)
          child.now.value()[key.columns[part]] = (*to)[key.parent_columns[part]];
        child.is_first = false;
        move(child, before, child.now);
      }
    }
  }

  std::vector<RowEdit> edits_;
  const std::vector<std::vector<ColumnList>>& keys_;
  const std::vector<EditedReference>& references_;
  std::vector<bool> is_done_;
  // How many of the edited rows offer each value, and need it, as things stand.
  std::unordered_map<std::string, int> parents_;
  std::unordered_map<std::string, int> children_;
  std::unordered_multimap<std::string, size_t> by_parent_;
  OrderedEdits sorted_;
};

}  // namespace

OrderedEdits in_acceptable_order(std::vector<RowEdit> edits,
                                 const std::vector<std::vector<ColumnList>>& keys,
                                 const std::vector<EditedReference>& references) {
  return Sorter(std::move(edits), keys, references).run();
}

}  // namespace synchpoint::apply
