#include "apply/mapping/view_query.hpp"

#include <span>
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

using ColumnName = ViewQuery::ColumnName;

Tokens unwrapped(Tokens tokens) {
  while (tokens.size() > 2 && tokens.front().is("(") && after_group(tokens, 0) == tokens.size())
    tokens = tokens.subspan(1, tokens.size() - 2);
  return tokens;
}

std::optional<ColumnName> column_name(Tokens tokens) {
  if (tokens.size() == 1 && tokens[0].is_name()) return ColumnName{"", tokens[0].text};
  if (tokens.size() != 3 || !tokens[0].is_name() || !tokens[1].is(".") || !tokens[2].is_name())
    return std::nullopt;
  return ColumnName{tokens[0].text, tokens[2].text};
}

// A varchar is compared as (name)::text.
std::optional<ColumnName> compared_column(Tokens tokens) {
  const bool is_cast =
      tokens.size() > 3 && tokens.back().is("text") && tokens[tokens.size() - 2].is(":");
  return column_name(unwrapped(is_cast ? tokens.first(tokens.size() - 3) : tokens));
}

// AS may be left out after a column or a call.
Tokens without_alias(Tokens item) {
  const Tokens before_as = split_at(item, "as").front();
  if (before_as.size() < std::max<size_t>(item.size(), 2) || !item.back().is_name())
    return before_as;
  const Tokens rest = item.first(item.size() - 1);
  const bool is_keyword = any_of(Strings{"end", "isnull", "notnull"},
                                 [&item](auto& word) { return item.back().is(word); }) ||
                          rest.back().is("not");
  return !is_keyword && (column_name(rest) || rest.back().is(")") || rest.back().is("end")) ? rest
                                                                                            : item;
}

bool begins_join(const Token& token) {
  return any_of(Strings{",", "join", "inner", "cross", "natural", "left", "right", "full"},
                [&token](auto& word) { return token.is(word); });
}

void require_plain(Tokens tokens) {
  static const std::vector<std::pair<std::string_view, std::string_view>> kRefused{
      {"with", "WITH"},     {"group", "GROUP BY"},
      {"having", "HAVING"}, {"limit", "LIMIT"},
      {"offset", "OFFSET"}, {"fetch", "FETCH"},
      {"union", "UNION"},   {"intersect", "INTERSECT"},
      {"except", "EXCEPT"}, {"window", "a window"},
      {"for", "FOR"}};
  for (const auto& [word, what] : kRefused) {
    // As in "timestamp with time zone".
    if (word == "with" ? tokens.front().is(word) : split_at(tokens, word).size() > 1)
      throw UsageError("has {}", what);
  }
  if (!tokens.front().is("select")) throw UsageError("is no plain SELECT");
  for (const char* name : {"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}) {
    if (any_of(tokens, [name](const Token& token) { return token.is(name); }))
      throw UsageError("uses the system column {}", name);
  }
  if (tokens[1].is("distinct")) throw UsageError("has DISTINCT");
  if (any_of(tokens.subspan(1), [](const Token& token) { return token.is("select"); }))
    throw UsageError("has a subquery");
}

class Parser {
 public:
  Parser(std::string_view sql, ViewQuery& query) : sql_(sql), query_(query) {}

  void parse(Tokens tokens) {
    require_plain(tokens);
    const std::vector<Tokens> halves =
        split_at(split_at(tokens, "order").front().subspan(1), "from");
    if (halves.size() != 2 || halves.front().empty()) throw UsageError("reads no table");
    query_.select_list = text(halves.front());
    for (const Tokens item : split_at(halves.front(), ",")) {
      const Tokens expression = without_alias(item);
      query_.items.push_back({text(expression), column_name(expression)});
    }
    const std::vector<Tokens> clauses = split_at(halves.back(), "where");
    query_.from = text(clauses.front());
    parse_from(clauses.front());
    if (clauses.size() == 1) return;
    query_.where = "(" + text(clauses.back()) + ")";
    find_equalities(clauses.back());
  }

 private:
  std::string text(Tokens tokens) const { return text_of(sql_, tokens); }

  // Without recursion, since the text may nest to any depth.
  void find_equalities(Tokens condition) {
    for (std::vector<Tokens> pending{condition}; !pending.empty();) {
      const std::vector<Tokens> parts = split_at(unwrapped(pending.back()), "and");
      pending.pop_back();
      if (parts.size() > 1) {
        pending.insert(pending.end(), parts.rbegin(), parts.rend());
        continue;
      }
      const std::vector<Tokens> sides = split_at(parts.front(), "=");
      const auto left = compared_column(sides.front());
      const auto right = compared_column(sides.back());
      if (sides.size() == 2 && left && right) query_.equalities.emplace_back(*left, *right);
    }
  }

  // Returns the number of tokens that it took.
  size_t parse_table(Tokens tokens) {
    const bool only = tokens.front().is("only");
    const size_t first = only ? 1 : 0;
    size_t end = first + (first + 2 < tokens.size() && tokens[first + 1].is(".") ? 3 : 1);
    ViewQuery::Table table{text(tokens.subspan(first, end - first)), tokens[end - 1].text, only};
    const Strings keywords{"on", "using", "tablesample"};
    if (end < tokens.size() && tokens[end].is("as")) ++end;
    if (end < tokens.size() && tokens[end].is_name() && !begins_join(tokens[end]) &&
        !any_of(keywords, [&](auto& word) { return tokens[end].is(word); }))
      table.alias = tokens[end++].text;
    if (end < tokens.size() && tokens[end].is("("))
      throw UsageError("reads a function, or renames a table's columns");
    query_.tables.push_back(std::move(table));
    return end;
  }

  void parse_condition(bool is_using, Tokens group) {
    if (!is_using) {
      query_.conditions.push_back(text(group));
      return find_equalities(group);
    }
    // Without a table, a name stands for the first that has it.
    for (const Tokens name : split_at(unwrapped(group), ",")) {
      query_.equalities.emplace_back(ColumnName{"", name.front().text},
                                     ColumnName{query_.tables.back().alias, name.front().text});
    }
  }

  void parse_from(Tokens tokens) {
    bool expects_table = true;
    for (size_t at = 0; at < tokens.size();) {
      const Token& token = tokens[at];
      if (token.is("left") || token.is("right") || token.is("full"))
        throw UsageError("has an outer join");
      if (token.is("on") || token.is("using")) {
        size_t end = after_group(tokens, at + 1);
        while (token.is("on") && end < tokens.size() && !begins_join(tokens[end]) &&
               !tokens[end].is(")") && !tokens[end].is("on"))
          end = after_group(tokens, end);
        parse_condition(token.is("using"), tokens.subspan(at + 1, end - at - 1));
        at = end;
      } else if (token.is("(") || token.is(")") || token.is(",") || token.is("cross") ||
                 token.is("inner") || token.is("join")) {
        expects_table = !token.is(")");
        ++at;
      } else if (std::exchange(expects_table, false) && token.is_name() && !token.is("lateral")) {
        at += parse_table(tokens.subspan(at));
      } else {
        throw UsageError("has more than tables and their inner joins after FROM");
      }
    }
  }

  std::string_view sql_;
  ViewQuery& query_;
};

}  // namespace

ViewQuery::ViewQuery(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  const Tokens statement = split_at(tokens, ";").front();
  if (statement.size() < 2) throw UsageError("reads no table");
  Parser(sql, *this).parse(statement);
}

}  // namespace synchpoint::apply
