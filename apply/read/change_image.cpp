#include "apply/read/change_image.hpp"

#include <fmt/format.h>
#include "apply/mapping/distribution.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

constexpr const char* kSameChange =
    " WHERE ibmsnap_at = cd.ibmsnap_commitseq AND ibmsnap_nth = cd.ibmsnap_intentseq";

std::string collate_clause(const ColumnType& type) {
  return type.collation.empty() ? "" : " COLLATE " + type.collation;
}

}  // namespace

ChangeImage ChangeImage::before() const {
  ChangeImage image = *this;
  image.stored_ = &RegisteredColumn::before_column;
  return image;
}

ChangeImage ChangeImage::as(std::string operation) const {
  ChangeImage image = *this;
  image.operation_ = std::move(operation);
  return image;
}

const Registration& ChangeImage::changes() const { return *base_tables(*registration_).front(); }

bool ChangeImage::is_read_in_place() const {
  return !engine_->has_lateral_rows() && changes().ccd && changes().ccd->complete;
}

// In place, an expression must find the source's names in the change's own row, and its
// old values by looking that row up again.
std::string ChangeImage::from() const {
  if (!is_read_in_place()) return quote(changes().cd) + " AS cd";
  return fmt::format(
      "(SELECT ccd.*, ibmsnap_commitseq AS ibmsnap_at, ibmsnap_intentseq AS ibmsnap_nth FROM {} AS "
      "ccd) AS {}",
      quote(changes().cd), quote(registration_->source.table));
}

std::string ChangeImage::header(std::string_view column) const {
  return (is_read_in_place() ? "" : "cd.") + quote(column);
}

// A change has a value in just one version of a column.
std::string ChangeImage::stored(const std::vector<const RegisteredColumn*>& versions,
                                const ColumnType& type) const {
  Strings values;
  for (const RegisteredColumn* version : versions) {
    if (version->*stored_) values.push_back(header(*(version->*stored_)));
  }
  if (values.size() < 2) return values.empty() ? "NULL" : values.front();
  return engine_->either(values, engine_->type_in_changes(type));
}

std::string ChangeImage::fact(const Fact& fact) const {
  if (fact.name == kOperation) return operation_;
  return fact.home == Fact::Home::Change || changes().ccd ? header(fact.name) : "uow." + fact.name;
}

std::string ChangeImage::value(const MappedColumn& mapped, const std::string& wanted) const {
  if (const Fact* as_it_is = fact_of(mapped)) return fact(*as_it_is);
  const auto versions = mapped.is_plain() ? source_versions(*registration_, mapped)
                                          : std::vector<const RegisteredColumn*>();
  if (!versions.empty() && (!versions.back()->generation || versions.back()->retired())) {
    // A value of the user's type is stored as text. The cast refuses a label that was renamed
    // unseen, which is right only where a refresh can repair that.
    const ColumnType& type = versions.back()->type;
    const bool is_checked = !type.built_in && !type.base.starts_with("pg_catalog.") &&
                            !versions.back()->retired() && !mapped.first_colno;
    const std::string value = stored(versions, mapped.type);
    return is_checked ? engine_->checked(value, type) : value;
  }
  const std::string expression = mapped.is_plain() ? quote(*mapped.source_name) : mapped.expression;
  return fmt::format("CASE WHEN {} THEN {} END", wanted,
                     evaluate(engine_->typed(expression, engine_->type_in_changes(mapped.type))));
}

std::string ChangeImage::meets(const std::string& predicate) const {
  return evaluate("(" + predicate + "\n) IS TRUE");
}

std::optional<std::string> ChangeImage::passes(const std::optional<std::string>& filter) const {
  const auto& view = registration_->view;
  if (!view || !view->filter) return filter ? std::optional(meets(*filter)) : std::nullopt;
  const std::string alias = quote(view->tables.front().alias);
  const std::string in_view = fmt::format(
      "(SELECT {} IS TRUE FROM {})", *view->filter,
      engine_->has_lateral_rows()
          ? table_row(alias)
          : table_rows(reads_of(*view->filter, changes()), from(), "1 = 1", alias) + kSameChange);
  return filter ? fmt::format("CASE WHEN {} THEN {} ELSE FALSE END", in_view, meets(*filter))
                : in_view;
}

