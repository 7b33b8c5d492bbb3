#include "apply/engines/mariadb/collations.hpp"

#include <fmt/core.h>
#include <array>

#include "common/base/text.hpp"
#include "common/engines/mariadb/types.hpp"

namespace synchpoint::apply {
namespace {

// How the two servers name the rules of one language.
struct Language {
  std::string_view mysql;
  std::string_view mariadb;
};

constexpr auto kLanguages = std::to_array<Language>(
    {{"_cs", "_czech"},     {"_da", "_danish"},        {"_de_pb", "_german2"},
     {"_eo", "_esperanto"}, {"_es_trad", "_spanish2"}, {"_es", "_spanish"},
     {"_et", "_estonian"},  {"_hr", "_croatian"},      {"_hu", "_hungarian"},
     {"_is", "_icelandic"}, {"_la", "_roman"},         {"_lt", "_lithuanian"},
     {"_lv", "_latvian"},   {"_nb", "_danish"},        {"_nn", "_danish"},
     {"_pl", "_polish"},    {"_ro", "_romanian"},      {"_sk", "_slovak"},
     {"_sl", "_slovenian"}, {"_sv", "_swedish"},       {"_tr", "_turkish"},
     {"_vi", "_vietnamese"}});

bool has_part(std::string_view collation, std::string_view part) {
  return collation.find(part) != std::string_view::npos;
}

Language language_of(const std::string& collation) {
  for (const Language& language : kLanguages) {
    if (has_part(collation, fmt::format("{}_0900_", language.mysql)) ||
        has_part(collation, fmt::format("{}_", language.mariadb)))
      return language;
  }
  return {};
}

// Whether accents count, and whether letter case does.
std::string sensitivity_of(const std::string& collation) {
  const bool ignores_case = collation.ends_with("_ci");
  const bool ignores_accents =
      has_part(collation, "_ai_") || (ignores_case && !has_part(collation, "_as_"));
  return fmt::format("_a{}_c{}", ignores_accents ? 'i' : 's', ignores_case ? 'i' : 's');
}

}  // namespace

std::string Collations::for_source(const ColumnType& source) const {
  const std::string own =
      source.origin == Engine::Mariadb ? mariadb::NativeType(source.native).collation : "";
  if (own.empty() || own == "binary") return std::string(exact_);
  return has_(own) ? own : nearest_to(own);
}

std::string Collations::caseless() const {
  const std::string nearest = nearest_to("utf8mb4_0900_as_ci");
  return nearest.ends_with("_as_ci") ? nearest : std::string(exact_);
}

// The server's own version of the Unicode Collation Algorithm, as alike as it has it.
std::string Collations::nearest_to(const std::string& collation) const {
  if (collation.ends_with("_bin")) return std::string(exact_);
  const Language language = language_of(collation);
  const std::string sensitivity = sensitivity_of(collation);
  const bool pads = !has_part(collation, "_0900_") && !has_part(collation, "_nopad_");
  const char* padding = pads ? "" : "_nopad";
  const Strings candidates{
      fmt::format("utf8mb4_uca1400{}{}{}", language.mariadb, padding, sensitivity),
      fmt::format("utf8mb4{}_0900{}", language.mysql, sensitivity), "utf8mb4_0900" + sensitivity,
      sensitivity == "_ai_ci" ? fmt::format("utf8mb4_unicode_520{}_ci", padding)
                              : "utf8mb4_0900_as_cs"};
  for (const std::string& candidate : candidates) {
    if (has_(candidate)) return candidate;
  }
  return std::string(exact_);
}

Collations mariadb_collations() {
  return {"utf8mb4_nopad_bin", [](const std::string& collation) {
            return !has_part(collation, "_0900_") && charset_of(collation) != "gb18030";
          }};
}

std::string charset_of(std::string_view collation) {
  return std::string(collation.substr(0, collation.find('_')));
}

}  // namespace synchpoint::apply
