#include "apply/model/facts.hpp"

#include "apply/model/common_types.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

ColumnType one_letter() {
  return {.kind = TypeKind::Text,
          .size = 1,
          .blank_padded = true,
          .declaration = "character(1)",
          .base = "pg_catalog.bpchar"};
}

// As in to_jsonb(orders) or orders.*
bool names_whole_row(const std::vector<Token>& tokens, const std::string& table) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    const bool qualifies =
        at + 2 < tokens.size() && tokens[at + 1].is(".") && !tokens[at + 2].is("*");
    if (tokens[at].is_name() && tokens[at].text == table && !qualifies) return true;
  }
  return false;
}

using Columns = std::set<const RegisteredColumn*>;

void add_inputs(const RegisteredColumn& column, const Registration& registration, Columns& inputs) {
  const Registration& table = *base_tables(registration).front();
  if (!column.generation) {
    inputs.insert(registration.view
                      ? find_by(table.columns, &RegisteredColumn::cd_column, column.cd_column)
                      : &column);
    return;
  }
  for (const RegisteredColumn* input : reads_of(*column.generation, table).columns) {
    if (registration.view || !input->generation) add_inputs(*input, table, inputs);
  }
}

bool is_join(const Registration& registration) {
  return registration.view && registration.view->is_join();
}

bool any_needs_image(const Columns& inputs, const Registration& registration) {
  const Registration& table = *base_tables(registration).front();
  return !table.ccd && any_of(inputs, [](auto* column) { return column->key_position == 0; }) &&
         !table.identified_by_whole_row();
}

}  // namespace

const std::vector<Fact>& all_facts() {
  static const std::vector<Fact> kFacts{
      {kCommitSeq, common_type(TypeKind::Integer), Fact::Home::Change},
      {kIntentSeq, common_type(TypeKind::Integer), Fact::Home::Change},
      {kOperation, one_letter(), Fact::Home::Change},
      {kLogMarker, common_type(TypeKind::Instant), Fact::Home::Uow},
      {"ibmsnap_uowid", common_type(TypeKind::Integer), Fact::Home::UowColumns},
      {"ibmsnap_authid", common_type(TypeKind::Text), Fact::Home::UowColumns},
      {"ibmsnap_login", common_type(TypeKind::Text), Fact::Home::Login}};
  return kFacts;
}

bool has_fact(const std::optional<CcdFacts>& ccd, const Fact& fact) {
  return !ccd || !fact.is_optional() ||
         (fact.home == Fact::Home::Login ? ccd->login_column : ccd->uow_columns);
}

void note_optional_facts(CcdFacts& ccd, const std::function<bool(const Fact&)>& has) {
  const auto has_all = [&has](Fact::Home home) {
    return !any_of(all_facts(), [&](const Fact& fact) { return fact.home == home && !has(fact); });
  };
  ccd.uow_columns = has_all(Fact::Home::UowColumns);
  ccd.login_column = has_all(Fact::Home::Login);
}

const Fact* fact_of(const MappedColumn& mapped) {
  return mapped.source_name ? nullptr : find_by(all_facts(), &Fact::name, mapped.expression);
}

Reads reads_of(std::string_view expression, const Registration& registration) {
  const std::vector<Token> tokens = tokenize(expression);
  const Strings words = map_to(
      tokens, [](const Token& token) { return token.is_name() ? to_lower(token.text) : ""; });
  Strings own;  // a column outweighs whatever else has its name
  for (const RegisteredColumn& column : registration.columns) {
    if (!column.retired()) own.push_back(column.name);
  }
  const auto is_read = [&](const std::string& name) {
    return contains(words, to_lower(name)) && !contains(own, name);
  };
  const bool whole_row = !contains(own, registration.source.table) &&
                         names_whole_row(tokens, registration.source.table);
  Reads reads;
  for (const RegisteredColumn& column : registration.columns) {
    if (column.retired() || !column.replicated()) continue;
    if (whole_row || contains(words, to_lower(column.name))) reads.columns.push_back(&column);
    if (column.before_column && is_read(*column.before_column))
      reads.before_images.push_back(&column);
  }
  for (const Fact& fact : all_facts()) {
    if (is_read(fact.name)) reads.facts.push_back(&fact);
  }
  return reads;
}

std::set<const RegisteredColumn*> stored_inputs(std::string_view expression,
                                                const Registration& registration) {
  Columns inputs;
  if (is_join(registration)) return inputs;
  for (const RegisteredColumn* column : reads_of(expression, registration).columns)
    add_inputs(*column, registration, inputs);
  return inputs;
}

bool needs_before_images(std::string_view expression, const Registration& registration) {
  return any_needs_image(stored_inputs(expression, registration), registration);
}

bool has_old_value(const RegisteredColumn& column, const Registration& registration) {
  // A CD column stays when its before images are no longer captured.
  if (column.before_column && !is_join(registration) &&
      !base_tables(registration).front()->has_before_images()) {
    Columns inputs;
    add_inputs(column, registration, inputs);
    return !any_needs_image(inputs, registration);
  }
  if (column.before_column || !column.generation) return column.before_column.has_value();
  if (!registration.view) return has_old_values(*column.generation, registration);
  return !registration.view->is_join() &&
         has_old_values(*column.generation, registration.view->only_table());
}

bool has_old_values(std::string_view expression, const Registration& registration) {
  return !any_of(reads_of(expression, registration).columns, [&](const RegisteredColumn* column) {
    // A generated column is made of ordinary ones, whatever else its words seem to name.
    const bool names_itself = column->generation && column->generation == expression;
    return !names_itself && !has_old_value(*column, registration);
  });
}

MappedColumn column_of(const Fact& fact) {
  return {
      .target_name = fact.name, .expression = fact.name, .type = fact.type, .comparable = false};
}

}  // namespace synchpoint::apply
