#include "apply/commands/snapshot/schema_scripts.hpp"

#include "apply/engines/registry.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/schema/twin_tables.hpp"

namespace synchpoint::apply {
namespace {

bool is_long_type(const std::string& declaration) {
  const std::string base = tokenize(declaration).at(0).text;
  return base.ends_with("text") || base.ends_with("blob");
}

// The tables of one engine's script.
class TableScript {
 public:
  TableScript(const SchemaStyle& style, Source& source, const std::vector<MemberPlan>& plans,
              bool whole_schema)
      : style_(style), source_(source), plans_(plans) {
    const auto reader = schema_reader(*source.connection);
    for (const MemberPlan& plan : plans) {
      const auto schema = whole_schema ? reader->read(plan.member.source) : std::nullopt;
      schemas_[plan.member.source] = schema.value_or(TableSchema());
    }
    for (const SchemaObject& object : whole_schema ? reader->objects() : SchemaObjects()) {
      if (!object.is_planned && !object.is_vacant &&
          (!object.home || schemas_.contains(*object.home)))
        leave_out(object.title());
    }
  }

  std::string run() {
    for (const MemberPlan& plan : plans_) add_table(plan);
    for (const MemberPlan& plan : plans_) add_indexes(plan);
    for (const MemberPlan& plan : style_.adds_references ? plans_ : std::vector<MemberPlan>()) {
      for (const std::string& clause : references_of(plan))
        add(fmt::format("ALTER TABLE {} ADD {}", quote(name_of(plan)), clause));
    }
    return std::string(style_.preamble) + join(statements_, ";\n") + ";\n" + notes_;
  }

 private:
  void add(const std::string& statement) {
    if (!statement.empty() && !contains(statements_, statement)) statements_.push_back(statement);
  }
  void add_schema(const std::string& name) {
    if (!name.empty()) add("CREATE SCHEMA IF NOT EXISTS " + quote(name));
  }
  void leave_out(const std::string& what) {
    notes_ += "-- Not carried over: " + replace_all(replace_all(what, "\n", " "), "\r", " ") + "\n";
  }
  void leave_out(const MemberPlan& plan, const std::string& what) {
    leave_out(what + " of " + to_string(plan.member.source));
  }

  TableName name_of(const MemberPlan& plan) const {
    return {style_.like_source ? plan.member.mapped_name(plan.member.source.schema) : "",
            plan.member.target.table};
  }

  // Empty unless the copy has them all as they are.
  static Strings copies_of(const MemberPlan& plan, const Strings& columns) {
    Strings names;
    for (const std::string& name : columns) {
      const MappedColumn* mapped = find_by(plan.mapping, &MappedColumn::source_name, name);
      if (mapped == nullptr || !mapped->is_plain()) return {};
      names.push_back(mapped->target_name);
    }
    return names;
  }

  void add_table(const MemberPlan& plan) {
    const TableName name = name_of(plan);
    if (style_.like_source) {
      add_schema(name.schema);
      for (const TypeDefinition& type : needed_types(source_, plan.member.source, plan.mapping)) {
        add_schema(type.name.schema);
        add(type.create_statement());
      }
    }
    const auto original = source_.engine->describe(plan.member.source);
    std::string create = create_table_statement(
        name, *plan.member.kind, plan.mapping, plan.registration, original ? &*original : nullptr,
        [&](const std::vector<NewColumn>& columns) { return declare(plan, columns); });
    for (const std::string& clause : style_.adds_references ? Strings() : references_of(plan))
      create.insert(create.rfind("\n)"), ",\n  " + clause);
    add(create + std::string(style_.table_options));
    for (const Check& check : schemas_.at(plan.member.source).checks)
      leave_out(plan, "check " + check.expression);
  }

