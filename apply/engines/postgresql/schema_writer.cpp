#include "apply/engines/postgresql/engine.hpp"
#include "apply/engines/postgresql/schema_objects.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/dialect.hpp"

namespace synchpoint::apply {
namespace {

using Kind = DefaultValue::Kind;

// An index entry has at most 2704 bytes, and a character up to four.
constexpr int64_t kLongestIndexedText = 600;

std::string clock_sql(const DefaultValue& value, const ColumnType& type) {
  const bool local = value.zone == DefaultValue::Zone::Local;
  const std::string moment = local ? "LOCALTIMESTAMP" : "(CURRENT_TIMESTAMP AT TIME ZONE 'UTC')";
  if (type.kind == TypeKind::Text) {
    return fmt::format("to_char({}, '{}')", moment,
                       value.kind == Kind::Now     ? "YYYY-MM-DD HH24:MI:SS"
                       : value.kind == Kind::Today ? "YYYY-MM-DD"
                                                   : "HH24:MI:SS");
  }
  if (value.kind == Kind::Now) {
    const std::string now = type.kind == TypeKind::Instant ? "CURRENT_TIMESTAMP" : moment;
    // The column would round it, perhaps into the future.
    return type.scale == 0 ? "date_trunc('second', " + now + ")" : now;
  }
  if (value.kind == Kind::Today) return local ? "CURRENT_DATE" : "CAST(" + moment + " AS date)";
  return local ? "LOCALTIME" : "CAST(" + moment + " AS time)";
}

std::string default_sql(const DefaultValue& value, const ColumnType& type) {
  if (value.native) return "(" + value.sql + ")";
  if (value.reads_clock()) return clock_sql(value, type);
  switch (value.kind) {
    case Kind::EpochSeconds: return "floor(extract(epoch FROM CURRENT_TIMESTAMP))";
    case Kind::Uuid: return "gen_random_uuid()";
    case Kind::Instant: return "'" + value.value + "+00'";
    case Kind::Bytes: return "'\\x" + value.value + "'";
    default: break;
  }
  if (type.kind == TypeKind::Binary) return "'\\x" + to_hex(value.value) + "'";
  return enquote(value.value, '\'');
}

std::string index_statement(const std::string& table, const Index& index) {
  const bool is_plain = index.definition.empty() && !any_of(index.parts, &IndexPart::descending);
  // Only a constraint can be deferred.
  if (!index.deferral.empty() || (index.is_constraint && is_plain)) {
    return fmt::format("ALTER TABLE {} ADD CONSTRAINT {} UNIQUE ({}) {}", table, quote(index.name),
                       quote_list(index.columns()), index.deferral);
  }
  return fmt::format("CREATE {}INDEX {} ON {} {}", index.unique ? "UNIQUE " : "", quote(index.name),
                     table, index.definition.empty() ? parts_clause(index) : index.definition);
}

// The source's own values come with their stamps, so it leaves Apply's writes alone. Rows are
// compared by their bytes, since not every type has an =.
void add_update_stamp(const TargetTable& table, const std::string& column, Strings& all) {
  const TableName& name = table.shape.name;
  const std::string base = fmt::format("{}_{}_stamp", name.table, column);
  const std::string own = base.size() > postgresql::kMaxNameBytes ? shortened_name(base) : base;
  const std::string function = quote(TableName{name.schema, own});
  const std::string code = fmt::format(
      "\n-- {0}\nBEGIN\n  IF NEW.{1} IS NOT DISTINCT FROM OLD.{1} AND NEW *<> OLD THEN\n    "
      "NEW.{1} := {2};\n  END IF;\n  RETURN NEW;\nEND\n",
      kStampMark, quote(column), clock_sql({Kind::Now}, table.column(column).type));
  all.push_back(
      fmt::format("CREATE OR REPLACE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql AS {}",
                  function, enquote(code, '\'')));
  all.push_back(fmt::format(
      "CREATE OR REPLACE TRIGGER {} BEFORE UPDATE ON {} FOR EACH ROW WHEN "
      "(current_setting('synchpoint.apply', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION {}()",
      quote(own), quote(name), function));
}

// The highest value is looked up again, since a script may be run long after it was printed.
std::string number_setting(const TargetTable& table, const ColumnSchema& column,
                           const std::string& sequence) {
  return fmt::format("SELECT setval({}, greatest({}, CAST(max({}) AS bigint) + 1), false) FROM {}",
                     enquote(sequence, '\''), column.numbering->next, quote(column.name),
                     quote(table.shape.name));
}

// What follows ALTER TABLE, for all but indexes and numbering.
std::string alteration(const TargetTable& table, const Addition& addition) {
  const ColumnSchema& column = addition.column;
  switch (addition.kind) {
    case Addition::Kind::Check: return "ADD " + check_clause(addition.check);
    case Addition::Kind::Reference: return "ADD " + reference_clause(addition.reference);
    case Addition::Kind::NotNull: return "ALTER COLUMN " + quote(column.name) + " SET NOT NULL";
    default:
      return fmt::format("ALTER COLUMN {} SET DEFAULT {}", quote(column.name),
                         default_sql(*column.default_value, table.column(column.name).type));
  }
}

class PostgresqlWriter final : public SchemaWriter {
 public:
  explicit PostgresqlWriter(Connection& connection) : target_(connection) {}

