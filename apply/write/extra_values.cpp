#include "apply/write/extra_values.hpp"

namespace synchpoint::apply {

ExtraValues::ExtraValues(Target& target, const BoundMember& member, Strings key)
    : target_(&target),
      member_(&member),
      key_(std::move(key)),
      extras_(member.extra_columns),
      columns_(key_) {
  if (has_other_writers(member)) target.session.keep_writers_out({member.table.name}, {});
  // An identity may refuse to be updated, so it numbers the rows afresh.
  std::erase_if(extras_, [&member](const std::string& name) {
    return member.table.column(name)->sequence.has_value();
  });
  if (extras_.empty() || key_.empty()) return;
  if (!target.types.can(Ability::CloneTables)) {
    throw MemberError(
        member.table.name,
        fmt::format("its rows must be replaced, and standard SQL cannot keep the values of its own "
                    "columns ({}) meanwhile. Run 'synchpoint-apply refresh --mode differential', "
                    "or drop those columns.",
                    join(extras_, ", ", spell)));
  }
  columns_.insert(columns_.end(), extras_.begin(), extras_.end());
  // MariaDB would not undo its creation with a savepoint, so each has a new name.
  table_ = "ibmsnap_kept_" + random_token();
  target.ddl.create_keyless_as(
      table_,
      fmt::format("SELECT {} FROM {} WHERE 1 = 0", quote_list(columns_), quote(member.table.name)),
      /*is_temporary=*/true);
}

void ExtraValues::keep(TableWriter& writer, Rows keys) {
  if (!table_.empty()) writer.copy_aside(keys, table_, columns_);
}

void ExtraValues::keep_all(const std::optional<std::string>& condition) {
  if (table_.empty()) return;
  target_->connection->execute(
      fmt::format("INSERT INTO {} SELECT {} FROM {}", table_, quote_list(columns_),
                  rows_where(target_->queries.own_rows(member_->table), condition)));
}

void ExtraValues::index() {
  if (!table_.empty()) target_->ddl.provide_index({"", table_}, key_);
}

void ExtraValues::restore() {
  if (table_.empty()) return;
  target_->writes.update_from(member_->table, table_, key_, extras_);
  target_->ddl.drop_temporary_table(table_);
}

}  // namespace synchpoint::apply