std::string ChangeImage::evaluate(const std::string& expression) const {
  if (is_read_in_place()) return evaluate_in_place(expression);
  if (!engine_->has_lateral_rows()) return evaluate_by_lookup(expression);
  const Reads reads = reads_of(expression, *registration_);
  const bool has_facts = !reads.facts.empty() || !reads.before_images.empty();
  return fmt::format("(SELECT {} FROM {}{})", expression,
                     source_row(quote(registration_->source.table)),
                     has_facts ? ", " + facts_row(reads) : "");
}

std::string ChangeImage::evaluate_in_place(const std::string& expression) const {
  const Reads reads = reads_of(expression, *registration_);
  if (stored_ == &RegisteredColumn::cd_column || reads.columns.empty() ||
      changes().ccd.value().condensed) {
    if (!operation_.starts_with('\'') || !mentions(expression, kOperation))
      return "(" + expression + ")";
    return fmt::format("(SELECT {} FROM (SELECT {} AS {}) AS ibmsnap_facts)", expression,
                       operation_, kOperation);
  }
  const std::string old_values = join(reads.columns, ", ", [this](const RegisteredColumn* column) {
    return stored({column}, column->type) + " AS " + quote(column->name);
  });
  return fmt::format(
      "(SELECT {} FROM (SELECT ibmsnap_commitseq, ibmsnap_intentseq, {} FROM {}) AS {} WHERE "
      "ibmsnap_commitseq = ibmsnap_at AND ibmsnap_intentseq = ibmsnap_nth)",
      expression, old_values, quote(changes().cd), quote(registration_->source.table));
}

// A subquery after FROM cannot see the change's row, so this finds that again by its key.
std::string ChangeImage::evaluate_by_lookup(const std::string& expression) const {
  const Reads reads = reads_of(expression, *registration_);
  const bool needs_uow = !changes().ccd && any_of(reads.facts, [](const Fact* fact) {
    return fact->home != Fact::Home::Change;
  });
  const std::string tables =
      from() + (needs_uow ? " JOIN " + engine_->uow_table() +
                                " AS uow ON uow.ibmsnap_commitseq = cd.ibmsnap_commitseq"
                          : "");
  return fmt::format("(SELECT {} FROM {}{})", expression, rows(reads, tables, "1 = 1"),
                     kSameChange);
}

std::string ChangeImage::live_row(const LiveTable& live) const {
  Strings same;
  for (const RegisteredColumn& column : changes().columns) {
    if (column.retired() || column.key_position == 0) continue;
    const auto name = live.columns.find(column.id);
    same.push_back(
        name == live.columns.end()
            ? "1 = 0"
            : fmt::format("ibmsnap_live.{} {} {}", quote(name->second), live.equality(name->second),
                          engine_->typed(header(column.cd_column.value()), column.type)));
  }
  return fmt::format("{} AS ibmsnap_live WHERE {}", live.table,
                     same.empty() ? "1 = 0" : join(same, " AND "));
}

// A generated column's value for the row called image. If its function was ever redefined, the
// expression need not give what was stored. So that is read from the table, as long as the row is
// there with the same inputs. Otherwise a later change will bring its value.
std::string ChangeImage::generated(const RegisteredColumn& column,
                                   const std::string& expression) const {
  std::string computed = fmt::format("CAST({} AS {})", expression, column.type.declaration);
  const bool may_differ =
      !changes().key().empty() && engine_->may_be_stored_otherwise(changes(), column);
  const auto stored = may_differ ? engine_->live_table(changes()) : std::nullopt;
  if (!stored || !stored->columns.contains(column.id)) return computed;
  const auto inputs = reads_of(expression, changes()).columns;
  Strings same;
  for (const RegisteredColumn& other : changes().columns) {
    const auto name = stored->columns.find(other.id);
    if (other.retired() || !other.cd_column || name == stored->columns.end()) continue;
    const std::string live = "ibmsnap_live." + quote(name->second);
    const std::string logged = "image." + quote(other.name);
    if (other.key_position > 0) {
      same.push_back(fmt::format("{} {} {}", live, stored->equality(name->second), logged));
    } else if (contains(inputs, &other)) {
      same.push_back(engine_->exact(live) + " IS NOT DISTINCT FROM " + engine_->exact(logged));
    }
  }
  if (same.empty()) return computed;
  return fmt::format(
      "CASE WHEN EXISTS (SELECT 1 FROM {0} AS ibmsnap_live WHERE {1}) THEN (SELECT "
      "ibmsnap_live.{2} "
      "FROM {0} AS ibmsnap_live WHERE {1} LIMIT 1) ELSE {3} END",
      stored->table, join(same, " AND "), quote(stored->columns.at(column.id)), computed);
}

