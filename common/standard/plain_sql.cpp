#include "common/standard/plain_sql.hpp"

#include "common/standard/catalog.hpp"

namespace synchpoint::standard {
namespace {

// The name with which `text` begins, as the catalogue has it. Ours have no schema and no blank.
std::string leading_name(const Product& product, std::string_view text) {
  const TypedName name = parse_names(text.substr(0, text.find(' ')), '.').back();
  return product.upper_case && !name.quoted ? to_upper(name.text) : name.text;
}

PlainSql without_limit(const std::string& sql) {
  constexpr std::string_view kLimit = " LIMIT ";
  const size_t at = sql.starts_with("SELECT ") ? sql.rfind(kLimit) : std::string::npos;
  const auto count = at == std::string::npos
                         ? std::nullopt
                         : parse_integer(trim(std::string_view(sql).substr(at + kLimit.size())));
  if (!count) return {sql};
  return {sql.substr(0, at), static_cast<size_t>(*count)};
}

}  // namespace

std::optional<PlainSql> make_plain(Session& session, const std::string& sql) {
  std::string_view rest = sql;
  const auto takes = [&rest](std::string_view words) {
    const bool found = rest.starts_with(words);
    if (found) rest.remove_prefix(words.size());
    return found;
  };
  const auto name = [&] { return leading_name(session.product(), rest); };
  const auto only_if = [&rest](bool needed, std::string_view verb) {
    return needed ? std::optional(PlainSql{fmt::format("{} {}", verb, rest)}) : std::nullopt;
  };
  if (takes("CREATE TABLE IF NOT EXISTS "))
    return only_if(!has_table(session, {"", name()}), "CREATE TABLE");
  if (takes("DROP TABLE IF EXISTS "))
    return only_if(has_table(session, {"", name()}), "DROP TABLE");
  if (takes("CREATE INDEX IF NOT EXISTS ")) {
    const std::string table = leading_name(session.product(), rest.substr(rest.find(" ON ") + 4));
    return only_if(!has_index(session, table, name()), "CREATE INDEX");
  }
  return without_limit(sql);
}

}  // namespace synchpoint::standard
