#include "apply/mapping/familiar_types.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/mapping/target_tables.hpp"

namespace synchpoint::apply {
namespace {

// A key must not take two of the source's for one.
bool suits_key(Source& source, const ColumnType& type, const Meaning& meaning) {
  using Kind = Meaning::Kind;
  if (meaning.kind == Kind::CaselessText) return source.engine->equality_of(type).ignores_case;
  return meaning.kind != Kind::Json && meaning.kind != Kind::DateTime && meaning.kind != Kind::Uuid;
}

std::optional<std::string> familiar_type(Source& source, Target& target, const Member& member,
                                         const Column& column, const MappedColumn& mapped) {
  const Meaning meaning = source.engine->meaning_of(member.source, column);
  if (meaning.kind == Meaning::Kind::None ||
      (meaning.kind == Meaning::Kind::CaselessText && member.has_exact_text) ||
      (mapped.is_key && !suits_key(source, mapped.type, meaning)))
    return std::nullopt;
  const Strings types =
      target.types.familiar_types(member.target, member.kind->new_column(mapped), meaning);
  const size_t outgrown =
      std::count(member.outgrown_columns.begin(), member.outgrown_columns.end(), column.name);
  return outgrown < types.size() ? std::optional(types[outgrown]) : std::nullopt;
}

}  // namespace

void choose_familiar_types(Source& source, Target& target, const Member& member,
                           const Registration& registration, const Mapping& before,
                           Mapping& mapping) {
  if (are_alike(source, target) || !member.is_plain_copy() || registration.ccd ||
      !target.types.can(Ability::DefineTables))
    return;
  // The rows that are there would not have NULL in a new column of such a type.
  if (target.versions != nullptr && !before.empty() && !awaits_rebuild(target, member)) return;
  for (MappedColumn& mapped : mapping) {
    if (mapped.dropped || mapped.type_is_users) continue;
    if (!mapped.is_plain()) {
      mapped.target_type.reset();
      continue;
    }
    const MappedColumn* old = find_by(before, &MappedColumn::column_id, mapped.column_id);
    if (old == nullptr) old = find_by(before, &MappedColumn::target_name, mapped.target_name);
    const bool is_retyped = old != nullptr && member.created_target &&
                            (!old->type.is_declared_as(mapped.type) || old->type_is_users);
    if (old != nullptr && !is_retyped && !mapped.target_type) continue;
    mapped.target_type = familiar_type(
        source, target, member,
        {mapped.column_id.value_or(0), mapped.source_name.value(), mapped.type}, mapped);
  }
}

}  // namespace synchpoint::apply
