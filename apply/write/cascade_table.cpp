#include "apply/write/cascade_table.hpp"

#include "apply/model/facts.hpp"
#include "apply/write/triggers.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// What folding makes of text that is more than printable ASCII. No text in lower case is that.
constexpr const char* kUnfolded = "'X'";

bool is_printable(std::string_view text) {
  return !any_of(text, [](char c) { return c < ' ' || c > '~'; });
}

// The log has a UUID as its bytes.
std::string as_uuid(std::string_view value) {
  if (!value.starts_with("\\x")) return std::string(value);
  std::string text(value.substr(2));
  for (const size_t at : {20, 16, 12, 8}) text.insert(std::min(at, text.size()), "-");
  return text;
}

bool is_key_type(TypeKind kind) {
  return contains(std::array{TypeKind::Integer, TypeKind::Decimal, TypeKind::Text, TypeKind::Binary,
                             TypeKind::Uuid, TypeKind::Date},
                  kind);
}

bool reads_any(const std::string& expression, const NamedValues& columns) {
  return any_of(columns,
                [&expression](const auto& column) { return mentions(expression, column.first); });
}

}  // namespace

CascadeTable::CascadeTable(Target& target, const CascadeTaker& taker)
    : target_(target), taker_(taker), member_(*taker.member), kind_(*member_.definition.kind) {}

std::optional<size_t> CascadeTable::index_of(const std::string& source_column) const {
  const MappedColumn* found = find_by(
      member_.mapping,
      [&](const MappedColumn& mapped) {
        return mapped.is_plain() && !mapped.before_image && !mapped.dropped &&
               to_lower(*mapped.source_name) == source_column;
      },
      true);
  if (found == nullptr || !is_key_type(found->type.kind)) return std::nullopt;
  return found - member_.mapping.data();
}

std::string CascadeTable::fact_column(std::string_view fact) const {
  const MappedColumn* found = find_by(member_.mapping, &MappedColumn::expression, fact);
  return found == nullptr ? "" : name(found - member_.mapping.data());
}

bool CascadeTable::needs_folding(size_t index) const {
  const ColumnType& type = member_.mapping[index].type;
  return type.kind == TypeKind::Text &&
         !target_.types.compares_like(type, member_.columns[index].column);
}

std::optional<std::string> CascadeTable::comparable(size_t index) const {
  if (!needs_folding(index)) return name(index);
  const TextEquality& equality = taker_.equalities[index];
  const std::string printable = target_.queries.is_printable(name(index));
  const bool is_exact = member_.columns[index].column.compares_exactly ||
                        (equality.ignores_case && member_.mapping[index].has_familiar_type());
  if (!equality.is_known || printable.empty() || !is_exact) return std::nullopt;
  const std::string text =
      equality.ignores_trailing_blanks ? "rtrim(" + name(index) + ")" : name(index);
  if (!equality.ignores_case) return text;
  return fmt::format("CASE WHEN {} THEN {} WHEN {} IS NOT NULL THEN {} END", printable,
                     target_.queries.lowered(text), name(index), kUnfolded);
}

std::optional<std::string> CascadeTable::equals(size_t index, std::string_view value) const {
  const auto column = comparable(index);
  const TypeKind kind = member_.mapping[index].type.kind;
  std::string text = kind == TypeKind::Uuid ? as_uuid(value) : std::string(value);
  if (const TextEquality& equality = taker_.equalities[index]; needs_folding(index)) {
    if (equality.ignores_case && !is_printable(text)) return std::nullopt;
    if (equality.ignores_case) text = to_lower(text);
    if (equality.ignores_trailing_blanks) text.erase(text.find_last_not_of(' ') + 1);
  }
  WrittenColumn written = member_.columns[index];
  if (kind == TypeKind::Text) written.rule.comparand = "?";
  const auto literal = literal_for(target_.queries, written, text);
  return column && literal ? std::optional(*column + " = " + *literal) : std::nullopt;
}

