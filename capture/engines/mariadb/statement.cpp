#include "capture/engines/mariadb/statement.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::capture {
namespace {

using Kind = Statement::Kind;
using Words = std::initializer_list<std::string_view>;

bool has_any(Tokens tokens, Words words) {
  return any_of(tokens, [words](const Token& token) {
    return token.kind == Token::Kind::Word && contains(words, token.text);
  });
}

bool has_phrase(Tokens tokens, Words words) {
  return std::search(tokens.begin(), tokens.end(), words.begin(), words.end(),
                     [](const Token& token, std::string_view word) { return token.is(word); }) !=
         tokens.end();
}

// Table options need no commas between them, so these may stand anywhere in a clause. Another
// engine may lose rows, or keep those of a transaction that is rolled back.
bool changes_storage(Tokens clause) {
  if (has_phrase(clause, {"system", "versioning"})) return true;
  if (has_any(clause.first(std::min<size_t>(clause.size(), 1)),
              {"add", "drop", "change", "modify", "rename", "alter", "order"}))
    return false;  // a column may be called engine
  for (size_t at = 0; at + 1 < clause.size(); at = after_group(clause, at)) {
    if (!clause[at].is("engine")) continue;
    const size_t name = clause[at + 1].is("=") && at + 2 < clause.size() ? at + 2 : at + 1;
    if (to_lower(clause[name].text) != "innodb") return true;
  }
  return false;
}

// A table option, or work on the table's indexes or partitions, that leaves every row as it is.
bool is_harmless_clause(const Token& first) {
  static const Strings kWords = split(
      "alter algorithm lock force engine comment auto_increment row_format key_block_size default "
      "character charset collate enable disable order partition remove coalesce rebuild analyze "
      "optimize check stats_persistent stats_auto_recalc stats_sample_pages page_compressed "
      "page_compression_level compression encrypted encryption encryption_key_id tablespace "
      "autoextend_size avg_row_length checksum delay_key_write max_rows min_rows pack_keys",
      ' ');
  return first.kind == Token::Kind::Word && contains(kWords, first.text);
}

class Parser {
 public:
  Parser(std::string_view sql, const std::string& database,
         const std::function<TableName(TableName)>& own_name)
      : sql_(sql), database_(database), own_name_(own_name) {}

  Statement parse(Tokens tokens) {
    rest_ = tokens;
    while (take({"set", "statement"})) skip_past("for");
    result_.database = own_name_({database_, ""}).schema;
    result_.kind = read_kind();
    if (result_.kind != Kind::Write && result_.kind != Kind::Truncate && !result_.selects)
      return std::move(result_);
    for (const Token& token : tokens) {
      if (token.is_name() && !contains(result_.words, to_lower(token.text)))
        result_.words.push_back(to_lower(token.text));
    }
    return std::move(result_);
  }

 private:
  bool at_any(Words words) const { return !rest_.empty() && has_any(rest_.first(1), words); }

  bool at_phrase(Words words) const {
    return rest_.size() >= words.size() && has_phrase(rest_.first(words.size()), words);
  }

  bool take(Words words) {
    if (!at_phrase(words)) return false;
    rest_ = rest_.subspan(words.size());
    return true;
  }

  void skip_past(std::string_view word) {
    while (!rest_.empty() && !take({word})) rest_ = rest_.subspan(1);
  }

  void skip_condition() {
    if (!take({"if", "exists"})) take({"if", "not", "exists"});
  }

  void skip_wait() {
    if (!take({"nowait"}) && take({"wait"})) name();
  }

  // A word keeps its letter case.
  std::string name() {
    if (rest_.empty()) return "";
    const Tokens first = rest_.first(1);
    rest_ = rest_.subspan(1);
    return first[0].kind == Token::Kind::Word ? text_of(sql_, first) : first[0].text;
  }

  TableName table() {
    TableName named{database_, name()};
    if (take({"."})) named = {named.table, name()};
    return result_.tables.emplace_back(own_name_(named));
  }

  Kind with_subject(Kind kind) {
    result_.subject = to_lower(kind >= Kind::XaStart ? text_of(sql_, rest_) : name());
    return kind;
  }

  Kind read_kind() {
    if (take({"begin"})) return rest_.empty() ? Kind::Begin : Kind::Write;
    if (take({"commit"})) return Kind::Commit;
    if (take({"savepoint"})) return with_subject(Kind::Savepoint);
    if (take({"rollback", "to"})) return with_subject(Kind::RollbackTo);
    if (take({"rollback"})) return Kind::Rollback;
    if (take({"xa", "start"})) return Kind::XaStart;
    if (take({"xa", "end"})) return with_subject(Kind::XaEnd);
    if (take({"xa", "commit"})) return with_subject(Kind::XaCommit);
    if (take({"xa", "rollback"})) return with_subject(Kind::XaRollback);
    if (take({"create"})) return read_create();
    if (take({"drop"})) return read_drop();
    if (take({"alter"})) return read_alter();
    if (take({"rename"}))
      return take({"table"}) || take({"tables"}) ? read_renames() : read_other_object();
    if (take({"truncate"})) {
      take({"table"});
      table();
      return Kind::Truncate;
    }
    return is_administration() ? Kind::Harmless : Kind::Write;
  }

