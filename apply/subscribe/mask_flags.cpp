#include "apply/subscribe/mask_flags.hpp"

#include <set>

#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/store/known_masks.hpp"
#include "apply/subscribe/column_flags.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {
namespace {

void set_mask(const std::optional<Mask>& mask, const RegisteredColumn& column,
              MappedColumn& mapped) {
  if (!mask && !mapped.mask) return;
  mapped.mask = mask ? std::optional(mask->text()) : std::nullopt;
  mapped.mask_check = mask && mask->is_keyed() ? std::optional(mask_key_check()) : std::nullopt;
  mapped.expression = spell(column.name);
  mapped.type = column.type;
  if (!mapped.type_is_users) mapped.target_type.reset();
}

// Returns whether the flag names any of its columns.
bool apply_flag(const MaskFlag& flag, MemberPlan& plan) {
  const Member& member = plan.member;
  if (!matches_pattern(plan.registration.source, flag.tables)) return false;
  bool is_named = false;
  for (const RegisteredColumn& column : plan.registration.columns) {
    if (column.retired() || !matches_pattern({"", column.name}, flag.columns)) continue;
    if (flag.mask && (member.kind->uploads() || member.kind->groups_rows()))
      throw UsageError("{} takes no --mask", member.kind->flags());
    is_named = true;
    plan.mask_choices[column.name] = flag.mask.has_value();
    if (contains(member.waiting_columns, column.name) &&
        find_by(member.excluded_columns, &ExcludedColumn::name, column.name) == nullptr)
      take_column(column.name, plan);
    for (MappedColumn& mapped : plan.mapping) {
      // One that --column has renamed is that column no less.
      const bool is_renamed = !mapped.source_name && mapped.expression == spell(column.name);
      if (mapped.dropped || (mapped.source_name != column.name && !is_renamed)) continue;
      if (is_renamed && flag.mask) {
        throw UsageError("{} of {} cannot be both masked and renamed. Leave out its --column.",
                         spell(column.name), to_string(member.source));
      }
      set_mask(flag.mask, column, mapped);
    }
  }
  return is_named;
}

void require_no_clear_rows(const SubscribeRequest& request, const MemberPlan& plan) {
  const std::string name = to_string(plan.member.target);
  if (!any_of(plan.mapping, [](auto& mapped) { return mapped.mask.has_value(); })) return;
  if (plan.is_new() && request.tables.presets.empty() &&
      (request.already_loaded || request.await_load)) {
    throw UsageError(
        "rows that you load into {} would not be masked. Give --replace, and let Apply copy them.",
        name);
  }
  if (plan.is_new() || plan.member.refresh_replaces_rows()) return;
  for (const MappedColumn& mapped : plan.mapping) {
    const MappedColumn* old =
        find_by(plan.old_mapping.value(), &MappedColumn::target_name, mapped.target_name);
    if (old == nullptr || (old->mask == mapped.mask && old->mask_check == mapped.mask_check))
      continue;
    throw UsageError(
        "{} keeps the rows that it has, so the mask of {} cannot change. Subscribe a new table "
        "with "
        "--into, and drop this one.",
        name, spell(mapped.target_name));
  }
}

// The source's columns whose values the target gets, as they are or through an expression.
Strings shown_columns(const Registration& registration, const Mapping& mapping) {
  Strings names;
  for (const MappedColumn& mapped : live_columns(mapping)) {
    if (mapped.mask || mapped.before_image) continue;
    const Reads reads = reads_of(mapped.expression, registration);
    for (const auto* columns : {&reads.columns, &reads.before_images}) {
      for (const RegisteredColumn* column : *columns) names.push_back(column->name);
    }
  }
  return names;
}

// Only the rule `none` shows a column under a name that the set has masked. A definition says all
// that there is to each table, so there only the table's own masks count.
void require_none_shown_anew(const SubscribeRequest& request, const MemberPlan& plan,
                             const std::vector<KnownMask>& known) {
  const Strings before = shown_columns(plan.registration, plan.old_mapping.value_or(Mapping()));
  const std::string table = to_string(plan.member.source);
  std::set<std::string> flags;
  for (const std::string& name : shown_columns(plan.registration, plan.mapping)) {
    if (const auto choice = plan.mask_choices.find(name); choice != plan.mask_choices.end()) {
      if (!choice->second) continue;
      throw UsageError("a column of {} is made from {}, and would give away what the mask hides",
                       table, spell(name));
    }
    const auto is_its = [&](const KnownMask& mask) {
      return to_lower(mask.source_column) == to_lower(name) &&
             (!request.is_whole || mask.target == plan.member.target);
    };
    const KnownMask* mask = contains(before, name) ? nullptr : find_by(known, is_its, true);
    if (mask == nullptr) continue;
    const std::string value = spell(name) + "=" + mask->rule;
    flags.insert(request.is_whole ? "mask = " + value
                                  : "--mask " + shell_word(table + "." + value));
  }
  if (flags.empty()) return;
  throw UsageError(
      "{} would show a column under a name that the set has masked. Add {}. To show it, give the "
      "rule none instead.",
      table, join(flags, " "));
}

// What a refresh-only view reads is not known.
void require_view_decided(Source& source, const MemberPlan& plan,
                          const std::set<TableName>& masked_tables) {
  const Registration& view = plan.registration;
  if (masked_tables.empty() || !plan.is_new() || !plan.mask_choices.empty()) return;
  if (view.view ? any_of(base_tables(view),
                         [&](auto* table) { return masked_tables.contains(table->source); })
                : plan.member.refresh_only && contains(source.engine->views(), view.source)) {
    throw UsageError(
        "the view {} may show what the set's masks hide. Give it masks of its own, or add --mask "
        "{} to copy it as it is.",
        to_string(view.source), shell_word(to_string(view.source) + ".*=none"));
  }
}

void require_secrets_kept(Source& source, Target& target, const SubscribeRequest& request,
                          const std::vector<MemberPlan>& plans, const std::vector<Member>& held) {
  // A definition's members may be only planned so far.
  const bool is_stored = !held.empty() && open_control_tables(target.store(), Side::Target);
  const std::vector<KnownMask> known = is_stored
                                           ? known_masks(ControlTables(target.store()), request.set)
                                           : std::vector<KnownMask>();
  std::set<TableName> masked_tables;
  for (const Member& member : held) {
    if (find_by(known, &KnownMask::target, member.target) != nullptr)
      masked_tables.insert(member.source);
  }
  for (const MemberPlan& plan : plans) {
    if (!known.empty() || !plan.mask_choices.empty()) require_none_shown_anew(request, plan, known);
    if (any_of(plan.mapping, [](auto& mapped) { return mapped.mask.has_value(); }))
      masked_tables.insert(plan.member.source);
  }
  for (const MemberPlan& plan : plans) {
    if (!request.is_whole) require_view_decided(source, plan, masked_tables);
  }
}

}  // namespace

