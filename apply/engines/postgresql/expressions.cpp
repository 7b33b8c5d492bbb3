#include "apply/engines/postgresql/expressions.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/session.hpp"

namespace synchpoint::apply {
namespace {

// A literal such as 'today' becomes a time when it is parsed, so the view no longer has it.
bool has_read_the_clock(Connection& database, const std::string& expression,
                        const std::optional<std::string>& view) {
  return any_of(tokenize(expression), [&](const Token& token) {
    const Strings words{"now", "today", "yesterday", "tomorrow"};
    if (token.kind != Token::Kind::Literal ||
        !any_of(words, [&token](auto& word) { return mentions(token.text, word); }))
      return false;
    return database.query_flag("SELECT strpos(pg_get_viewdef(CAST(? AS oid)), ?) = 0",
                               {view, enquote(token.text, '\'')});
  });
}

// A query of the parts of the `text` of an array, a range or a composite, by a step of
// labels_of_type.sql. The last two quote a part that needs it, and double its quotes and
// backslashes.
std::string parts_in(const std::string& text, std::string_view step) {
  if (step == "elements") return fmt::format("SELECT unnest(CAST({} AS text[]))", text);
  const bool is_range = step == "bounds";
  return fmt::format(
      R"sql(SELECT coalesce(regexp_replace(m[1], '(["\\])\1', '\1', 'g'), nullif(m[2], '')) )sql"
      R"sql(FROM regexp_matches({}, '[{}(,](?:"((?:[^"]|"")*)"|([^{}"(),]*))', 'g') )sql"
      "WITH ORDINALITY AS found (m, place) WHERE place = {}",
      text, is_range ? "[" : "", is_range ? "][" : "", is_range ? "place" : step);
}

}  // namespace

// Only a view keeps an expression's type with its limits. A WHERE clause refuses aggregates and
// functions that return sets.
ExpressionFacts examine_in_view(Connection& database, const std::string& rows,
                                const std::string& expression,
                                const std::optional<Strings>& groups) {
  const Transaction scope(database);
  postgresql::require_same_meaning(
      database, fmt::format("SELECT ({}\n) AS synchpoint_meaning FROM {}{}", expression, rows,
                            groups && !groups->empty() ? " GROUP BY " + join(*groups, ", ") : ""));
  database.execute(fmt::format(
      "CREATE TEMPORARY VIEW synchpoint_expression AS SELECT ({}\n) AS value FROM {} {}",
      expression, rows,
      groups ? fmt::format("GROUP BY {} HAVING ({}\n) IS NULL",
                           groups->empty() ? "()" : join(*groups, ", "), expression)
             : fmt::format("WHERE ({}\n) IS NULL", expression)));
  const auto oid =
      database.query_value("SELECT CAST(to_regclass('pg_temp.synchpoint_expression') AS oid)");
  const RowBatch facts = database.query(embedded_sql("postgresql/view_varies.sql"), {oid});
  Fields fields(facts[0]);
  const auto view = postgresql::describe_by_oid(database, oid.value_or("0"));
  if (!view || view->columns.empty()) throw Failure("the server does not describe {}", expression);
  return {view->columns.front().type,
          fields.flag() || has_read_the_clock(database, expression, oid), fields.flag(),
          fields.flag()};
}

std::optional<std::string> with_labels_checked(Connection& source, const std::string& value,
                                               const ColumnType& type) {
  Strings strays;
  // Asked each time, since a label that is added is in use at once.
  for (const Row row :
       source.query_often(embedded_sql("postgresql/labels_of_type.sql"), {type.base})) {
    Fields fields(row);
    const std::string labels = fields.text();
    std::string part = "v";
    std::string from = "(SELECT) AS whole";
    for (const std::string& step : split(fields.text(), ' ')) {
      if (step.empty()) continue;
      from += fmt::format(", LATERAL ({0}) AS {1}_ ({1}_)", parts_in(part, step), part);
      part += '_';
    }
    strays.push_back(
        fmt::format("(SELECT {0} FROM {1} WHERE {0} <> ALL (CAST({2} AS text[])) LIMIT 1)", part,
                    from, labels));
  }
  if (strays.empty()) return std::nullopt;
  // The cast to a number fails as one to the enum would.
  return fmt::format(
      "(SELECT coalesce(CAST(CAST('the source has no label ' || coalesce({}) AS int) AS text), v) "
      "FROM CAST({} AS text) AS v)",
      join(strays, ", "), value);
}

}  // namespace synchpoint::apply
