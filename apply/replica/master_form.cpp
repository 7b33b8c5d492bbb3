#include "apply/replica/master_form.hpp"

#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

// Only SQLite tags values, and only another SQLite file can take them so.
std::string without_tag(const TaggedValue& tagged, std::string_view text,
                        const ColumnType& master) {
  if (master.kind == TypeKind::Binary)
    return tagged.is_number() ? std::string(text) : "\\x" + to_lower(tagged.payload);
  // A double that stands for a decimal has 15 digits of that; the rest come from arithmetic.
  std::string rounded;
  if (master.kind == TypeKind::Decimal && tagged.storage == TaggedValue::Class::Real)
    text = rounded = fmt::format("\xFFr{:.15g}", tagged.real());
  const TypeKind meant = master.kind == TypeKind::Boolean ? TypeKind::Integer : master.kind;
  std::string buffer;
  return std::string(
      settle_foreign({.foreign = ValueRule::Foreign{meant, TypeKind::Text}}, text, buffer).value());
}

bool is_single(const ColumnType& type) { return type.kind == TypeKind::Float && type.size == 4; }

std::string_view as_truth(std::string_view text) {
  return text == "1" ? "t" : text == "0" ? "f" : text;
}

std::string_view as_digit(std::string_view text) {
  return text == "t" ? "1" : text == "f" ? "0" : text;
}

}  // namespace

void add_in_master_form(Field value, const ColumnType& replica, const ColumnType& master,
                        RowBatch& out) {
  const bool master_tags = master.system().is_loose;
  if (!value || (replica.origin == master.origin && replica.kind == master.kind))
    return out.add(value);
  std::string_view text = *value;
  std::string plain;
  if (const auto tagged = TaggedValue::of(text)) text = plain = without_tag(*tagged, text, master);

  if (master.kind == TypeKind::Boolean) return out.add(as_truth(text));
  if (replica.kind == TypeKind::Boolean) return out.add(as_digit(text));
  if (master.kind == TypeKind::Instant && text.ends_with("+00:00")) text.remove_suffix(3);
  if (replica.kind == TypeKind::Instant && master.kind != TypeKind::Instant &&
      text.ends_with("+00"))
    text.remove_suffix(3);
  // MariaDB reads a FLOAT's digits as a double first, and the shortest ones of the largest are too
  // large.
  if (const auto single =
          is_single(replica) && is_single(master) ? parse_float(text) : std::nullopt)
    return out.add(fmt::format("{}", static_cast<double>(*single)));
  // SQLite's own reading of digits can be off in the last bit.
  if (master_tags && master.kind == TypeKind::Float && replica.kind == TypeKind::Float)
    out.buffer().append("\xFFr");
  out.add(text);
}

ValueRule master_rule(TargetTypes& master, const ColumnType& type, const Column& column) {
  ValueRule rule = master.rule_for(type, column).value_or(ValueRule());
  if (!master.has_typed_columns()) return rule;
  rule.foreign = {
      .source = type.kind, .target = type.kind, .no_zero_byte = !type.system().allows_zero_byte};
  // A replica's column may be less strict, so even the master's own type limits its values.
  if (column.type.kind == TypeKind::Integer && !rule.range && rule.binding == Binding::Integer &&
      type.kind == TypeKind::Integer)
    rule.range = integer_range(sizeof(int64_t));
  return rule;
}

}  // namespace synchpoint::apply
