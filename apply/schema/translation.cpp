#include "apply/schema/translation.hpp"

#include "apply/engines/registry.hpp"
#include "apply/schema/origin.hpp"
#include "apply/schema/row_checker.hpp"

namespace synchpoint::apply {
namespace {

// As ibmsnap_subs_objects has them, in the order of Addition::Kind.
constexpr std::array kKindNames{
    "translated foreign key", "translated check",   "translated index",   "translated update stamp",
    "translated numbering",   "translated default", "translated NOT NULL"};

std::string remedy_for(const DatabaseError& error) {
  switch (error.fault()) {
    case Fault::Denied: return "Run finish as the table's owner, or give them its --print-sql.";
    case Fault::UniqueViolation:
    case Fault::ForeignKeyViolation:
    case Fault::BadValue: return "Change or delete the rows that stand against it.";
    default: return "Remove the cause, or add the like by hand.";
  }
}

// Apply cannot do without its key.
bool is_of_key(const TargetTable& table, Addition::Kind kind, const std::string& name) {
  if (kind == Addition::Kind::NotNull) return contains(table.key, name);
  const Index* index =
      kind == Addition::Kind::Index ? find_by(table.schema.indexes, &Index::name, name) : nullptr;
  const Strings columns = index == nullptr ? Strings() : index->columns();
  return index != nullptr && index->unique &&
         (index->is_primary ||
          std::is_permutation(columns.begin(), columns.end(), table.key.begin(), table.key.end()));
}

bool has_part(const TableSchema& table, Addition::Kind kind, const std::string& name) {
  const ColumnSchema* column = find_by(table.columns, &ColumnSchema::name, name);
  switch (kind) {
    case Addition::Kind::Index: return find_by(table.indexes, &Index::name, name) != nullptr;
    case Addition::Kind::Check: return find_by(table.checks, &Check::name, name) != nullptr;
    case Addition::Kind::Reference:
      return find_by(table.references, &Reference::name, name) != nullptr;
    case Addition::Kind::NotNull: return column != nullptr && column->not_null;
    case Addition::Kind::Default: return column != nullptr && column->default_value;
    case Addition::Kind::Numbering: return column != nullptr && column->numbering;
    case Addition::Kind::UpdateStamp: break;
  }
  return column != nullptr;
}

}  // namespace

Translation::Translation(Source& source, LockedSet& set, const std::vector<Member>& others,
                         SchemaReport& report)
    : set_(set),
      target_(*set.target.connection),
      report_(report),
      reader_(schema_reader(*source.connection)),
      writer_(schema_writer(target_)),
      planner_(set.target, *writer_, report, are_alike(source, set.target)) {
  for (const Member& member : set.members) {
    if (is_our_own(member.source.table) ||
        (set.row.whole_schema && member.state == MemberState::Dropped))
      continue;
    std::string reason = reason_to_pass_over(member);
    if (reason.empty() && !read(member)) reason = "its source is a view, or is gone";
    if (!reason.empty()) report_.left_out(member.target, "its whole schema", reason);
  }
  chosen_ = copies_.size();
  read_parents(others);
  if (set.row.whole_schema) kept_ = read_kept_objects(target_, set.name());
}

bool Translation::read(const Member& member) {
  std::optional<Copy> copy = read_copy(*reader_, set_.target, set_.name(), member);
  if (copy) copies_.push_back(std::move(*copy));
  return copy.has_value();
}

void Translation::read_parents(const std::vector<Member>& others) {
  std::set<TableName> parents;
  for (const Copy& copy : copies_) {
    for (const Reference& key : copy.source.references) parents.insert(key.parent);
  }
  for (const Member& member : others) {
    if (parents.contains(member.source) && member.state == MemberState::Loaded &&
        reason_to_pass_over(member).empty())
      read(member);
  }
}

void Translation::add_missing() {
  const KeptObjects before = kept_;
  for (Copy& copy : chosen()) {
    mend(copy, "dropped the stamps of its former columns", writer_->leftovers(copy.target));
    add(copy, planner_.plan_table(copy, copies_));
  }
  for (Copy& copy : chosen()) add(copy, planner_.plan_references(copy, copies_));
  if (set_.row.whole_schema && !report_.changes_nothing())
    save_kept_objects(target_, set_.name(), before, kept_);
}

void Translation::remember() {
  const KeptObjects before = kept_;
  for (const Copy& copy : chosen()) {
    planner_.plan_table(copy, copies_);
    planner_.plan_references(copy, copies_);
    keep(copy, planner_.take_found());
  }
  save_kept_objects(target_, set_.name(), before, kept_);
}

void Translation::mend(Copy& copy, const std::string& what, const Strings& statements) {
  if (statements.empty()) return;
  const std::string line = fmt::format("{}: {}", to_string(copy.member.target), what);
  if (report_.occasion() == Occasion::Scripting)
    return report_.script(writer_->as_script(statements));
  if (report_.changes_nothing()) return report_.due(line);
  const auto error = try_ddl(set_.target, [&] {
    for (const std::string& statement : statements) target_.execute(statement);
  });
  if (error) return report_.note(SchemaReport::Weight::Refused, line, error->what());
  report_.done(line);
  copy.target.shape = target_.describe(copy.member.target).value();
  copy.target.schema = schema_reader(target_)->read(copy.member.target).value();
}

// Apply's own enums follow with their columns.
void Translation::add_labels() {
  for (Copy& copy : chosen()) {
    for (const auto& [own, name] : copy.target.created ? decltype(copy.names)() : copy.names) {
      const ColumnSchema held = copy.target.schema_of(name);
      Strings labels =
          find_by(copy.source.columns, &ColumnSchema::name, own)->labels.value_or(Strings());
      std::erase_if(labels,
                    [&held](auto& label) { return !held.labels || contains(*held.labels, label); });
      if (!labels.empty())
        mend(copy, fmt::format("added the labels {} to {}", join(labels, ", "), spell(name)),
             writer_->labelling(copy.target, held, labels));
    }
  }
}

void Translation::move_numbers() {
  for (Copy& copy : chosen()) add(copy, planner_.plan_numbering(copy));
}

void Translation::add(Copy& copy, const Additions& planned) {
  keep(copy, planner_.take_found());
  if (report_.occasion() == Occasion::Looking) return print(copy.target, planned);
  const Additions additions = allowed_by_rows(target_, copy.target, planned, report_);
  if (additions.empty()) return;
  if (report_.changes_nothing()) return print(copy.target, additions);
  const bool one_by_one = additions.size() == 1 || execute(copy, additions).has_value();
  if (!one_by_one) return;
  for (const Addition& addition : additions) {
    if (const auto refusal = execute(copy, {addition}))
      note_refusal(report_, copy.member.target, addition, *refusal);
  }
}

void Translation::print(TargetTable& table, const Additions& additions) {
  if (report_.occasion() == Occasion::Scripting)
    report_.script(writer_->as_script(writer_->statements(table, additions)));
  for (const Addition& addition : additions) {
    table.take(addition);
    table.printed.push_back(addition);
    report_.added(table.shape.name, addition);
  }
}

std::optional<std::string> Translation::execute(Copy& copy, const Additions& additions) {
  const auto error = try_ddl(set_.target, [&] {
    for (const std::string& statement : writer_->statements(copy.target, additions))
      target_.execute(statement);
  });
  if (error) return fmt::format("{}. {}", error->what(), remedy_for(*error));
  for (const Addition& addition : additions) {
    copy.target.take(addition);
    report_.added(copy.member.target, addition);
  }
  keep(copy, additions);
  return std::nullopt;
}

// One of the target's may stand for several of the source's, and goes with any of them.
void Translation::keep(const Copy& copy, const Additions& additions) {
  for (const Addition& addition : additions) {
    if (addition.name().empty() || is_of_key(copy.target, addition.kind, addition.name())) continue;
    const char* kind = kKindNames.at(static_cast<size_t>(addition.kind));
    kept_[definition_digest(quote(copy.member.target) + kind + addition.name() + addition.origin)] =
        {kind, addition.name(), copy.member.target, addition.origin};
  }
}

void Translation::drop_outlived() {
  add_labels();
  std::map<const Copy*, std::set<std::string>> origins;
  for (const Copy& copy : chosen()) origins[&copy] = origins_in(copy.source);
  drop_where([&](const Copy& copy, Addition::Kind /*kind*/, const KeptObject& object) {
    return !origins[&copy].contains(object.source_digest);
  });
}

void Translation::drop_in_the_way(const Obstacle& obstacle) {
  drop_where([&obstacle](const Copy& copy, Addition::Kind kind, const KeptObject& object) {
    const bool is_it = obstacle.table.value_or(copy.member.target) == copy.member.target;
    const TableSchema& table = copy.target.schema;
    if (kind == Addition::Kind::Reference) {
      const Reference* key = find_by(table.references, &Reference::name, object.name);
      const bool refers_to_it = key != nullptr && key->parent == obstacle.table;
      return refers_to_it || (is_it && obstacle.kind != Obstacle::Kind::Restriction);
    }
    if (!is_it || obstacle.kind == Obstacle::Kind::Reference) return false;
    const Index* index =
        kind == Addition::Kind::Index ? find_by(table.indexes, &Index::name, object.name) : nullptr;
    const bool is_dependent = obstacle.kind == Obstacle::Kind::Dependent;
    return kind == Addition::Kind::Check || (kind == Addition::Kind::Numbering && is_dependent) ||
           (index != nullptr && (index->unique || (is_dependent && !index->method.empty())));
  });
}

void Translation::drop_where(
    const std::function<bool(const Copy&, Addition::Kind, const KeptObject&)>& is_due) {
  std::map<TableName, Copy*> by_table;
  for (Copy& copy : chosen()) by_table[copy.member.target] = &copy;
  const KeptObjects before = kept_;
  for (size_t place = 0; place < kKindNames.size(); ++place) {
    const auto kind = static_cast<Addition::Kind>(place);
    std::erase_if(kept_, [&](const auto& entry) {
      const KeptObject& object = entry.second;
      if (object.kind != kKindNames.at(place) || !by_table.contains(object.table.value()))
        return false;
      Copy& copy = *by_table[*object.table];
      return is_due(copy, kind, object) && drop(copy, kind, object.name);
    });
  }
  if (!report_.changes_nothing()) save_kept_objects(target_, set_.name(), before, kept_);
}

// Returns whether it is gone.
bool Translation::drop(Copy& copy, Addition::Kind kind, const std::string& name) {
  if (!has_part(copy.target.schema, kind, name) || is_of_key(copy.target, kind, name)) return true;
  const std::string what = fmt::format(
      "{} {}",
      std::string_view(kKindNames.at(static_cast<size_t>(kind))).substr(std::size("translated")),
      spell(name));
  const Strings statements = writer_->removal(copy.target, kind, name);
  if (statements.empty()) return true;
  if (report_.changes_nothing()) {
    report_.left_out(copy.member.target, what, "the source no longer has it");
    return false;
  }
  if (const auto error = try_ddl(set_.target, [&] {
        for (const std::string& statement : statements) target_.execute(statement);
      })) {
    report_.left_out(copy.member.target, what,
                     fmt::format("the source no longer has it, but here {}", error->what()));
    return false;
  }
  report_.done(fmt::format("{}: dropped {}", to_string(copy.member.target), what));
  copy.target.schema = schema_reader(target_)->read(copy.member.target).value();
  return true;
}

}  // namespace synchpoint::apply
