#include "apply/mapping/distribution.hpp"

#include "apply/mapping/expression.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

bool is_users(const SourceEngine& engine, const ColumnType& type) {
  const ColumnType there = engine.plain_type(type);
  return there.base != type.base || there.collation != type.collation;
}

// Whether what follows a column asks no more of it than its text can answer.
bool takes_it_as_text(Tokens after, bool has_labels) {
  const auto is = [after](size_t at, std::string_view word) {
    return at < after.size() && after[at].is(word);
  };
  if (is(0, "is") && (is(1, "null") || (is(1, "not") && is(2, "null")))) return true;
  size_t at = 0;
  while (is(at, ":")) ++at;
  if (is(0, "as") || is(0, "::")) at = 1;
  if (at > 0) return is(at, "text");
  if (!has_labels) return false;
  if (is(is(0, "not") ? 1 : 0, "in")) return true;
  std::string sign;
  for (; at < after.size() && after[at].kind == Token::Kind::Sign; ++at) sign += after[at].text;
  return (sign == "=" || sign == "<>" || sign == "!=") && at < after.size() &&
         after[at].kind == Token::Kind::Literal;
}

bool can_be_computed_anywhere(const SourceEngine& engine, const Registration& table,
                              const RegisteredColumn& generated) {
  return !engine.may_be_stored_otherwise(table, generated) && generated.type.built_in &&
         !is_users(engine, generated.type) &&
         !any_of(reads_of(generated.generation.value(), table).columns,
                 [&engine](auto* input) { return is_users(engine, input->type); });
}

class Judge {
 public:
  Judge(const Source& source, const Registration& table, bool sorts_alike)
      : source_(source), table_(table), sorts_alike_(sorts_alike) {}

  std::optional<std::string> need_of(const std::string& expression) const {
    const Reads reads = reads_of(expression, table_);
    for (const auto* columns : {&reads.columns, &reads.before_images}) {
      for (const RegisteredColumn* column : *columns) {
        if (auto need = need_of(*column, expression)) return need;
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> need_of_generated(const RegisteredColumn& column) const {
    if (can_be_computed_anywhere(*source_.engine, table_, column))
      return need_of(column.generation.value());
    return fmt::format(
        "the log omits the generated column {}, and it cannot be worked out without the source's "
        "own functions and types. Leave it out with --exclude-column",
        spell(column.name));
  }

 private:
  std::optional<std::string> need_of(const RegisteredColumn& column,
                                     const std::string& expression) const {
    if (column.generation) return need_of_generated(column);
    if (is_users(*source_.engine, column.type) && !is_taken_as_text(column, expression)) {
      return fmt::format(
          "{0} has a type or a collation that only the source has. Use it as CAST({0} AS text); a "
          "label can also be compared by =, <> or IN",
          spell(column.name));
    }
    if (column.type.kind != TypeKind::Text || !column.type.collation.empty() || sorts_alike_)
      return std::nullopt;
    return fmt::format(
        "{} is text, and the distribution database has another locale than the source. Create that "
        "with the source's",
        spell(column.name));
  }

  bool is_taken_as_text(const RegisteredColumn& column, const std::string& expression) const {
    if (source_.engine->plain_type(column.type).collation != column.type.collation) return false;
    const bool has_labels =
        source_.engine->meaning_of(table_.source, {.name = column.name, .type = column.type})
            .kind == Meaning::Kind::Labels;
    const std::vector<Token> tokens = tokenize(expression);
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool is_it = tokens[at].is_name() && (tokens[at].text == column.name ||
                                                  tokens[at].text == column.before_column);
      if (is_it && !takes_it_as_text(Tokens(tokens).subspan(at + 1), has_labels)) return false;
    }
    return true;
  }

  const Source& source_;
  const Registration& table_;
  bool sorts_alike_;  // the two databases
};

std::optional<std::string> need_of(const Source& source, const Registration& registration,
                                   const Member& member, const Mapping& mapping, bool sorts_alike) {
  if (member.kind->uploads())
    return "a replica's master marks each upload by a signal in the same transaction";
  if (registration.view)
    return "a view's rows cannot be read there. Subscribe to its tables, or add --refresh-only";
  const Judge judge(source, registration, sorts_alike);
  for (const auto& filter : {member.filter, member.change_filter}) {
    if (auto need = filter ? judge.need_of(*filter) : std::nullopt) return need;
  }
  for (const MappedColumn& mapped : live_columns(mapping)) {
    const RegisteredColumn* column =
        mapped.is_plain() ? source_column(registration, mapped) : nullptr;
    auto need = !mapped.is_plain()                        ? judge.need_of(mapped.expression)
                : column != nullptr && column->generation ? judge.need_of_generated(*column)
                                                          : std::nullopt;
    if (need) return need;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> need_to_be_beside(const Source& source, const Registration& registration,
                                             const Member& member, const Mapping& mapping) {
  if (!source.is_distributed() || !registration.is_captured()) return std::nullopt;
  const auto own = source.engine->default_collation();
  const auto need =
      need_of(source, registration, member, mapping,
              !own || own->options == source.store_engine().default_collation().value().options);
  if (!need) return std::nullopt;
  return fmt::format("{} cannot be fed from a distribution database: {}.",
                     to_string(registration.source), *need);
}

StoreNeed store_need(Source& source, const Registration& registration, const Member& member,
                     const Mapping& mapping) {
  if (source.is_distributed() || !registration.is_captured()) return StoreNeed::None;
  if (need_of(source, registration, member, mapping, true) ||
      uses_users_objects(source, registration, member, mapping))
    return StoreNeed::Source;
  return source.engine->default_collation() && need_of(source, registration, member, mapping, false)
             ? StoreNeed::Locale
             : StoreNeed::None;
}

bool can_be_computed(const SourceEngine& engine, const Registration& table,
                     const RegisteredColumn& generated) {
  return engine.has_changes_beside_tables() || can_be_computed_anywhere(engine, table, generated);
}

}  // namespace synchpoint::apply
