#include "apply/ports/schemaless_source.hpp"

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/base/table_finder.hpp"

namespace synchpoint::apply {
namespace {

bool varies(const std::string& expression) {
  static const Strings kWords{"now",
                              "rand",
                              "random",
                              "randomblob",
                              "uuid",
                              "sysdate",
                              "curdate",
                              "curtime",
                              "current_date",
                              "current_time",
                              "current_timestamp",
                              "localtime",
                              "localtimestamp",
                              "utc_date",
                              "utc_time",
                              "utc_timestamp",
                              "unix_timestamp",
                              "unixepoch"};
  return any_of(tokenize(expression), [](const Token& token) {
    return token.kind != Token::Kind::Name && contains(kWords, to_lower(token.text));
  });
}

}  // namespace

std::vector<TableName> SchemalessSource::as_tables(Strings names) {
  std::erase_if(names, [](const std::string& name) { return name.starts_with("ibmsnap_"); });
  return map_to(names, [](const std::string& name) { return TableName{"", name}; });
}

std::vector<ForeignKey> SchemalessSource::read_foreign_keys(const RowBatch& rows) {
  return map_to(rows, [](Row row) {
    Fields fields(row);
    return ForeignKey{{"", fields.text()}, {"", fields.text()}};
  });
}

std::optional<TableName> SchemalessSource::resolve_table(const std::string& spelt, bool /*only*/) {
  return TableFinder(readable_tables(), search_path()).find(spelt).value_or(TableName{"", spelt});
}

ExpressionFacts SchemalessSource::examine_expression(const std::string& rows,
                                                     const std::string& expression,
                                                     const std::optional<Strings>& groups) {
  const std::string tail = !groups           ? fmt::format(" AND ({}\n) IS NULL", expression)
                           : groups->empty() ? ""
                                             : " GROUP BY " + join(*groups, ", ");
  return {
      type_of(fmt::format("SELECT ({}\n) AS value FROM {} WHERE 1 = 0{}", expression, rows, tail)),
      varies(expression), mentions(expression, "select")};
}

}  // namespace synchpoint::apply
