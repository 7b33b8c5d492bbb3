#include "apply/mapping/expression.hpp"

#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/masks.hpp"
#include "apply/model/common_types.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

class Examiner {
 public:
  Examiner(Source& source, const Registration& registration, const Member& member)
      : source_(source),
        registration_(registration),
        member_(member),
        name_(to_string(registration.source)) {}

  void examine(MappedColumn& mapped, const Mapping& mapping) {
    const TargetKind& kind = *member_.kind;
    const bool is_key = mapped.is_key && !kind.groups_rows();
    const bool finds_rows =
        registration_.is_captured() && (is_key || kind.finds_whole_rows(mapping, registration_));
    const Reads reads = reads_of(mapped.expression, registration_);
    const bool of_the_change = !reads.facts.empty() || !reads.before_images.empty();
    // An updated row is found by its old values, of which the change may have only the key.
    const bool key_only = finds_rows && !has_old_values(mapped.expression, registration_);
    const std::string what = "the expression for " + spell(mapped.target_name);
    const bool is_grouped = kind.groups_rows() && !mapped.is_key;
    ExpressionFacts facts =
        ask(what, mapped.expression, key_only,
            is_grouped ? std::optional(groups_of(*source_.engine, mapping)) : std::nullopt);
    if ((facts.varies || of_the_change) && (finds_rows || is_key)) {
      throw UsageError(
          "{} gives another value each time, and the rows of {} are found by that column. Use a "
          "default at the target instead.",
          what, name_);
    }
    // The CCD's database may have no type of that kind.
    if (registration_.ccd && reads.columns.size() == 1 && tokenize(mapped.expression).size() == 1)
      facts.type = reads.columns.front()->type;
    if (const Fact* fact = fact_of(mapped)) facts.type = fact->type;
    // What a history has stored keeps its type.
    const bool keeps_type = member_.recorded_synchpoint && !mapped.type.base.empty();
    mapped.type =
        keeps_type ? type_for_both(mapped.type, facts.type).value_or(mapped.type) : facts.type;
    mapped.comparable =
        !facts.varies && !facts.reads_more && !of_the_change && !mapped.before_image;
  }

  void examine_predicate(const std::string& flag, const std::string& predicate) {
    const ExpressionFacts facts = ask(flag, predicate, false, std::nullopt);
    // Only PostgreSQL has a type for truth.
    if (facts.type.kind != TypeKind::Boolean && source_.engine->has_lateral_rows()) {
      throw UsageError("{} must be true or false, and for {} it is {}", flag, name_,
                       facts.type.declaration);
    }
    if (!registration_.is_captured() || (!facts.varies && !facts.reads_more)) return;
    throw UsageError(
        "{} must depend on the row of {} alone, since nothing is logged when the clock or another "
        "table takes a row in or out. Use constants, or --refresh-only.",
        flag, name_);
  }

  bool met_users_objects() const { return met_users_objects_; }

 private:
  // The source's rows with the columns that a change has. A CCD has its own facts.
  std::string usable_rows(const std::string& expression, bool key_only) {
    if (!table_) table_ = source_.engine->describe(registration_.source);
    if (!table_) throw UsageError("{} no longer exists", name_);
    Strings columns;
    for (const RegisteredColumn& column : registration_.columns) {
      if (!column.retired() && column.replicated() && table_->column(column.name) != nullptr &&
          (!key_only || has_old_value(column, registration_)))
        columns.push_back(column.name);
    }
    Reads reads = reads_of(expression, registration_);
    if (!registration_.is_captured() || member_.is_join()) reads = {};
    std::erase_if(reads.facts,
                  [this](const Fact* fact) { return !has_fact(registration_.ccd, *fact); });
    return with_facts(
        *source_.engine,
        fmt::format("(SELECT {} FROM {}) AS {}", columns.empty() ? "1" : quote_list(columns),
                    source_.engine->own_rows(*table_), quote(table_->name.table)),
        reads);
  }

