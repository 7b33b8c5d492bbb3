#include "apply/mapping/pending_change.hpp"

#include "apply/model/member_error.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::json;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<Value>());
}

// The keys are the columns of ibmsnap_subs_cols.
Json write_column(const MappedColumn& column) {
  return {{"target_name", column.target_name},
          {"expression", column.expression},
          {"is_key", column.is_key},
          {"column_type", synchpoint::to_json(column.type)},
          {"source_name", or_null(column.source_name)},
          {"column_id", or_null(column.column_id)},
          {"dropped", column.dropped},
          {"comparable", column.comparable},
          {"before_image", column.before_image},
          {"first_colno", or_null(column.first_colno)},
          {"target_type", or_null(column.target_type)},
          {"type_is_users", column.type_is_users},
          {"mask", or_null(column.mask)},
          {"mask_check", or_null(column.mask_check)}};
}

MappedColumn read_column(const Json& json) {
  return {.target_name = json.at("target_name").get<std::string>(),
          .expression = json.at("expression").get<std::string>(),
          .is_key = json.at("is_key").get<bool>(),
          .type = column_type_from_json(json.at("column_type").get<std::string>()),
          .source_name = unless_null<std::string>(json.at("source_name")),
          .column_id = unless_null<int>(json.at("column_id")),
          .dropped = json.at("dropped").get<bool>(),
          .comparable = json.at("comparable").get<bool>(),
          .before_image = json.at("before_image").get<bool>(),
          .first_colno = unless_null<int>(json.at("first_colno")),
          .target_type = unless_null<std::string>(json.value("target_type", Json())),
          .type_is_users = json.value("type_is_users", false),
          .mask = unless_null<std::string>(json.value("mask", Json())),
          .mask_check = unless_null<std::string>(json.value("mask_check", Json()))};
}

Json write_rename(const ColumnRename& rename) { return {{"from", rename.from}, {"to", rename.to}}; }

ColumnRename read_rename(const Json& json) {
  return {json.at("from").get<std::string>(), json.at("to").get<std::string>()};
}

}  // namespace

std::string to_json(const PendingChange& change) {
  const MappingUpdate& update = change.update;
  const Json json{{"before", map_to(change.before, write_column)},
                  {"after", map_to(update.mapping, write_column)},
                  {"renames", map_to(update.renames, write_rename)},
                  {"notes", update.notes},
                  {"renews_types", update.renews_types},
                  {"binary_columns", update.binary_columns},
                  {"is_shown", change.is_shown}};
  return dump_json(json);
}

std::optional<PendingChange> pending_change_of(const Member& member) {
  if (!member.pending_change) return std::nullopt;
  try {
    const Json json = parse_json(*member.pending_change);
    return PendingChange{.before = map_to(json.at("before"), read_column),
                         .update = {.mapping = map_to(json.at("after"), read_column),
                                    .renames = map_to(json.at("renames"), read_rename),
                                    .notes = json.at("notes").get<Strings>(),
                                    .renews_types = json.at("renews_types").get<bool>(),
                                    .binary_columns = json.value("binary_columns", Strings())},
                         .is_shown = json.at("is_shown").get<bool>()};
  } catch (const Json::exception&) {
    throw MemberError(member.target,
                      "its pending_change in ibmsnap_subs_membr is damaged. Unsubscribe the table, "
                      "and subscribe it again with --replace.");
  }
}

}  // namespace synchpoint::apply
