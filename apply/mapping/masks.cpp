#include "apply/mapping/masks.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "apply/model/mask.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// With all the digits that a column of the type prints. Empty if that cannot hold it.
std::optional<std::string> number_for(const ColumnType& type, std::string text) {
  if (!is_plain_number(text) || text.ends_with('.')) return std::nullopt;
  if (type.kind == TypeKind::Integer) {
    const auto number = parse_integer(text);
    const ValueRule::Range range = integer_range(type.size.value_or(8));
    if (number < range.least || number > range.most) return std::nullopt;
    return std::to_string(number.value());
  }
  if (type.kind == TypeKind::Decimal && !type.scale) return text;
  if (!contains(text, '.')) text += '.';
  const int64_t digits = std::ssize(text) - static_cast<int64_t>(text.find('.')) - 1;
  const int64_t wanted = type.kind == TypeKind::Float ? digits + 1 : *type.scale;
  if (digits > wanted) return std::nullopt;
  text.append(wanted - digits, '0');
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

// In the source's SQL. Empty if it is no value of the type.
std::optional<std::string> constant_for(Source& source, const ColumnType& type,
                                        const std::string& text) {
  if (type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal ||
      type.kind == TypeKind::Float)
    return number_for(type, text);
  if (type.kind == TypeKind::Boolean) {
    if (contains(Strings{"true", "t", "1"}, to_lower(text))) return "TRUE";
    if (contains(Strings{"false", "f", "0"}, to_lower(text))) return "FALSE";
    return std::nullopt;
  }
  const std::string literal =
      source.connection->dialect().literal(type.kind == TypeKind::Uuid ? to_lower(text) : text);
  const SourceEngine& engine = *source.engine;
  try {
    if (source.connection->query_value("SELECT " +
                                       engine.as_text(engine.typed(literal, type), type)))
      return literal;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
  }
  return std::nullopt;
}

void fit_mask(Source& source, const Member& member, const RegisteredColumn& column,
              MappedColumn& mapped) {
  const Mask mask = Mask::parse(mapped.mask.value());
  const std::string name = to_string(member.source) + "." + spell(column.name);
  if (mapped.is_key && !mask.is_keyed()) {
    throw UsageError(
        "{} is in the key, so its mask must keep different values different. Take hash or email.",
        name);
  }
  const auto type = mask.type_for(column.type);
  const auto expression = mask.reads_value()              ? std::optional(spell(column.name))
                          : mask.rule == Mask::Rule::Null ? "NULL"
                          : type ? constant_for(source, *type, mask.argument)
                                 : std::nullopt;
  if (!type || !expression) {
    throw UsageError("the mask {} does not suit {}, which is {}. Give it another with --mask.",
                     mask.text(), name, column.type.shown());
  }
  mapped.type = *type;
  mapped.expression = *expression;
  mapped.comparable = !mapped.before_image;
}

// The source's columns that hold what a mask hides, each with the name of the masked one.
using HiddenColumns = std::map<const RegisteredColumn*, std::string>;

HiddenColumns hidden_columns(Source& source, const Registration& registration,
                             const Mapping& mapping) {
  HiddenColumns hidden;
  for (const MappedColumn& mapped : mapping) {
    const RegisteredColumn* column =
        mapped.mask ? live_column_named(registration, mapped.source_name.value()) : nullptr;
    if (column == nullptr) continue;
    hidden.emplace(column, column->name);
    const auto inputs = stored_inputs(quote(column->name), registration);
    if (inputs.size() == 1 && *inputs.begin() != nullptr)
      hidden.emplace(*inputs.begin(), (*inputs.begin())->name);
  }
  // The registration does not call a column generated if the log has its values.
  const auto table =
      hidden.empty() ? std::nullopt : source.connection->describe(registration.source);
  for (size_t known = 0; table && std::exchange(known, hidden.size()) < hidden.size();) {
    for (const Column& column : table->columns) {
      const auto input = std::ranges::find_if(hidden, [&column](const auto& each) {
        return column.generation && mentions(*column.generation, each.first->name);
      });
      const RegisteredColumn* generated = live_column_named(registration, column.name);
      if (input != hidden.end() && generated != nullptr) hidden.emplace(generated, input->second);
    }
  }
  return hidden;
}

void require_no_way_around(Source& source, const Registration& registration,
                           const Mapping& mapping) {
  const auto hidden = hidden_columns(source, registration, mapping);
  for (const MappedColumn& mapped : hidden.empty() ? Mapping() : mapping) {
    if (mapped.mask) continue;
    const Reads reads = reads_of(mapped.expression, registration);
    auto inputs = stored_inputs(mapped.expression, registration);
    inputs.insert(reads.columns.begin(), reads.columns.end());
    inputs.insert(reads.before_images.begin(), reads.before_images.end());
    for (const RegisteredColumn* input : inputs) {
      if (!hidden.contains(input)) continue;
      throw UsageError(
          "the column {} of {} is made from {}, and would give away what the mask hides. Mask it "
          "too, or leave it out.",
          spell(mapped.target_name), to_string(registration.source), spell(hidden.at(input)));
    }
  }
}

void require_same_key(const Member& member, const MappedColumn& mapped) {
  if (!mapped.mask_check || mapped.mask_check == mask_key_check()) return;
  throw UsageError(
      "{} was masked with another key. Give that one; or, to change the key, repeat the set's "
      "subscribe with its --mask flags.",
      to_string(member.target));
}

}  // namespace

void fit_masks(Source& source, const Registration& registration, const Member& member,
               Mapping& mapping) {
  for (MappedColumn& mapped : mapping) {
    if (!mapped.mask || mapped.dropped) continue;
    const RegisteredColumn* column = live_column_named(registration, mapped.source_name.value());
    if (column != nullptr) fit_mask(source, member, *column, mapped);
  }
  require_no_way_around(source, registration, live_columns(mapping));
}

void add_masks(Select& select, const Member& member,
               const std::vector<const MappedColumn*>& places) {
  std::vector<std::optional<std::pair<Mask, ColumnType>>> masks(select.columns.size());
  for (size_t index = 0; index < places.size(); ++index) {
    const MappedColumn* mapped = places[index];
    if (mapped == nullptr || !mapped->mask) continue;
    require_same_key(member, *mapped);
    masks.at(index).emplace(Mask::parse(*mapped->mask), mapped->type);
  }
  if (!any_of(masks, [](const auto& mask) { return mask.has_value(); })) return;
  select.rework = [masks](const RowBatch& clear) {
    Masker masker;
    RowBatch masked(clear.width());
    for (const Row row : clear) {
      for (size_t index = 0; index < masks.size(); ++index) {
        const auto& mask = masks[index];
        masked.add(mask ? masker.apply(mask->first, mask->second, row[index]) : row[index]);
      }
    }
    return masked;
  };
}

bool keeps_values_apart(const MappedColumn& mapped) {
  return !mapped.mask || Mask::parse(*mapped.mask).is_keyed();
}

}  // namespace synchpoint::apply