  // The same where a distribution database has the changes.
  std::string stored_rows(const std::string& expression, bool key_only) const {
    Strings columns{"1 AS ibmsnap_one"};
    for (const RegisteredColumn& column : registration_.columns) {
      if (!column.retired() && column.replicated() &&
          (!key_only || has_old_value(column, registration_)))
        columns.push_back(source_.engine->stand_in(column) + " AS " + quote(column.name));
    }
    const Reads reads = reads_of(expression, registration_);
    for (const RegisteredColumn* column : reads.before_images)
      columns.push_back(source_.engine->stand_in(*column) + " AS " +
                        quote(column->before_column.value()));
    return with_facts(*source_.engine,
                      fmt::format("(SELECT {} FROM {}) AS {}", join(columns, ", "),
                                  quote(registration_.cd), quote(registration_.source.table)),
                      {.facts = reads.facts});
  }

  // The source, which may take no temporary object, only shows that it knows the words.
  ExpressionFacts ask_both(const std::string& what, const std::string& rows,
                           const std::string& expression, bool key_only,
                           const std::optional<Strings>& groups) const {
    const std::string grouping = join(groups.value_or(Strings()), ", ");
    source_.connection->query(fmt::format("SELECT ({}\n) FROM {} WHERE 1 = 0{}", expression, rows,
                                          grouping.empty() ? "" : " GROUP BY " + grouping));
    std::string reason;
    try {
      ExpressionFacts facts = source_.store_engine().examine_expression(
          stored_rows(expression + "\n" + grouping, key_only), expression, groups);
      if (!facts.reads_more && !facts.uses_users_objects) return facts;
      reason = "it uses a table, a function or a type of yours";
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      reason = error.what();
    }
    throw UsageError(
        "{} cannot be worked out in the distribution database: {}. It may use only the row and "
        "what is built in, and Apply's login must be able to create temporary tables there.",
        what, reason);
  }

  // A CCD that is read whole has no registration in hand.
  std::vector<RegisteredColumn> original_columns() const {
    Connection& connection = *source_.connection;
    if (registration_.is_captured() || table_.value().column(kOperation) == nullptr)
      return registration_.columns;
    try {
      const Registrations ccds = registered_ccds(connection);
      if (const Registration* ccd = find_registration(ccds, registration_.source))
        return read_columns(connection, ccd->id);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
    }
    return registration_.columns;
  }

  // As text, 9 is more than 10.
  void require_numbers_cast(const std::string& what, const std::string& expression) const {
    if (tokenize(expression).size() == 1 || mentions(expression, "cast")) return;
    for (const RegisteredColumn& column : original_columns()) {
      const Column* stored = table_.value().column(column.name);
      if (column.retired() || column.type.kind != TypeKind::Decimal || stored == nullptr ||
          stored->type.kind != TypeKind::Text || !mentions(expression, column.name))
        continue;
      throw UsageError(
          "{} uses {}, a number that {} holds as text. CAST it, as in CAST({} AS DECIMAL(30, 10)).",
          what, spell(column.name), name_, spell(column.name));
    }
  }

  std::string remedy(const DatabaseError& error, const std::string& expression, bool key_only,
                     bool is_grouped) const {
    constexpr std::string_view kGroupingError = "42803";
    if (error.fault() == Fault::Denied)
      return "Apply's user needs the right to read what it uses, and to create temporary tables "
             "there.";
    if (error.sqlstate() == kGroupingError && !member_.kind->groups_rows())
      return "Aggregates are for --as base-aggregate and --as change-aggregate.";
    if (any_of(all_facts(), [&](const Fact& fact) {
          return !has_fact(registration_.ccd, fact) && mentions(expression, fact.name);
        })) {
      return fmt::format("Subscribe the CCD {} with --uow-columns first.", name_);
    }
    return fmt::format("It may use the {} columns of {}{}.", key_only ? "key" : "registered", name_,
                       is_grouped ? ", within aggregates unless --group-by names them" : "");
  }