  // ANALYZE before anything but TABLE runs that statement.
  bool is_administration() {
    if (take({"analyze"}) || take({"optimize"}) || take({"repair"})) {
      if (!take({"no_write_to_binlog"})) take({"local"});
      return at_any({"table", "tables", "view"});
    }
    if (take({"set"})) return at_any({"password", "role"}) || at_phrase({"default", "role"});
    return rest_.empty() || at_any({"grant", "revoke", "flush", "install", "uninstall", "release"});
  }

  Kind read_index_table() {
    skip_past("on");
    table();
    return Kind::Alter;
  }

  Kind read_database() {
    skip_condition();
    result_.tables.push_back(own_name_({name(), ""}));
    return Kind::DropDatabase;
  }

  Kind read_other_object() {
    result_.drops_detour = has_any(rest_, {"view", "trigger", "function", "procedure", "package"});
    return harmless_if_known_object();
  }

  // The word for the object may follow others, such as DEFINER.
  Kind harmless_if_known_object() const {
    return has_any(rest_, {"view",     "trigger",    "function",  "procedure", "package",
                           "event",    "user",       "role",      "database",  "schema",
                           "sequence", "server",     "temporary", "fulltext",  "spatial",
                           "vector",   "tablespace", "instance",  "library",   "resource"})
               ? Kind::Harmless
               : Kind::Write;
  }

  Kind read_create() {
    const bool replaces = take({"or", "replace"});
    take({"unique"});
    result_.drops_index = replaces;
    if (take({"index"})) return read_index_table();
    if (replaces && (take({"database"}) || take({"schema"}))) return read_database();
    const bool is_temporary = take({"temporary"});
    if (!take({"table"})) {
      result_.adds_trigger = has_any(rest_, {"trigger"});
      return replaces ? read_other_object() : harmless_if_known_object();
    }
    result_.selects = has_any(rest_, {"select"}) || has_phrase(rest_, {"values", "("}) ||
                      has_phrase(rest_, {"values", "row"});
    result_.creates_temporary = is_temporary;
    if (is_temporary) return Kind::Harmless;
    result_.is_conditional = take({"if", "not", "exists"});
    table();
    return replaces ? Kind::Replace : Kind::Create;
  }

  Kind read_drop() {
    result_.drops_index = take({"index"});
    if (result_.drops_index) return read_index_table();
    if (take({"database"}) || take({"schema"})) return read_database();
    if (!take({"table"}) && !take({"tables"})) return read_other_object();
    skip_condition();
    do table();
    while (take({","}));
    return Kind::Drop;
  }

  Kind read_renames() {
    skip_condition();
    do {
      const TableName from = table();
      skip_past("to");
      result_.renames.emplace_back(from, table());
    } while (take({","}));
    return Kind::Rename;
  }

  Kind read_alter() {
    take({"online"});
    result_.moves_rows = take({"ignore"});
    if (result_.moves_rows) result_.rewrite = "IGNORE";
    if (!take({"table"})) return read_other_object();
    skip_condition();
    table();
    skip_wait();
    const Tokens clauses = rest_;
    read_partition_edit();
    for (const Tokens clause : split_at(clauses, ",")) {
      rest_ = clause;
      if (has_any(clause, {"references"}) && has_any(clause, {"cascade", "set"}))
        result_.adds_cascade = true;
      const bool keeps_rows = at_phrase({"convert", "to"}) || at_phrase({"drop", "primary"});
      if (read_clause() && !changes_storage(clause)) continue;
      result_.rewrite = text_of(sql_, clause.first(std::min<size_t>(clause.size(), 2)));
      result_.moves_rows = result_.moves_rows || !keeps_rows;
    }
    // That holds for the rows that are there, if the column is new.
    if (has_phrase(clauses, {"set", "default"})) {
      for (ColumnEdit& edit : result_.columns) {
        edit.fills_rows = edit.fills_rows || !edit.old_name;
        edit.constant.reset();
      }
    }
    return Kind::Alter;
  }

  void read_partition_edit() {
    using Edit = PartitionEdit::Kind;
    if (!has_any(rest_, {"partition", "partitioning"}) || at_phrase({"add", "partition"})) return;
    const bool is_unchecked = has_any(rest_, {"without"});
    PartitionEdit& edit = result_.partitions;
    edit.kind =
        take({"drop", "partition"}) || take({"convert", "partition"}) ? Edit::Drop
        : take({"reorganize", "partition"})                           ? Edit::Reorganize
        : take({"truncate", "partition"}) || (take({"exchange", "partition"}) && !is_unchecked)
            ? Edit::Refill
            : Edit::Other;
    if (edit.kind == Edit::Other) return;
    skip_condition();
    do {
      edit.names.push_back(at_any({"all"}) ? "" : to_lower(name()));
    } while (take({","}));
  }

