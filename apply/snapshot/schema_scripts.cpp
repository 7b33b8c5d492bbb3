#include "apply/snapshot/schema_scripts.hpp"

#include "apply/member/target_ddl.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

std::string script_for(const SchemaStyle& style, Source& source,
                       const std::vector<MemberPlan>& plans) {
  Strings statements;
  const auto add = [&statements](const std::string& statement) {
    if (!statement.empty() && !contains(statements, statement)) statements.push_back(statement);
  };
  const auto add_schema = [&add](const std::string& name) {
    if (!name.empty()) add("CREATE SCHEMA IF NOT EXISTS " + quote(name));
  };

  for (const MemberPlan& plan : plans) {
    const TableName name{
        style.like_source ? plan.member.mapped_name(plan.member.source.schema) : "",
        plan.member.target.table};
    if (style.like_source) {
      add_schema(name.schema);
      for (const TypeDefinition& type : needed_types(source, plan.member.source, plan.mapping)) {
        add_schema(type.name.schema);
        add(type.create_statement());
      }
    }
    const auto original = source.engine->describe(plan.member.source);
    add(create_table_statement(name, plan.member.form, plan.mapping, plan.registration,
                               original ? &*original : nullptr, style.declare) +
        std::string(style.table_options));
  }
  return std::string(style.preamble) + join(statements, ";\n") + ";\n";
}

}  // namespace

std::vector<FileFacts> write_schema_scripts(Source& source, const std::vector<MemberPlan>& plans,
                                            const std::filesystem::path& folder) {
  return map_to(schema_styles(), [&](const SchemaStyle& style) {
    return write_file(folder, fmt::format("schema/{}.sql", style.engine),
                      script_for(style, source, plans));
  });
}

}  // namespace synchpoint::apply
