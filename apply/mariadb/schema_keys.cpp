#include "apply/mariadb/schema_keys.hpp"

#include "apply/mariadb/schema_defaults.hpp"
#include "apply/mariadb/types.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool is_string(const ColumnType& type) {
  return (type.kind == TypeKind::Text || type.kind == TypeKind::Binary) && type.size;
}

int64_t unit_bytes(const ColumnType& type) {
  return type.kind == TypeKind::Text ? kBytesPerCharacter : 1;
}

int64_t wanted_bytes(const IndexPart& part, const ColumnType& type) {
  if (!is_string(type)) return kFixedKeyPartBytes;
  if (!part.prefix && is_mariadb_lob(type)) return kKeyBytes + 1;
  return part.prefix.value_or(*type.size) * unit_bytes(type);
}

// Returns whether any part had to be cut.
bool cut_to_fit(const TargetTable& table, Index& index) {
  const int64_t share =
      share_among(map_to(index.parts,
                         [&table](const IndexPart& part) {
                           return wanted_bytes(part, table.column(part.column).type);
                         }),
                  kKeyBytes);
  bool cut = false;
  for (IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (!is_string(type) || wanted_bytes(part, type) <= share) continue;
    part.prefix = std::min(share / unit_bytes(type), *type.size);
    cut = true;
  }
  return cut;
}

void shorten_types(const TargetTable& table, Addition& addition) {
  Index cut = addition.index;
  cut_to_fit(table, cut);
  for (const IndexPart& part : cut.parts) {
    if (!part.prefix) continue;
    ColumnType type = table.column(part.column).type;
    type.size = part.prefix;
    type.base = type.kind == TypeKind::Text ? "varchar" : "varbinary";
    type.declaration = fmt::format("{}({})", type.base, *part.prefix);
    addition.retyped.emplace(part.column, type);
  }
}

Fit fit_special_index(const TargetTable& table, const Index& index) {
  for (const IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (index.method == "FULLTEXT" ? type.kind != TypeKind::Text : is_string(type))
      return {fmt::format("the type of {} at the target is {}", spell(part.column), type.base)};
  }
  return {};
}

bool can_refer_to(const ColumnType& child, const ColumnType& parent) {
  if (is_mariadb_lob(child) || child.kind != parent.kind) return false;
  if (is_string(child)) return child.collation == parent.collation;
  return child.size == parent.size && child.scale == parent.scale &&
         mentions(child.declaration, "unsigned") == mentions(parent.declaration, "unsigned");
}

}  // namespace

Fit fit_mariadb_index(const TargetTable& table, Addition& addition, bool is_mariadb) {
  Index& index = addition.index;
  if (!index.method.empty()) return fit_special_index(table, index);
  for (IndexPart& part : index.parts) {
    const ColumnType& type = table.column(part.column).type;
    if (!is_string(type) || part.prefix >= type.size) part.prefix.reset();
  }
  if (addition.is_referred_to && table.created && !any_of(index.parts, &IndexPart::prefix))
    shorten_types(table, addition);
  // MariaDB keeps a long unique key by its hash.
  const bool cut =
      addition.retyped.empty() && !(index.unique && is_mariadb) && cut_to_fit(table, index);
  if (cut && index.unique)
    return {.loss = "MySQL compares only the beginnings of long values: " + parts_clause(index)};
  return {.loss = index.deferral.empty() ? "" : kCheckedAtOnce};
}

Fit fit_mariadb_reference(const TargetTable& table, Addition& addition) {
  Reference& key = addition.reference;
  if (key.on_delete == "SET DEFAULT" || key.on_update == "SET DEFAULT")
    return {"InnoDB has no SET DEFAULT"};
  if (any_of(addition.parent_types, is_mariadb_lob))
    return {"InnoDB cannot refer to a TEXT or BLOB; make the parent's column a VARCHAR"};
  for (size_t part = 0; part < key.columns.size(); ++part) {
    const Column& child = table.column(key.columns[part]);
    const ColumnType& parent = addition.parent_types[part];
    if (can_refer_to(child.type, parent)) continue;
    if (!table.created) {
      return {fmt::format("InnoDB needs {} to have its parent's type, {}", spell(child.name),
                          parent.declaration)};
    }
    addition.retyped.emplace(child.name, parent);
  }
  const bool was_full = std::exchange(key.match_full, false);
  const bool was_deferrable = !std::exchange(key.deferral, {}).empty();
  return {.loss = was_deferrable ? kCheckedAtOnce : was_full ? kNoMatchFull : ""};
}

}  // namespace synchpoint::apply