MaskFlag::MaskFlag(const std::string& typed) {
  const auto [name, rule] = split_at_equals(typed);
  if (name.empty() || rule.empty())
    throw UsageError("--mask takes TABLE.COLUMN=RULE, not '{}'", typed);
  Strings parts = map_to(parse_names(name, '.'), [](const TypedName& part) {
    return part.quoted ? quote(part.text) : part.text;
  });
  columns = parts.back();
  parts.pop_back();
  tables = join(parts, ".");
  if (to_lower(rule) != "none") mask = Mask::parse(rule);
}

void apply_mask_flags(const TableRequest& request, std::vector<MemberPlan>& plans) {
  for (const std::string& typed : request.masks) {
    const MaskFlag flag(typed);
    if (flag.tables.empty())
      throw UsageError("--mask takes TABLE.COLUMN=RULE. For every table, write '*.{}'.", typed);
    bool is_named = false;
    for (MemberPlan& plan : plans) is_named = apply_flag(flag, plan) || is_named;
    if (is_named) continue;
    Strings names;
    for (const MemberPlan& plan : plans) {
      for (const RegisteredColumn& column : plan.registration.columns)
        names.push_back(spell(plan.registration.source.table) + "." + spell(column.name));
    }
    const std::string name = flag.tables + "." + flag.columns;
    throw UsageError("--mask names {}, which is no column of this command's tables.{}", name,
                     suggestion(name, names));
  }
}

void require_masks_possible(Source& source, Target& target, const SubscribeRequest& request,
                            const std::vector<MemberPlan>& plans, const std::vector<Member>& held) {
  // A snapshot's files have been written already.
  if (request.tables.presets.empty()) require_secrets_kept(source, target, request, plans, held);
  std::map<std::string, std::string> by_key;  // one column for each
  const auto add = [&by_key](const Member& member, const Mapping& mapping) {
    for (const MappedColumn& mapped : mapping) {
      if (mapped.mask_check && !mapped.dropped)
        by_key.emplace(*mapped.mask_check,
                       to_string(member.target) + "." + spell(mapped.target_name));
    }
  };
  for (const MemberPlan& plan : plans) {
    require_no_clear_rows(request, plan);
    add(plan.member, plan.mapping);
  }
  // A definition has all members, though it plans one at a time.
  if (by_key.empty() || request.is_whole) return;
  for (const Member& member : held) {
    if (!any_of(plans, [&member](auto& plan) { return plan.member.id() == member.id(); }))
      add(member, target.control.mapping(request.set, member.id()));
  }
  if (by_key.size() < 2) return;
  throw UsageError(
      "{} and {} would be masked with different keys. Give the key that the set has; or, to change "
      "it, repeat all of the set's --mask flags in one subscribe.",
      by_key.begin()->second, by_key.rbegin()->second);
}

}  // namespace synchpoint::apply