// Of a history: no truncation, and no change to its key or away from it, has come since.
std::string CascadeTable::is_latest() const {
  Strings same_key;
  Strings same_old_key;
  for (size_t index = 0; index < member_.mapping.size(); ++index) {
    const MappedColumn& mapped = member_.mapping[index];
    const MappedColumn* key = find_by(
        member_.mapping,
        [&mapped](auto& other) { return other.is_key && other.expression == mapped.expression; },
        true);
    if (key == nullptr) continue;
    (mapped.before_image ? same_old_key : same_key)
        .push_back(fmt::format("later.{} = {}.{}", name(index), quote(member_.table.name.table),
                               name(key - member_.mapping.data())));
  }
  const std::string operation = fact_column(kOperation);
  if (same_key.empty() || same_key.size() != same_old_key.size() || operation.empty() ||
      fact_column(kCommitSeq).empty() || fact_column(kIntentSeq).empty())
    return "";
  std::string condition = fmt::format("{0} <> 'D' AND {0} <> 'T'", operation);
  for (const std::string& ends_it :
       {join(same_key, " AND "), join(same_old_key, " AND "), "later." + operation + " = 'T'"}) {
    condition += fmt::format(
        " AND NOT EXISTS (SELECT 1 FROM {0} AS later WHERE {1} AND later.{3} >= {2}.{3} AND "
        "(later.{3} > {2}.{3} OR later.{4} > {2}.{4}))",
        quote(member_.table.name), ends_it, quote(member_.table.name.table),
        fact_column(kCommitSeq), fact_column(kIntentSeq));
  }
  return condition;
}

std::vector<Strings> CascadeTable::indexes() const {
  std::vector<Strings> indexes;
  if (!kind_.starts_full() || kind_.uploads()) return indexes;
  for (const CascadingKey& key : taker_.keys) {
    Strings parts;
    for (const std::string& column : key.child == taker_.source() ? key.columns : Strings()) {
      const auto index = index_of(column);
      if (const auto part = index ? comparable(*index) : std::nullopt)
        parts.push_back(part == name(*index) ? *part : "(" + *part + ")");
    }
    if (parts.size() == key.columns.size()) indexes.push_back(std::move(parts));
  }
  if (!kind_.appends() || is_latest().empty()) return indexes;
  for (const bool old : {false, true}) {
    Strings& parts = indexes.emplace_back();
    for (size_t index = 0; index < member_.mapping.size(); ++index) {
      const MappedColumn& mapped = member_.mapping[index];
      if (mapped.before_image == old && any_of(member_.mapping, [&mapped](auto& key) {
            return key.is_key && key.expression == mapped.expression;
          }))
        parts.push_back(name(index));
    }
  }
  indexes.push_back({fact_column(kOperation), fact_column(kCommitSeq)});
  return indexes;
}

std::optional<std::string> CascadeTable::rows_of(const CascadeStep& step) const {
  const Member& member = member_.definition;
  if (!kind_.starts_full() || kind_.uploads() || kind_.groups_rows() || member.change_filter)
    return std::nullopt;
  const std::string table = target_.queries.own_rows(member_.table);
  std::vector<Strings> terms(step.matches.size());
  for (size_t part = 0; part < step.key.columns.size(); ++part) {
    const auto index = index_of(step.key.columns[part]);
    for (size_t row = 0; row < terms.size(); ++row) {
      const auto term = index ? equals(*index, step.matches[row][part].value()) : std::nullopt;
      if (!term) return std::nullopt;
      terms[row].push_back(*term);
    }
    // The source's collation may call an accented letter equal to a plain one.
    if (needs_folding(index.value()) && taker_.equalities[*index].ignores_case &&
        target_.connection->query_flag(fmt::format("SELECT 1 FROM {} WHERE {} = {} LIMIT 1", table,
                                                   comparable(*index).value(), kUnfolded)))
      return std::nullopt;
  }
  const std::string matches =
      join(terms, " OR ", [](const Strings& each) { return join(each, " AND "); });
  if (!kind_.appends()) {
    const auto live = member_.live_rows();
    return fmt::format("{} WHERE ({}){}", table, matches, live ? " AND (" + *live + "\n)" : "");
  }
  const std::string latest = member.target_filter ? "" : is_latest();
  return latest.empty()
             ? std::nullopt
             : std::optional(fmt::format("{} WHERE ({}) AND {}", table, matches, latest));
}

std::optional<Select> CascadeTable::select(const CascadeStep& step, const Strings& columns) const {
  const auto rows = member_.definition.filter ? std::nullopt : rows_of(step);
  if (!rows) return std::nullopt;
  Select select{.from = *rows};
  for (const std::string& column : columns) {
    const auto index = index_of(column);
    if (!index) return std::nullopt;
    select.columns.push_back(target_.queries.key_as_text(member_.columns[*index].column));
  }
  return select;
}

