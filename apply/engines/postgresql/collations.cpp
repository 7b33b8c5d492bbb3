#include "apply/engines/postgresql/collations.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// As ColumnType::collation has it.
constexpr std::string_view kSpeltName =
    "CAST(CAST(collnamespace AS regnamespace) AS text) || '.' || quote_ident(collname)";

std::string over_collations(std::string_view query) {
  return embedded_sql("postgresql/collations.sql") + std::string(query);
}

bool is_collatable(const ColumnType& type) {
  return type.kind == TypeKind::Text ||
         contains(Strings{"pg_catalog._text", "pg_catalog._varchar", "pg_catalog._bpchar"},
                  type.base);
}

}  // namespace

Collation database_collation(Connection& database) {
  const RowBatch found =
      database.query(over_collations("SELECT name, options FROM collations WHERE oid IS NULL"));
  Fields fields(found[0]);
  return {fields.text(), fields.text()};
}

std::string collation_options(Connection& database, int64_t oid) {
  return database
      .query_value(over_collations("SELECT options FROM collations WHERE oid = CAST(? AS oid)"),
                   {oid})
      .value_or("");
}

void TargetCollations::set_source_default(std::optional<Collation> collation) {
  if (!own_default_) own_default_ = database_collation(target_);
  if (collation && collation->options == own_default_->options) collation.reset();
  source_default_ = std::move(collation);
}

std::string TargetCollations::name_for(const ColumnType& source) {
  if (source.origin != Engine::Postgresql) return "";
  if (!source.collation.empty()) return find_named(source.collation).value_or(source.collation);
  return source_default_ && is_collatable(source) ? provide(*source_default_).value_or("") : "";
}

std::optional<std::string> TargetCollations::missing_for(const ColumnType& source) {
  if (source.origin != Engine::Postgresql) return std::nullopt;
  if (!source.collation.empty()) {
    if (find_named(source.collation)) return std::nullopt;
    return source.collation.substr(source.collation.find('.') + 1);
  }
  if (!source_default_ || !is_collatable(source) || provide(*source_default_)) return std::nullopt;
  return quote(source_default_->name);
}

std::optional<std::string> TargetCollations::find_named(const std::string& spelt) {
  return target_.query_value(
      fmt::format(
          "SELECT {} FROM pg_collation, parse_ident(CAST(? AS text)) AS parts "
          "WHERE collname = parts[cardinality(parts)] "
          "AND collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding())) "
          "ORDER BY collnamespace = to_regnamespace(quote_ident(parts[1])) DESC, oid LIMIT 1",
          kSpeltName),
      {spelt});
}

std::optional<std::string> TargetCollations::provide(const Collation& collation) {
  const auto find_alike = [&] {
    return target_.query_value(
        over_collations(fmt::format("SELECT {} FROM collations JOIN pg_collation USING (oid) WHERE "
                                    "options = ? ORDER BY collname <> name, oid LIMIT 1",
                                    kSpeltName)),
        {collation.options});
  };
  if (auto alike = find_alike()) return alike;
  try {
    std::optional<Savepoint> savepoint;
    if (target_.in_transaction()) savepoint.emplace(target_);
    target_.execute(fmt::format("CREATE COLLATION synchpoint_{:x} ({})",
                                hash_bytes(collation.options), collation.options));
    if (savepoint) savepoint->keep();
    return find_alike();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    log::debug("cannot create a collation like {}: {}", collation.name, error.what());
    return find_named(quote(collation.name));
  }
}

}  // namespace synchpoint::apply
