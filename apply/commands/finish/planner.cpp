#include "apply/commands/finish/planner.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

template <typename SomeAddition>
auto& name_of(SomeAddition& addition) {
  if (addition.kind == Addition::Kind::Index) return addition.index.name;
  return addition.kind == Addition::Kind::Check ? addition.check.name : addition.reference.name;
}

// As PostgreSQL would call it, but for the table's name.
std::string made_up_name(const Addition& addition) {
  if (addition.kind == Addition::Kind::Check) return "check";
  if (addition.kind == Addition::Kind::Reference)
    return join(addition.reference.columns, "_") + "_fkey";
  return join(addition.index.columns(), "_") + (addition.index.unique ? "_key" : "_idx");
}

// Of several copies of the parent, the child itself or else one that was named like it.
const Copy* parent_of(const Copy& child, const Reference& key, const std::vector<Copy>& copies) {
  if (key.parent == child.member.source) return &child;
  const Copy* found = nullptr;
  for (const Copy& copy : copies) {
    const bool is_sibling = copy.member.target.schema == child.member.target.schema &&
                            copy.member.target_prefix == child.member.target_prefix;
    if (copy.member.source == key.parent && (found == nullptr || is_sibling)) found = &copy;
  }
  return found;
}

bool is_referred_to(const Copy& parent, const Index& index, const std::vector<Copy>& copies) {
  const Strings own = parent.target_names(index.columns());
  const auto refers = [&](const Reference& key) {
    if (key.parent != parent.member.source) return false;
    const Strings theirs = parent.target_names(key.parent_columns);
    return std::is_permutation(own.begin(), own.end(), theirs.begin(), theirs.end());
  };
  return index.unique && index.obstacle.empty() &&
         any_of(copies, [&](const Copy& child) { return any_of(child.source.references, refers); });
}

}  // namespace

Additions Planner::plan_table(const Copy& copy, const std::vector<Copy>& copies) {
  planned_ = copy.target;
  // A unique key serves as an index too.
  for (const bool unique : {true, false}) {
    for (const Index& index : copy.source.indexes) {
      if (index.unique == unique && !is_our_own(index.name))
        plan_index(copy, index, is_referred_to(copy, index, copies));
    }
  }
  for (const ColumnSchema& column : copy.source.columns) plan_column(copy, column);
  note_collations(copy);
  for (const Check& check : copy.source.checks) plan_check(copy, check);
  return std::exchange(plan_, {});
}

Additions Planner::plan_references(const Copy& copy, const std::vector<Copy>& copies) {
  planned_ = copy.target;
  for (const Reference& key : copy.source.references)
    plan_reference(copy, key, parent_of(copy, key, copies));
  return std::exchange(plan_, {});
}

void Planner::propose(const Copy& copy, Addition addition, bool is_there, const std::string& loss) {
  Fit fit;
  try {
    fit = writer_.fit(planned_, addition);
  } catch (const DatabaseError& error) {
    if (error.transient() || error.fault() == Fault::Denied) throw;
    fit.obstacle = fmt::format("the target does not take it: {}", error.what());
  }
  if (!fit.obstacle.empty()) {
    if (!is_there) leave_out(copy, addition, fit.obstacle);
    return;
  }
  for (const std::string& difference : {loss, fit.loss}) {
    if (!difference.empty())
      report_.left_out(copy.member.target, "part of " + to_string(addition), difference);
  }
  if (is_there) return;
  if (!addition.alters_column()) give_name(copy, addition);
  planned_.take(addition);
  plan_.push_back(std::move(addition));
}

void Planner::leave_out(const Copy& copy, const Addition& addition, const std::string& reason) {
  report_.left_out(copy.member.target, to_string(addition), reason);
}

std::string Planner::why_not_portable(const Copy& copy, const std::string& sql) const {
  if (!alike_) return kForeignExpression;
  const Strings columns = copy.mentioned_in(sql);
  if (std::string reason = copy.why_not_copied(columns); !reason.empty()) return reason;
  for (const std::string& name : columns) {
    if (target_.types.fold_column(name) != target_.types.fold_column(*copy.target_name(name)))
      return fmt::format("it uses the column {}, which has another name at the target",
                         spell(name));
  }
  return "";
}

Strings Planner::names_for(const Copy& copy, const Addition& addition) {
  const std::string own = copy.member.mapped_name(name_of(addition));
  const std::string after_table =
      copy.member.target.table + "_" + (own.empty() ? made_up_name(addition) : own);
  const size_t max_bytes = writer_.names(copy.member.target, addition.kind).max_bytes;
  return map_to(own.empty() ? Strings{after_table} : Strings{own, after_table},
                [max_bytes](const std::string& name) {
                  if (name.size() <= max_bytes) return name;
                  // Long names often differ only at their ends.
                  const std::string mark = fmt::format("_{:06x}", hash_bytes(name) & 0xFFFFFF);
                  return std::string(clip(name, max_bytes - mark.size())) + mark;
                });
}

void Planner::give_name(const Copy& copy, Addition& addition) {
  const NameScope scope = writer_.names(copy.member.target, addition.kind);
  const Strings taken = map_to(scope.taken, to_lower);
  const auto claim = [&](const std::string& name) {
    name_of(addition) = name;
    return !contains(taken, to_lower(name)) &&
           names_given_.emplace(scope.id, to_lower(name)).second;
  };
  Strings tried = names_for(copy, addition);
  if (any_of(tried, claim)) return;
  const std::string base = tried.back();
  while (!claim(unused_name(base, scope.max_bytes, tried))) tried.push_back(name_of(addition));
}

}  // namespace synchpoint::apply