  NameScope names(const TableName& table, Addition::Kind kind) override {
    const bool is_relation = kind == Addition::Kind::Index || kind == Addition::Kind::Numbering;
    const char* sql = is_relation
                          ? "SELECT other.relname FROM pg_class own JOIN pg_class other USING "
                            "(relnamespace) WHERE own.oid = to_regclass(?)"
                          : "SELECT conname FROM pg_constraint WHERE conrelid = to_regclass(?)";
    return {is_relation ? quote(table.schema) : quote(table),
            target_.query_column(sql, {quote(table)}), postgresql::kMaxNameBytes};
  }

  Fit fit(const TargetTable& table, Addition& addition) override {
    switch (addition.kind) {
      case Addition::Kind::Index: return fit_index(table, addition.index);
      case Addition::Kind::Default: return fit_default(table, addition);

      case Addition::Kind::Numbering: return fit_numbering(table, addition.column);
      case Addition::Kind::Check:
        try_out(table, "ALTER TABLE ibmsnap_trial ADD CHECK (" + addition.check.expression + ")");
        return {};
      case Addition::Kind::Reference: return fit_reference(table, addition);
      default: return {};
    }
  }

  // One ALTER TABLE scans the rows once for all that it adds.
  Strings statements(const TargetTable& table, const Additions& additions) override {
    const std::string name = quote(table.shape.name);
    Strings alterations;
    Strings all;
    for (const Addition& addition : additions) {
      for (const auto& [column, type] : addition.retyped)
        alterations.push_back(
            fmt::format("ALTER COLUMN {} TYPE {}", quote(column), type.declaration));
      if (addition.old_name) {
        all.push_back(fmt::format("ALTER TABLE {} RENAME CONSTRAINT {} TO {}", name,
                                  quote(*addition.old_name), quote(addition.index.name)));
      } else if (addition.kind == Addition::Kind::Index) {
        all.push_back(index_statement(name, addition.index));
      } else if (addition.kind == Addition::Kind::UpdateStamp) {
        add_update_stamp(table, addition.column.name, all);
      } else if (addition.kind == Addition::Kind::Numbering) {
        add_numbering(table, addition.column, all);
      } else {
        alterations.push_back(alteration(table, addition));
      }
    }
    if (!alterations.empty())
      all.insert(all.begin(),
                 fmt::format("ALTER TABLE {}\n  {}", name, join(alterations, ",\n  ")));
    return all;
  }

  Strings restart(const TargetTable& table, const ColumnSchema& column) override {
    return {number_setting(table, column, table.column(column.name).sequence.value())};
  }

