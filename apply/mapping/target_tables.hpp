#pragma once

#include <functional>
#include "apply/mapping/mapping.hpp"
#include "apply/set/endpoints.hpp"
#include "common/db/transaction.hpp"

// Makes target tables. Each step, as those that alter one, looks at the table first, so that it is
// safe to repeat where DDL commits by itself and a crash may come before the control rows.
namespace synchpoint::apply {

// A transaction that holds DDL and then control rows, as far as the engine can. Where DDL commits
// by itself, the transaction begins after it.
class DdlTransaction {
 public:
  explicit DdlTransaction(Target& target) : target_(target) {
    if (target.ddl.ddl_is_transactional()) end_of_ddl();
  }

  void end_of_ddl() {
    if (!transaction_) transaction_.emplace(target_.store());
  }
  void commit() {
    if (transaction_) transaction_->commit();
  }

 private:
  Target& target_;
  std::optional<Transaction> transaction_;
};

std::vector<NewColumn> new_columns(const TargetKind& kind, const Mapping& mapping);

// Before the target's engine declares or judges columns for this source. provide_types does it too.
void introduce_source(Source& source, Target& target);
// Creates the enums, domains and other types that the mapped columns need.
void provide_types(Source& source, Target& target, const Member& member, const Mapping& mapping);

// The registration gives the order of the key; the source's catalogue, which columns are numbered.
void create_target_table(Source& source, Target& target, const Member& member,
                         const Mapping& mapping, const Registration& registration);

// The same for a target that keeps versions.
TableDesign design_of(Target& target, const Member& member, const Mapping& mapping,
                      const Registration& registration);
// Whether the member's table is to be replaced by one of its present design, and so needs no
// altering.
bool awaits_rebuild(const Target& target, const Member& member);

// The statement by which any other makes the table. `source` is null if no column is numbered.
std::string create_table_statement(
    const TableName& name, const TargetKind& kind, const Mapping& mapping,
    const Registration& registration, const TableShape* source,
    const std::function<Strings(const std::vector<NewColumn>&)>& declare,
    std::string_view spare_key = "");
// The types that the mapped columns need, the ones that others build on first.
std::vector<TypeDefinition> needed_types(Source& source, const TableName& table,
                                         const Mapping& mapping);

void drop_if_exists(Target& target, const TableName& table);

TableShape require_target_table(Target& target, const TableName& name);
bool holds_rows(Target& target, const TableShape& table,
                const std::optional<std::string>& condition = {});

// Renames the types of a table that Apply created as they were renamed at the source. Otherwise two
// that have swapped their names would each be taken for the other.
void follow_type_renames(Target& target, const Member& member, const Mapping& before,
                         const Mapping& after);

}  // namespace synchpoint::apply
