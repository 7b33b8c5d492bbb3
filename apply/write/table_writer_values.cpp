// How a TableWriter checks and converts each value, and what it says of one that it refuses.
#include "apply/write/table_writer.hpp"
#include "common/base/ranges.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

std::string shown(Field value, bool in_quotes) {
  if (const auto tagged = TaggedValue::of(value.value_or(""))) return tagged->describe();
  return value && in_quotes ? enquote(show_value(value), '\'') : show_value(value);
}

}  // namespace

std::string TableWriter::describe_row(Row row) const {
  constexpr size_t kShownWithoutKey = 3;
  Layout named = key_.empty() ? all_ : key_;
  if (key_.empty()) named.resize(std::min(named.size(), kShownWithoutKey));
  return fmt::format(
      "{} ({}) = ({})", key_.empty() ? "row" : "key",
      join(named, ", ", [&](size_t i) { return spell(member_.columns[i].column.name); }),
      join(named, ", ", [&](size_t i) { return shown(row[i], false); }));
}

std::string TableWriter::refusal(Row row, size_t column, const std::string& objection) const {
  const Column& target = member_.columns[column].column;
  return fmt::format(
      "{}: column {} ({}) cannot hold {}: {}. Change the column's type, or subscribe the table "
      "again and map {} with --column",
      describe_row(row), spell(target.name), target.type.declaration, shown(row[column], true),
      objection, spell(target.name));
}

void TableWriter::refuse(Row row, size_t column, const std::string& objection) const {
  const MemberError error(member_.table.name, refusal(row, column, objection), Fault::BadValue,
                          kUnfitValue);
  if (!row[column]) throw RefusedNull(error, member_.columns[column].column.name);
  throw MemberError(error);
}

Row TableWriter::converted(Row row, size_t width) {
  RowBatch& batch = converted_.try_emplace(width, width).first->second;
  batch.clear();
  convert(row, std::span(all_).first(width), batch);
  return batch[0];
}

void TableWriter::convert(Row row, std::span<const size_t> layout, RowBatch& batch) {
  const size_t start = batch.bytes().size();
  for (const size_t index : layout) {
    const Field value = row[index];
    if (checked_[index]) {
      const ValueRule& rule = member_.columns[index].rule;
      const Field settled = rule.settled(value, settled_);
      if (const auto objection = rule.objection(settled)) {
        if (const auto limit = outgrown_limit(index, value, settled))
          throw Outgrown(member_.definition, refusal(row, index, *objection), *limit,
                         member_.mapping[index]);
        refuse(row, index, *objection);
      }
      if (rule.foreign && value && !TaggedValue::of(*value)) has_had_text_[index] = true;
      rule.convert(settled, batch);
    } else {
      batch.add(value);
    }
    if (batch.bytes().size() - start > row_limit_.first) {
      refuse(row, index,
             fmt::format("a row may have {} bytes ({})", row_limit_.first, row_limit_.second));
    }
  }
}

std::optional<Outgrown::Limit> TableWriter::outgrown_limit(size_t index, Field value,
                                                           Field settled) const {
  if (outgrows_familiar_type(member_.mapping[index], settled)) return Outgrown::Limit::FamiliarType;
  if (has_outgrown_key(index, settled)) return Outgrown::Limit::KeyLength;
  return has_outgrown_text(index, value) ? std::optional(Outgrown::Limit::Text) : std::nullopt;
}

bool TableWriter::has_outgrown_key(size_t index, Field value) const {
  const Member& member = member_.definition;
  ValueRule unlimited = member_.columns[index].rule;
  unlimited.max_characters = unlimited.max_bytes = std::nullopt;
  return index < member_.key_width && member.created_target && !member.pending_change &&
         target_.ddl.can_widen_keys() &&
         member_.columns[index].column.type.base.starts_with("var") && !unlimited.objection(value);
}

bool TableWriter::has_outgrown_text(size_t index, Field value) const {
  const auto tagged = TaggedValue::of(value.value_or(""));
  return tagged && tagged->storage == TaggedValue::Class::Blob && !has_had_text_[index] &&
         member_.definition.created_target && target_.versions == nullptr &&
         member_.mapping[index].type.kind == TypeKind::Text &&
         member_.columns[index].column.type.kind == TypeKind::Text;
}

bool TableWriter::passes_as_is(const RowBatch& rows) const {
  const auto passes = [&](size_t index) {
    if (!checked_[index]) return true;
    const ValueRule& rule = member_.columns[index].rule;
    if (rule.form != ValueRule::Form::AsIs || rule.foreign || rule.expands_exponent) return false;
    for (const Row row : rows) {
      if (rule.objection(row[index])) return false;
    }
    return true;
  };
  return rows.width() == all_.size() && rows.bytes().size() <= row_limit_.first &&
         std::ranges::all_of(all_, passes);
}

// A NULL that does not belong is refused by the server, and then looked for row by row.
bool TableWriter::can_pass_packed(const Connection& source) const {
  const std::string_view format = source.packed_format();
  if (detail_ == ErrorDetail::Row || format.empty() ||
      format != target_.connection->packed_format())
    return false;
  return !any_of(all_, [this](size_t index) {
    const ColumnType& from = member_.mapping[index].type;
    auto [column, rule] = member_.columns[index];
    rule.not_null = rule.not_null && column.nullable;
    return !rule.takes_all_as_is() || from.base != column.type.base ||
           !target_.types.packs_portably(from);
  });
}

}  // namespace synchpoint::apply