  Strings removal(const TargetTable& table, Addition::Kind kind, const std::string& name) override {
    const std::string altering = "ALTER TABLE " + quote(table.shape.name);
    const std::string column = altering + " ALTER COLUMN " + quote(name);
    switch (kind) {
      case Addition::Kind::NotNull: return {column + " DROP NOT NULL"};
      case Addition::Kind::Default: return {column + " DROP DEFAULT"};
      case Addition::Kind::Numbering:
        return {column + " DROP IDENTITY IF EXISTS", column + " DROP DEFAULT"};
      case Addition::Kind::UpdateStamp:
        return target_.query_column(
            "SELECT 'DROP FUNCTION ' || CAST(tgfoid AS regprocedure) || ' CASCADE' FROM pg_trigger "
            "JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = to_regclass(?) AND strpos(prosrc, ?) "
            "> 0 AND strpos(prosrc, ?) > 0",
            {quote(table.shape.name), kStampMark, "NEW." + quote(name) + " :="});
      default: break;
    }
    const Index* index =
        kind == Addition::Kind::Index ? find_by(table.schema.indexes, &Index::name, name) : nullptr;
    if (index != nullptr && !index->is_constraint)
      return {"DROP INDEX " + quote(TableName{table.shape.name.schema, name})};
    return {altering + " DROP CONSTRAINT " + quote(name)};
  }

  Strings leftovers(const TargetTable& table) override {
    return target_.query_column(
        "SELECT 'DROP FUNCTION ' || CAST(tgfoid AS regprocedure) || ' CASCADE' FROM pg_trigger "
        "JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = to_regclass(?) AND strpos(prosrc, ?) > 0 "
        "AND NOT EXISTS "
        "(SELECT FROM pg_attribute WHERE attrelid = tgrelid AND strpos(prosrc, 'NEW.\"' || "
        "replace(attname, '\"', '\"\"') || '\" :=') > 0)",
        {quote(table.shape.name), std::string("\n-- ") + kStampMark + "\nBEGIN\n"});
  }

  Strings labelling(const TargetTable& table, const ColumnSchema& column,
                    const Strings& labels) override {
    return map_to(labels, [&](const std::string& label) {
      return fmt::format("ALTER TYPE {} ADD VALUE IF NOT EXISTS {}",
                         table.column(column.name).type.base, enquote(label, '\''));
    });
  }

  Strings sequence_statements(const Sequence& sequence, bool is_there) override {
    const std::string name = quote(sequence.name);
    const Sequence::State& state = sequence.state.value();
    Strings all{
        fmt::format("SELECT setval({}, {}, {})", enquote(name, '\''), state.value, state.is_given)};
    if (is_there) return all;
    all.insert(all.begin(), fmt::format("CREATE SEQUENCE {} INCREMENT {} MINVALUE {} MAXVALUE {}{}",
                                        name, sequence.step, sequence.least, sequence.most,
                                        sequence.cycles ? " CYCLE" : ""));
    return all;
  }

  void run(const Strings& statements) override { run_as_dumped(target_, statements); }

  std::string script_preamble() const override {
    return "SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\n"
           "SET DateStyle = 'ISO, YMD';\nSET IntervalStyle = 'postgres';\n";
  }

  std::string dump_preamble() const override {
    return script_preamble() + "SET check_function_bodies = off;\n";
  }

  std::string as_dump(const Strings& statements) const override {
    return as_script(map_to(statements, for_version_18));
  }

  std::string as_script(const Strings& statements) const override {
    return "BEGIN;\n" + join(statements, ";\n") + ";\nCOMMIT;\n";
  }

 private:
  // Runs a statement on ibmsnap_trial, an empty likeness of the table, and rolls it back.
  void try_out(const TargetTable& table, const std::string& statement) {
    const Transaction trial(target_);
    target_.execute("CREATE TEMPORARY TABLE ibmsnap_trial (LIKE " + quote(table.shape.name) + ")");
    target_.execute(statement);
  }

  Fit fit_index(const TargetTable& table, Index& index) {
    if (index.definition.empty()) {
      return fit_to_whole_columns(index, [&table](const std::string& name) {
        return table.column(name).type.size.value_or(INT64_MAX) <= kLongestIndexedText;
      });
    }
    try_out(table, "CREATE INDEX ON ibmsnap_trial " + index.definition);
    if (index.deferral.empty()) return {};
    index.definition.clear();
    return {.loss = "a deferrable key keeps only its key columns"};
  }