// Expressions are in the source's SQL, so none must need computing again.
bool CascadeTable::can_follow(const CascadeStep& step) const {
  if (!step.sets && kind_.deletes_rows()) return true;
  const NamedValues sets = step.sets.value_or(NamedValues());
  if (reads_any(member_.definition.filter.value_or(""), sets)) return false;
  return !any_of(member_.mapping, [&](const MappedColumn& mapped) {
    if (mapped.is_plain())
      return mapped.is_key && kind_.marks_deletes() && sets.contains(to_lower(*mapped.source_name));
    const auto is_read = [&mapped](const Fact& fact) {
      return mentions(mapped.expression, fact.name);
    };
    const bool reads_old_value = any_of(tokenize(mapped.expression), [](const Token& token) {
      return token.is_name() && token.text.starts_with(kBeforePrefix);
    });
    return fact_of(mapped) == nullptr &&
           (reads_any(mapped.expression, sets) || any_of(all_facts(), is_read) || reads_old_value);
  });
}

std::optional<std::string> CascadeTable::new_value(size_t index, const Cascade& cascade,
                                                   const CascadeStep& step) const {
  const MappedColumn& mapped = member_.mapping[index];
  WrittenColumn written = member_.columns[index];
  if (written.column.type.kind == TypeKind::Text) written.rule.comparand = "?";
  const auto literal = [&](Field value) { return literal_for(target_.queries, written, value); };
  if (const Fact* fact = fact_of(mapped)) {
    if (fact->name == kCommitSeq) return std::to_string(cascade.position.value);
    if (fact->name == kOperation) return literal(step.sets ? "U" : "D");
    if (fact->name != kIntentSeq) return literal(cascade.facts.at(fact->name));
    return std::to_string(cascade.intent + appended_) +
           (kind_.appends() ? " + row_number() OVER ()" : "");
  }
  if (mapped.before_image) {
    const MappedColumn* own = find_by(
        member_.mapping,
        [&mapped](auto& other) {
          return !other.before_image && other.expression == mapped.expression;
        },
        true);
    const bool has_one = step.sets || member_.definition.before_images == BeforeImages::All;
    return own != nullptr && has_one ? name(own - member_.mapping.data()) : "NULL";
  }
  if (!step.sets || !mapped.is_plain() || mapped.dropped) return name(index);
  const auto value = step.sets->find(to_lower(*mapped.source_name));
  if (value == step.sets->end()) return name(index);
  return value->second && mapped.type.kind == TypeKind::Uuid ? literal(as_uuid(*value->second))
                                                             : literal(value->second);
}

// References may lead back to the deleted row, whose own change the log has.
std::string CascadeTable::sparing_origin(const Cascade& cascade) const {
  if (cascade.after || cascade.parent != taker_.source()) return "";
  Strings terms;
  for (const MappedColumn& mapped : member_.mapping) {
    if (!mapped.is_key) continue;
    const auto value = cascade.before.find(to_lower(mapped.source_name.value_or("")));
    const auto index = value != cascade.before.end() ? index_of(value->first) : std::nullopt;
    const auto term = index && value->second ? equals(*index, *value->second) : std::nullopt;
    if (!term) return "";
    terms.push_back(*term);
  }
  return terms.empty() ? "" : " AND NOT (" + join(terms, " AND ") + ")";
}

std::optional<int64_t> CascadeTable::apply(const Cascade& cascade, const CascadeStep& step) {
  const auto rows = can_follow(step) ? rows_of(step) : std::nullopt;
  if (!rows) return std::nullopt;
  require_no_unasked_triggers(target_, member_);
  Connection& connection = *target_.connection;
  if (!step.sets && kind_.deletes_rows()) return connection.execute("DELETE FROM " + *rows);

  if (std::exchange(last_cascade_, cascade.order()) != cascade.order()) appended_ = 0;
  Strings values;
  Strings assignments;
  std::vector<Column> untouched;
  for (size_t index = 0; index < member_.columns.size(); ++index) {
    const auto value = new_value(index, cascade, step);
    if (!value) return std::nullopt;
    values.push_back(*value);
    if (*value == name(index)) untouched.push_back(member_.columns[index].column);
    // MariaDB assigns from left to right, so old values are taken first.
    if (*value != name(index))
      assignments.insert(
          member_.mapping[index].before_image ? assignments.begin() : assignments.end(),
          name(index) + " = " + *value);
  }
  if (!kind_.appends()) {
    const std::string table = target_.queries.own_rows(member_.table);
    return connection.execute(fmt::format("UPDATE {} SET {}{}{}", table, join(assignments, ", "),
                                          target_.writes.sparing_stamps(untouched),
                                          rows->substr(table.size())));
  }
  const int64_t added = connection.execute(fmt::format(
      "INSERT INTO {} ({}) SELECT {} FROM {}{}", quote(member_.table.name),
      quote_list(member_.column_names()), join(values, ", "), *rows, sparing_origin(cascade)));
  appended_ += added;
  return appended_ <= cascade.spare_intents ? std::optional(added) : std::nullopt;
}

}  // namespace synchpoint::apply