  ExpressionFacts ask(const std::string& what, const std::string& expression, bool key_only,
                      const std::optional<Strings>& groups) {
    require_balanced(what, expression);
    // Other expressions come along with those that it is grouped by.
    const std::string rows =
        usable_rows(expression + "\n" + join(groups.value_or(Strings()), "\n"), key_only);
    require_numbers_cast(what, expression);
    try {
      if (source_.is_distributed() && registration_.is_captured())
        return ask_both(what, rows, expression, key_only, groups);
      ExpressionFacts facts = source_.engine->examine_expression(rows, expression, groups);
      met_users_objects_ = met_users_objects_ || facts.reads_more || facts.uses_users_objects;
      return facts;
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw UsageError("the source refuses {}: {}. {}", what, error.what(),
                       remedy(error, expression, key_only, groups.has_value()));
    }
  }

  Source& source_;
  const Registration& registration_;
  const Member& member_;
  std::string name_;
  std::optional<TableShape> table_;
  bool met_users_objects_ = false;
};

void examine_columns(Examiner& examiner, const Member& member, Mapping& mapping) {
  // An aggregate is judged by its groups, so keys come first.
  for (const bool key : {true, false}) {
    for (MappedColumn& mapped : mapping) {
      if (mapped.is_key != key || mapped.dropped || mapped.is_plain() || mapped.mask ||
          member.kind->is_own_column(mapped))
        continue;
      examiner.examine(mapped, mapping);
    }
  }
}

}  // namespace

void examine_expressions(Source& source, const Registration& registration, const Member& member,
                         Mapping& mapping) {
  fit_masks(source, registration, member, mapping);
  Examiner examiner(source, registration, member);
  examine_columns(examiner, member, mapping);
}

bool uses_users_objects(Source& source, const Registration& registration, const Member& member,
                        Mapping mapping) {
  Examiner examiner(source, registration, member);
  examine_columns(examiner, member, mapping);
  for (const auto& filter : {member.filter, member.change_filter}) {
    if (filter) examiner.examine_predicate("the filter", *filter);
  }
  return examiner.met_users_objects();
}

void examine_filters(Source& source, const Registration& registration, const Member& member) {
  Examiner examiner(source, registration, member);
  if (member.filter) {
    const Reads reads = reads_of(*member.filter, registration);
    if (registration.is_captured() && (!reads.facts.empty() || !reads.before_images.empty())) {
      throw UsageError(
          "--where is about rows. For a predicate on their changes, use --changes-where.");
    }
    examiner.examine_predicate("--where", *member.filter);
  }
  if (member.change_filter) examiner.examine_predicate("--changes-where", *member.change_filter);
}

std::string fact_sql(const SourceEngine& engine, const Fact& fact, const CopyFacts& facts,
                     Operation operation) {
  const std::string value =
      fact.name == kCommitSeq   ? std::to_string(facts.position.value)
      : fact.name == kIntentSeq ? std::to_string(facts.intent)
      : fact.name == kOperation ? fmt::format("'{}'", static_cast<char>(operation))
      : fact.name == kLogMarker ? fmt::format("'{}+00'", to_string(facts.time))
                                : "NULL";
  return engine.typed(value, fact.type);
}

std::string value_in_row(const SourceEngine& engine, const MappedColumn& mapped) {
  return mapped.is_plain() ? quote(*mapped.source_name)
                           : engine.typed(mapped.expression, mapped.type);
}

Strings groups_of(const SourceEngine& engine, const Mapping& mapping) {
  Strings groups;
  for (const MappedColumn& mapped : mapping) {
    if (mapped.is_key) groups.push_back(value_in_row(engine, mapped));
  }
  return groups;
}

std::string with_facts(const SourceEngine& engine, const std::string& rows, const Reads& reads,
                       const CopyFacts& facts, Operation operation) {
  Strings values = map_to(reads.facts, [&](const Fact* fact) {
    return fact_sql(engine, *fact, facts, operation) + " AS " + fact->name;
  });
  for (const RegisteredColumn* column : reads.before_images) {
    values.push_back(engine.typed("NULL", column->type) + " AS " +
                     quote(column->before_column.value()));
  }
  if (values.empty()) return rows;
  return fmt::format("{} CROSS JOIN (SELECT {}) AS ibmsnap_facts", rows, join(values, ", "));
}

}  // namespace synchpoint::apply