  Fit fit_default(const TargetTable& table, const Addition& addition) {
    const DefaultValue& value = *addition.column.default_value;
    const ColumnType& type = table.column(addition.column.name).type;
    if (value.kind == Kind::Expression && !value.native) return {kForeignExpression};
    if (!value.native && is_zero_date(value, type))
      return {"PostgreSQL has no zero dates, unless the set has --coerce-values"};
    if (contains(value.value, '\0') && type.kind != TypeKind::Binary)
      return {"PostgreSQL's text cannot hold a zero byte"};
    try_out(table, "ALTER TABLE ibmsnap_trial " + alteration(table, addition));
    return {};
  }

  // A key that Apply cannot suspend it must defer, since cascades reach it in any order. To other
  // sessions such a key is the same.
  Fit fit_reference(const TargetTable& table, Addition& addition) {
    Reference& key = addition.reference;
    for (size_t part = 0; part < key.columns.size(); ++part) {
      const Column& child = table.column(key.columns[part]);
      const ColumnType& parent = addition.parent_types[part];
      if (ignores_case(parent) && !ignores_case(child.type) && table.created &&
          !contains(table.key, child.name))
        addition.retyped.emplace(child.name, parent);
    }
    if (target_.query_value("SHOW session_replication_role") == "replica") return {};
    if (key.deferral.empty()) key.deferral = "DEFERRABLE";
    for (std::string* action : {&key.on_delete, &key.on_update}) {
      if (*action == "RESTRICT") *action = "NO ACTION";
    }
    return {};
  }

  static Fit fit_numbering(const TargetTable& table, const ColumnSchema& wanted) {
    const ColumnType& type = table.column(wanted.name).type;
    if (type.kind != TypeKind::Integer && type.kind != TypeKind::Decimal)
      return {"its type at the target is " + type.declaration};
    if (wanted.numbering->next > uint64_t{INT64_MAX}) return {"no sequence counts that far"};
    if (table.schema_of(wanted.name).default_value) return {"the target has a default for it"};
    return {};
  }

  // Returns the new sequence's name. An identity must be a plain integer that is never NULL.
  std::string create_sequence(const TargetTable& table, const ColumnSchema& wanted, Strings& all) {
    const TableName& owner = table.shape.name;
    const std::string base = fmt::format("{}_{}_seq", owner.table, wanted.name);
    Strings taken = names(owner, Addition::Kind::Numbering).taken;
    taken.insert(taken.end(), sequences_.begin(), sequences_.end());
    sequences_.push_back(unused_name(base, postgresql::kMaxNameBytes, taken));
    const std::string sequence = quote(TableName{owner.schema, sequences_.back()});
    const std::string alter =
        fmt::format("ALTER TABLE {} ALTER COLUMN {}", quote(owner), quote(wanted.name));
    if (wanted.not_null && contains(Strings{"smallint", "integer", "bigint"},
                                    table.column(wanted.name).type.declaration)) {
      all.push_back(fmt::format("{} ADD GENERATED BY DEFAULT AS IDENTITY (SEQUENCE NAME {})", alter,
                                sequence));
    } else {
      all.push_back(fmt::format("CREATE SEQUENCE {} OWNED BY {}.{}", sequence, quote(owner),
                                quote(wanted.name)));
      all.push_back(fmt::format("{} SET DEFAULT nextval({})", alter, enquote(sequence, '\'')));
    }
    return sequence;
  }

  void add_numbering(const TargetTable& table, const ColumnSchema& wanted, Strings& all) {
    const std::optional<std::string>& held = table.column(wanted.name).sequence;
    const std::string sequence = held ? *held : create_sequence(table, wanted, all);
    const Numbering& numbering = *wanted.numbering;
    if (numbering.step != 1)
      all.push_back(fmt::format("ALTER SEQUENCE {} INCREMENT BY {}", sequence, numbering.step));
    all.push_back(number_setting(table, wanted, sequence));
  }

  Connection& target_;
  Strings sequences_;  // that were named, though perhaps only in a script
};

}  // namespace

std::optional<std::string> postgresql_default_sql(const DefaultValue& value,
                                                  const ColumnType& type) {
  if (value.kind == Kind::Expression || is_zero_date(value, type)) return std::nullopt;
  return default_sql(value, type);
}

std::unique_ptr<SchemaWriter> postgresql_schema_writer(Connection& connection) {
  return std::make_unique<PostgresqlWriter>(connection);
}

}  // namespace synchpoint::apply
