#include "apply/engines/mariadb/table_objects.hpp"

#include "apply/ports/schema.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

bool has_word(Tokens tokens, std::string_view word) {
  return any_of(tokens, [word](const Token& token) { return token.is(word); });
}

// " NAME=value" at the start of the table's options, where no comment can have it.
std::string without_option(std::string options, std::string_view name) {
  const size_t start = options.find(name);
  if (start != std::string::npos && start < options.find(" COMMENT="))
    options.erase(start, options.find_first_of(" \n", start + 1) - start);
  return options;
}

class TableSplitter {
  using Role = SchemaObject::Role;
  using Stage = SchemaObject::Stage;

 public:
  TableSplitter(std::string table, const std::string& create_table) : table_(std::move(table)) {
    const size_t start = create_table.find("(\n") + 2;
    const size_t end = create_table.find("\n)");
    for (const std::string& line : split(create_table.substr(start, end - start), '\n'))
      lines_.emplace_back(trim(line.substr(0, line.size() - (line.ends_with(',') ? 1 : 0))));
    const std::string tail = without_option(create_table.substr(end + 2), " AUTO_INCREMENT=");
    options_ = tail.substr(0, tail.find('\n'));
    partitioning_ = tail.substr(options_.size());
  }

  SchemaObjects run() {
    objects_.emplace_back();
    add_options();
    for (const std::string& line : lines_) {
      const std::vector<Token> tokens = tokenize(line, {.backslash_escapes = true});
      const Token* name = find_by(tokens, &Token::kind, Token::Kind::Name);
      if (name != nullptr && is_our_own(name->text) && !name->text.starts_with("ibmsnap_key_"))
        continue;
      if (name == tokens.data()) {
        add_column(line, name->text, tokens);
      } else if (name == nullptr || tokens[0].is("period")) {
        inline_.push_back(line);
      } else if (tokens[0].is("constraint")) {
        add_constraint(line, name->text, tokens[2].is("foreign"));
      } else {
        add_key(line, tokens[0].is("primary") ? "PRIMARY" : name->text, tokens);
      }
    }
    objects_.front() = {.kind = "table",
                        .name = spell(table_),
                        .bare_name = table_,
                        .home = TableName{"", table_},
                        .stage = Stage::Table,
                        .role = Role::HoldsRows,
                        .is_planned = true};
    // The server would number the rows' versions anew.
    if (has_own_period_) return std::move(objects_);
    objects_.front().create = {fmt::format("CREATE TABLE {} (\n  {}\n) ENGINE=InnoDB{}{}",
                                           quote(table_), join(inline_, ",\n  "),
                                           without_option(options_, " ENGINE="), partitioning_)};
    return std::move(objects_);
  }

 private:
  SchemaObject& add(const char* kind, const std::string& name, const std::string& action) {
    return objects_.emplace_back(
        SchemaObject{.kind = kind,
                     .name = name.empty() ? spell(table_) : spell(name) + " of " + spell(table_),
                     .bare_name = name,
                     .home = TableName{"", table_},
                     .is_planned = true,
                     .text = action,
                     .create = altering(action)});
  }

  Strings altering(const std::string& action) const {
    return {fmt::format("ALTER TABLE {} {}", quote(table_), action)};
  }

  // Another object has the comment in its statement.
  void note_comment(const std::string& column) {
    SchemaObject& comment = add("comment on", column, "");
    comment.is_planned = false;
    comment.create.clear();
  }

  void add_options() {
    const bool has_comment = options_.find(" COMMENT=") != std::string::npos;
    SchemaObject& options = add(
        "options of", "",
        replace_all(options_, " WITH SYSTEM VERSIONING", "") + (has_comment ? "" : " COMMENT=''"));
    options.alter = options.create;
    options.stage = Stage::Table;  // since its columns are spelt by its character set
    // Apply needs transactions.
    if (!options_.starts_with(" ENGINE=InnoDB")) {
      options.quiet_create = {"DO NULL"};
      options.wake = options.create;
    }
    if (has_comment) note_comment("");
    if (options_.find(" WITH SYSTEM VERSIONING") != std::string::npos) {
      SchemaObject& versioning = add("system versioning of", "", "ADD SYSTEM VERSIONING");
      versioning.is_planned = false;
      versioning.is_part_of_table = true;
    }
    if (partitioning_.empty()) return;
    SchemaObject& partitions = add("partitioning of", "", partitioning_);
    partitions.stage = Stage::Table;
    partitions.is_part_of_table = true;
    partitions.is_planned = false;
    partitions.alter = partitions.create;
    partitions.drop = altering("REMOVE PARTITIONING");
  }

  // MODIFY cannot make a virtual column of a stored one.
  void add_column(const std::string& line, const std::string& name, Tokens tokens) {
    const std::string placed = line + (previous_.empty() ? " FIRST" : " AFTER " + quote(previous_));
    const bool is_generated = has_word(tokens, "generated");
    SchemaObject& column = add("column", name, "MODIFY COLUMN " + placed);
    column.stage = Stage::Table;
    column.is_part_of_table = true;
    column.role = is_generated ? Role::Computes : Role::None;
    column.alter = has_word(tokens, "virtual")
                       ? altering(fmt::format("DROP COLUMN {}, ADD COLUMN {}", quote(name), placed))
                       : column.create;
    if (has_word(tokens, "comment")) note_comment(name);
    if (has_word(tokens, "auto_increment")) numbered_ = name;
    has_own_period_ = has_own_period_ || (is_generated && has_word(tokens, "row"));
    previous_ = name;
    inline_.push_back(line);
  }

  // A foreign key may need the index, so that is replaced in one statement.
  void add_key(const std::string& line, const std::string& name, Tokens tokens) {
    const bool is_unique = tokens[0].is("unique");
    const bool begins_with_number =
        !numbered_.empty() && line.find("(" + quote(numbered_)) != std::string::npos;
    const bool is_needed =
        name == "PRIMARY" || (is_unique && !has_primary_key_) || begins_with_number;
    has_primary_key_ = has_primary_key_ || name == "PRIMARY";
    SchemaObject& key = add("index", name, "ADD " + line);
    key.stage = is_needed ? Stage::Table : Stage::Rest;
    key.role = is_unique && !is_needed ? Role::Restricts : Role::None;
    key.is_part_of_table = is_needed;
    key.is_stand_in = is_our_own(name);
    key.alter = altering(fmt::format("DROP KEY {}, ADD {}", quote(name), line));
    key.drop = altering("DROP KEY " + quote(name));
    if (is_needed) inline_.push_back(line);
  }

  void add_constraint(const std::string& line, const std::string& name, bool is_foreign_key) {
    SchemaObject& constraint = add(is_foreign_key ? "foreign key" : "check", name, "ADD " + line);
    constraint.role = is_foreign_key ? Role::Refers : Role::Restricts;
    constraint.drop =
        altering((is_foreign_key ? "DROP FOREIGN KEY " : "DROP CONSTRAINT ") + quote(name));
  }

  std::string table_;
  Strings lines_;
  std::string options_;
  std::string partitioning_;
  Strings inline_;  // the lines that the table is created with
  std::string previous_;
  std::string numbered_;
  bool has_primary_key_ = false;
  bool has_own_period_ = false;
  SchemaObjects objects_;
};

}  // namespace

SchemaObjects mariadb_table_objects(const std::string& table, const std::string& create_table) {
  return TableSplitter(table, create_table).run();
}

}  // namespace synchpoint::apply