  Strings declare(const MemberPlan& plan, std::vector<NewColumn> columns) {
    const TableSchema& schema = schemas_.at(plan.member.source);
    const auto original_of = [&](const NewColumn& column) -> const ColumnSchema* {
      const MappedColumn* mapped = find_by(plan.mapping, &MappedColumn::target_name, column.name);
      return mapped->is_plain() ? find_by(schema.columns, &ColumnSchema::name, *mapped->source_name)
                                : nullptr;
    };
    for (NewColumn& column : columns) column.numbered = column.numbered && schema.columns.empty();
    Strings declarations = style_.declare(columns);
    const auto keys =
        std::count_if(columns.begin(), columns.end(), [](auto& each) { return each.is_key; });
    for (size_t place = 0; place < columns.size(); ++place) {
      const NewColumn& column = columns[place];
      const ColumnSchema* original = original_of(column);
      if (original == nullptr) continue;
      std::string& declaration = declarations[place];
      const auto is_in = [&](const Strings& names) { return contains(names, original->name); };
      const bool is_keyed =
          any_of(schema.indexes,
                 [&](auto& index) { return index.unique && is_in(index.columns()); }) ||
          any_of(schema.references, [&](auto& key) { return is_in(key.columns); });
      if (style_.limits_keys && is_keyed && is_long_type(declaration))
        declaration = style_.declare({{column.name, column.type, true}}).at(0);
      if (is_long_type(declaration)) long_columns_.emplace(plan.member.source, column.name);
      declaration += rules_of(plan, *original, column, declaration, keys == 1 && column.is_key);
    }
    return declarations;
  }

  std::string rules_of(const MemberPlan& plan, const ColumnSchema& original,
                       const NewColumn& column, const std::string& declaration, bool is_whole_key) {
    const std::string name = spell(original.name);
    if (original.generated) return leave_out(plan, "generation of " + name), "";
    if (original.stamps_updates) leave_out(plan, "ON UPDATE of " + name);
    std::string rules = original.not_null && !column.is_key ? " NOT NULL" : "";
    ColumnType type = column.type;
    type.declaration = declaration;
    type.base = tokenize(declaration).at(0).text;
    if (original.numbering) {
      if (!is_whole_key || type.base.find("int") == std::string::npos)
        return leave_out(plan, "numbering of " + name), rules;
      return rules + fmt::format(fmt::runtime(style_.numbering), original.numbering->next);
    }
    if (!original.default_value) return rules;
    DefaultValue value = *original.default_value;
    value.native = false;
    if (type.base == "datetime" && style_.limits_keys) {
      type.kind = TypeKind::DateTime;
      type.scale = parse_integer(tokenize(declaration + " (0)").at(2).text);
    }
    const auto sql = style_.default_sql(value, type);
    if (!sql) leave_out(plan, "default of " + name);
    return sql ? rules + " DEFAULT " + *sql : rules;
  }

  // Names are unique in a table on one engine, and in a database on another.
  void add_indexes(const MemberPlan& plan) {
    constexpr int64_t kPrefix = 191;
    constexpr size_t kLongestName = 63;
    const TableName table = name_of(plan);
    for (Index index : schemas_.at(plan.member.source).indexes) {
      const Strings columns = copies_of(plan, index.columns());
      if (index.is_primary || is_our_own(index.name)) continue;
      const bool has_prefix = any_of(index.parts, &IndexPart::prefix);
      if (columns.empty() || !index.obstacle.empty() || !index.method.empty() ||
          (has_prefix && index.unique)) {
        leave_out(plan, "index " + spell(index.name));
        continue;
      }
      for (size_t place = 0; place < columns.size(); ++place) {
        const bool is_cut =
            style_.limits_keys && long_columns_.contains({plan.member.source, columns[place]});
        index.parts[place] = {columns[place], index.parts[place].descending,
                              is_cut ? std::optional(kPrefix) : std::nullopt};
      }
      const bool is_free =
          !index.name.empty() && !contains(names_, index.name) && !any_of(plans_, [&](auto& each) {
            return same_letters(each.member.target.table, index.name);
          });
      names_.push_back(unused_name(is_free ? index.name : table.table + "_" + join(columns, "_"),
                                   kLongestName, names_));
      add(fmt::format("CREATE {}INDEX {} ON {} {}", index.unique ? "UNIQUE " : "",
                      quote(names_.back()), quote(table), parts_clause(index)));
    }
  }

