// TargetControl's reads and writes of mappings.
#include "apply/control/target_control.hpp"

namespace synchpoint::apply {
namespace {

MappedColumn read_mapped_column(Row row) {
  Fields fields(row);
  return {.target_name = fields.text(),
          .expression = fields.text(),
          .is_key = fields.flag(),
          .type = column_type_from_json(fields.text()),
          .source_name = fields.optional(&Fields::text),
          .column_id = fields.optional(&Fields::small_integer),
          .dropped = fields.flag(),
          .comparable = fields.flag(),
          .before_image = fields.flag(),
          .first_colno = fields.optional(&Fields::small_integer)};
}

}  // namespace

Mapping TargetControl::mapping(const std::string& set_name, const MemberId& member) const {
  return map_to(tables_.select("subs_cols",
                               "target_name, expression, is_key, column_type, source_name, "
                               "column_id, dropped, comparable, before_image, first_colno",
                               member_key(set_name, member), "ORDER BY colno"),
                read_mapped_column);
}

void TargetControl::save_mapping(const SubscriptionSet& set, const MemberId& member,
                                 const Mapping& mapping) const {
  const Strings names{"apply_qual",  "set_name",      "target_owner", "target_table",
                      "target_name", "colno",         "expression",   "is_key",
                      "column_type", "source_name",   "column_id",    "dropped",
                      "comparable",  "member_number", "before_image", "first_colno"};
  RowBatch rows(names.size());
  for (const MappedColumn& column : mapping) {
    add_row(rows, {set.qualifier, set.name, member.target.schema, member.target.table,
                   column.target_name, rows.size() + 1, column.expression, column.is_key,
                   to_json(column.type), column.source_name, column.column_id, column.dropped,
                   column.comparable, member.number, column.before_image, column.first_colno});
  }
  tables_.remove("subs_cols", member_key(set.name, member));
  target_.insert({tables_.expand("{subs_cols}"), names}, rows);
}

}  // namespace synchpoint::apply