// A subquery with the table's columns and types, generated ones included.
std::string ChangeImage::table_row(const std::string& alias) const {
  Strings values;
  Strings all{"*"};
  for (const RegisteredColumn& column : changes().columns) {
    if (column.retired()) continue;
    if (column.generation) {
      if (!can_be_computed(*engine_, changes(), column)) continue;
      all.push_back(fmt::format("{}{} AS {}", generated(column, *column.generation),
                                collate_clause(column.type), quote(column.name)));
    } else if (column.cd_column) {
      const std::string value = stored(
          source_versions(changes(), {.column_id = column.id, .first_colno = 0}), column.type);
      const ColumnType type = engine_->type_in_changes(column.type);
      values.push_back(fmt::format("{}{} AS {}", engine_->checked(value, column.type),
                                   collate_clause(type), quote(column.name)));
    }
  }
  return fmt::format("(SELECT {} FROM (SELECT {}) AS image) AS {}", join(all, ", "),
                     join(values, ", "), alias);
}

std::string ChangeImage::source_row(const std::string& alias) const {
  const auto& view = registration_->view;
  if (!view) return table_row(alias);
  return fmt::format("(SELECT {} FROM {}) AS {}", view->select_list,
                     table_row(quote(view->tables.front().alias)), alias);
}

Strings ChangeImage::fact_columns(const Reads& reads) const {
  Strings values = map_to(reads.facts, [this](const Fact* each) {
    return engine_->typed(fact(*each), each->type) + " AS " + each->name;
  });
  for (const RegisteredColumn* column : reads.before_images) {
    const std::string& name = column->before_column.value();
    values.push_back(engine_->typed(header(name), engine_->type_in_changes(column->type)) + " AS " +
                     quote(name));
  }
  return values;
}

std::string ChangeImage::facts_row(const Reads& reads) const {
  return fmt::format("(SELECT {}) AS ibmsnap_facts", join(fact_columns(reads), ", "));
}

std::string ChangeImage::rows(const Reads& reads, const std::string& tables,
                              const std::string& condition) const {
  const std::string alias = quote(registration_->source.table);
  if (engine_->has_lateral_rows()) {
    return fmt::format(
        "(SELECT ibmsnap_row.*, ibmsnap_facts.* FROM {} CROSS JOIN LATERAL {} CROSS JOIN LATERAL "
        "{} WHERE {}) AS {}",
        tables, source_row("ibmsnap_row"), facts_row(reads), condition, alias);
  }
  const auto& view = registration_->view;
  if (!view) return table_rows(reads, tables, condition, alias);
  Strings values = map_to(reads.facts, &Fact::name);
  for (const RegisteredColumn* column : reads.before_images)
    values.push_back(quote(column->before_column.value()));
  for (const RegisteredColumn* column : reads.columns)
    values.push_back(view->expressions.at(column - registration_->columns.data()) + " AS " +
                     quote(column->name));
  values.emplace_back("ibmsnap_at, ibmsnap_nth");
  const Reads of_table{reads_of(join(view->expressions, "\n"), changes()).columns,
                       reads.before_images, reads.facts};
  return fmt::format("(SELECT {} FROM {}) AS {}", join(values, ", "),
                     table_rows(of_table, tables, condition, quote(view->tables.front().alias)),
                     alias);
}

std::string ChangeImage::table_rows(const Reads& reads, const std::string& tables,
                                    const std::string& condition, const std::string& alias) const {
  Strings values = fact_columns(reads);
  for (const RegisteredColumn* column : reads.columns) {
    values.push_back(stored(source_versions(changes(), {.column_id = column->id, .first_colno = 0}),
                            column->type) +
                     " AS " + quote(column->name));
  }
  values.emplace_back("cd.ibmsnap_commitseq AS ibmsnap_at, cd.ibmsnap_intentseq AS ibmsnap_nth");
  return fmt::format("(SELECT {} FROM {} WHERE {}) AS {}", join(values, ", "), tables, condition,
                     alias);
}

}  // namespace synchpoint::apply