  // Each returns false if the clause may change rows.
  bool read_clause() {
    if (take({"add"})) return read_addition();
    if (take({"drop"})) return read_removal();
    if (take({"rename"})) return read_rename();
    if (const bool renames = take({"change"}); renames || take({"modify"})) {
      take({"column"});
      skip_condition();
      const std::string old_name = name();
      define(old_name, renames ? name() : old_name);
      return true;
    }
    if (at_any({"exchange", "convert"}) && has_any(rest_, {"table"})) {
      skip_past("table");
      table();
      return false;
    }
    // Rows whose value is on none of the new lists are dropped.
    if (take({"reorganize"})) return !has_phrase(rest_, {"values", "in"});
    return rest_.empty() || is_harmless_clause(rest_.front());
  }

  bool read_addition() {
    if (!take({"column"})) {
      if (at_any({"system"}) && has_any(rest_, {"versioning"})) return false;
      if (at_any({"index", "key", "constraint", "primary", "unique", "foreign", "fulltext",
                  "spatial", "check", "partition"}) ||
          take({"period", "for"}))
        return true;
    }
    skip_condition();
    const bool is_list = !rest_.empty() && rest_.front().is("(") && rest_.back().is(")");
    for (const Tokens definition :
         is_list ? split_at(rest_.subspan(1, rest_.size() - 2), ",") : std::vector{rest_}) {
      rest_ = definition;
      if (!at_any({"index", "key", "constraint", "primary", "unique", "foreign", "check"}))
        define(std::nullopt, name());
    }
    return true;
  }

  bool read_removal() {
    if (!take({"column"})) {
      if (at_any({"primary", "partition"}) || take({"system", "versioning"})) return false;
      result_.drops_index = result_.drops_index || at_any({"index", "key", "constraint"});
      if (at_any({"index", "key", "constraint", "foreign", "check"}) || take({"period", "for"}))
        return true;
    }
    skip_condition();
    result_.columns.push_back({.old_name = name()});
    return true;
  }

  bool read_rename() {
    if (at_any({"index", "key"})) return true;
    if (take({"column"})) {
      skip_condition();
      const std::string old_name = name();
      take({"to"});
      result_.columns.push_back({old_name, name()});
      return true;
    }
    if (!take({"to"}) && !take({"as"})) take({"="});
    const TableName from = result_.tables.front();
    result_.renames.emplace_back(from, table());
    return true;
  }

  void define(const std::optional<std::string>& old_name, const std::string& new_name) {
    std::string type = to_lower(name());
    // Text that has passed through bytes can come back in another character set.
    if (has_phrase(rest_, {"set", "binary"}) || has_phrase(rest_, {"charset", "binary"}) ||
        has_phrase(rest_, {"collate", "binary"}) || has_any(rest_, {"byte"}))
      type = "binary";
    if (!rest_.empty() && rest_.front().is("("))
      type += replace_all(text_of(sql_, rest_.first(after_group(rest_, 0))), " ", "");
    const bool is_computed = has_any(rest_, {"as", "auto_increment", "serial"}) || type == "serial";
    const bool is_required = has_phrase(rest_, {"not", "null"}) || has_any(rest_, {"key"});
    const bool has_default = has_any(rest_, {"default"}) && !has_phrase(rest_, {"default", "null"});
    // A TIMESTAMP may turn NULL into the present.
    const bool takes_the_time =
        type.starts_with("timestamp") && (is_required || !has_any(rest_, {"null"}));
    result_.columns.push_back(
        {old_name, new_name, type,
         is_computed || takes_the_time || (!old_name && (is_required || has_default))});
    if (!old_name && !is_computed && (is_required || has_default))
      read_constant(result_.columns.back());
  }

  void read_constant(ColumnEdit& edit) {
    edit.constant = "";
    if (!has_any(rest_, {"default"})) return;
    skip_past("default");
    if (take({"true"})) {
      edit.constant = "1";
    } else if (take({"false"})) {
      edit.constant = "0";
    } else {
      const std::string sign = take({"-"}) ? "-" : "";
      const size_t length =
          rest_.size() > 2 && rest_[1].is(".") ? 3 : std::min<size_t>(rest_.size(), 1);
      const std::string spelt = text_of(sql_, rest_.first(length));
      edit.is_quoted = spelt.starts_with('\'');
      const bool is_plain =
          edit.is_quoted ? sign.empty() && !contains(spelt, '\\') : is_plain_number(spelt);
      if (!is_plain) return edit.constant.reset();
      edit.constant = edit.is_quoted ? rest_.front().text : sign + spelt;
      rest_ = rest_.subspan(length);
    }
    if (!rest_.empty() &&
        !at_any({"not", "null", "comment", "after", "first", "check", "collate", "invisible"}))
      edit.constant.reset();
  }

  std::string_view sql_;
  const std::string& database_;
  const std::function<TableName(TableName)>& own_name_;
  Tokens rest_;
  Statement result_;
};

}  // namespace

Statement parse_statement(std::string_view sql, const Lexicon& lexicon, const std::string& database,
                          const std::function<TableName(TableName)>& own_name) {
  return Parser(sql, database, own_name).parse(tokenize(sql, lexicon));
}

}  // namespace synchpoint::capture