  Strings references_of(const MemberPlan& plan) {
    Strings clauses;
    for (Reference key : schemas_.at(plan.member.source).references) {
      const MemberPlan* parent = find_by(
          plans_, [](auto& each) { return each.member.source; }, key.parent);
      const std::string what = "foreign key to " + to_string(key.parent);
      key.columns = copies_of(plan, key.columns);
      const bool has_parent = parent != nullptr && !parent->member.filter &&
                              schemas_.at(key.parent).has_key_on(key.parent_columns);
      key.parent_columns = has_parent ? copies_of(*parent, key.parent_columns) : Strings();
      if (key.columns.empty() || key.parent_columns.empty() || !key.obstacle.empty()) {
        leave_out(plan, what);
        continue;
      }
      key.parent = name_of(*parent);
      if (style_.limits_keys) key.deferral.clear();
      const std::string clause = reference_clause(key);
      clauses.push_back(clause.substr(clause.find("FOREIGN KEY (")));
    }
    return clauses;
  }

  const SchemaStyle& style_;
  Source& source_;
  const std::vector<MemberPlan>& plans_;
  std::map<TableName, TableSchema> schemas_;  // empty ones, unless they are wanted whole
  std::set<std::pair<TableName, std::string>> long_columns_;
  Strings names_;
  Strings statements_;
  std::string notes_;
};

// Each object comes after those whose names its statement has.
std::string twin_script(Source& source, const std::vector<MemberPlan>& plans) {
  SchemaObjects objects = objects_by_stage(source);
  std::erase_if(objects, [&plans](const SchemaObject& object) {
    return object.create.empty() || object.title() == "schema public" ||
           (object.home &&
            !any_of(plans, [&](auto& plan) { return plan.member.source == object.home; }));
  });
  std::multimap<std::string, size_t> by_name;
  for (size_t place = 0; place < objects.size(); ++place) {
    if (contains(Strings{"table", "view", "materialized view", "function", "type"},
                 objects[place].kind))
      by_name.emplace(objects[place].bare_name, place);
  }
  const auto writer = schema_writer(*source.connection);
  std::string script = writer->dump_preamble();
  std::vector<bool> is_begun(objects.size());
  const std::function<void(size_t)> add = [&](size_t place) {
    const SchemaObject& object = objects[place];
    if (is_begun[place]) return;
    is_begun[place] = true;
    // A function's code is not looked at until it runs.
    const std::string head = object.text.substr(
        0, object.kind == "function" ? object.text.find('$') : std::string::npos);
    for (const Token& token : tokenize(head)) {
      const auto [first, last] = by_name.equal_range(token.is_name() ? token.text : "");
      std::for_each(first, last, [&](const auto& entry) {
        if (objects[entry.second].stage <= std::max(object.stage, SchemaObject::Stage::Table))
          add(entry.second);
      });
    }
    if (!object.is_part_of_table) script += writer->as_dump(object.create);
  };
  for (size_t place = 0; place < objects.size(); ++place) add(place);
  return script;
}

}  // namespace

std::vector<FileFacts> write_schema_scripts(Source& source, const std::vector<MemberPlan>& plans,
                                            const std::filesystem::path& folder,
                                            bool whole_schema) {
  const bool has_twins = whole_schema && !any_of(plans, [](const MemberPlan& plan) {
                           return !mirrors_its_table(plan.member, plan.mapping);
                         });
  const std::string own =
      replace_all(to_lower(schema_reader(*source.connection)->product()), "mysql", "mariadb");
  return map_to(schema_styles(), [&](const SchemaStyle& style) {
    return write_file(folder, fmt::format("schema/{}.sql", style.engine),
                      has_twins && style.engine == own
                          ? twin_script(source, plans)
                          : TableScript(style, source, plans, whole_schema).run());
  });
}

}  // namespace synchpoint::apply
