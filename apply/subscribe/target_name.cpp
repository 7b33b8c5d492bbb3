#include "apply/subscribe/target_name.hpp"

#include "common/base/error.hpp"

namespace synchpoint::apply {

std::string target_spelling(const TargetTypes& engine, const TypedName& typed) {
  return engine.fold_column("A") == "A" ? typed.folded() : typed.text;
}

TableName parse_target_name(TargetTypes& engine, const std::string& typed, std::string_view flag,
                            const std::string& default_schema) {
  const std::vector<TypedName> parts = parse_names(typed, '.');
  if (parts.size() > 2) throw UsageError("--{} takes TABLE or SCHEMA.TABLE", flag);
  return {parts.size() == 2
              ? engine.schema_for(default_schema, target_spelling(engine, parts.front()))
              : default_schema,
          target_spelling(engine, parts.back())};
}

}  // namespace synchpoint::apply
