#include "apply/commands/snapshot/manifest.hpp"

#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 2;  // the first had no rules
constexpr const char* kManifest = "manifest.json";
constexpr const char* kManifestSum = "manifest.sha256";

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> optional_at(const Json& json, const char* key) {
  return json.value(key, Json()).is_null() ? std::nullopt
                                           : std::optional(json.at(key).get<Value>());
}

Json file_json(const FileFacts& file) {
  return {{"name", file.name}, {"bytes", file.bytes}, {"sha256", file.sha256}};
}

FileFacts read_file_facts(const Json& json) {
  FileFacts facts{json.at("name"), json.at("bytes"), json.at("sha256")};
  const std::filesystem::path path = facts.name;
  if (path.is_absolute() || contains(path, ".."))
    throw Failure("it names the file {}, outside its folder", facts.name);
  return facts;
}

Json column_json(const MappedColumn& column) {
  return {{"name", column.target_name},
          {"expression", column.expression},
          {"is_key", column.is_key},
          {"type", parse_json<Json>(to_json(column.type))},
          {"source_name", or_null(column.source_name)},
          {"column_id", or_null(column.column_id)},
          {"comparable", column.comparable},
          {"mask", or_null(column.mask)},
          {"mask_check", or_null(column.mask_check)}};
}

MappedColumn read_column(const Json& json) {
  return {.target_name = json.at("name"),
          .expression = json.at("expression"),
          .is_key = json.at("is_key"),
          .type = column_type_from_json(dump_json(json.at("type"))),
          .source_name = optional_at<std::string>(json, "source_name"),
          .column_id = optional_at<int>(json, "column_id"),
          .comparable = json.at("comparable"),
          .mask = optional_at<std::string>(json, "mask"),
          .mask_check = optional_at<std::string>(json, "mask_check")};
}

Json table_json(const Manifest::Table& table) {
  const Member& member = table.definition.member;
  return {{"source_owner", member.source.schema},
          {"source_table", member.source.table},
          {"target_table", member.target.table},
          {"rows", table.rows},
          {"file", file_json(table.file)},
          {"registration_id", member.registration_id},
          {"shape_level", member.shape_level},
          {"target_prefix", or_null(member.target_prefix)},
          {"lowercase_names", member.lowercase_names},
          {"refresh_order", or_null(member.refresh_order)},
          {"predicates", or_null(member.filter)},
          {"excluded_columns", map_to(member.excluded_columns,
                                      [](const ExcludedColumn& column) {
                                        return Json{{"id", column.id}, {"name", column.name}};
                                      })},
          {"listed_columns", member.listed_columns},
          {"waiting_columns", member.waiting_columns},
          {"columns", map_to(table.definition.mapping, column_json)}};
}

Manifest::Table read_table(const Json& json) {
  if (json.at("columns").empty()) throw Failure("it has a table without columns");
  const auto read_excluded = [](const Json& column) {
    return ExcludedColumn{column.at("id"), column.at("name")};
  };
  const Member member{.source = {json.at("source_owner"), json.at("source_table")},
                      .registration_id = json.at("registration_id"),
                      .target = {"", json.at("target_table")},
                      .target_prefix = optional_at<std::string>(json, "target_prefix"),
                      .lowercase_names = json.at("lowercase_names"),
                      .excluded_columns = map_to(json.at("excluded_columns"), read_excluded),
                      .listed_columns = json.value("listed_columns", Strings()),
                      .waiting_columns = json.value("waiting_columns", Strings()),
                      .shape_level = json.at("shape_level"),
                      .refresh_order = optional_at<int64_t>(json, "refresh_order"),
                      .filter = optional_at<std::string>(json, "predicates")};
  return {{member, map_to(json.at("columns"), read_column)},
          read_file_facts(json.at("file")),
          json.at("rows")};
}

}  // namespace

void write_manifest(const std::filesystem::path& folder, const Manifest& manifest) {
  const Json json{{"format", kFormat},
                  {"id", manifest.id},
                  {"set", manifest.set_name},
                  {"source", manifest.source_address},
                  {"distribution", manifest.distribution_address.value_or("")},
                  {"source_id", manifest.source_id},
                  {"epoch", manifest.epoch},
                  {"position", manifest.position.value},
                  {"token", manifest.token},
                  {"snapshot", manifest.snapshot},
                  {"witness", manifest.restore_check},
                  {"scripts", map_to(manifest.scripts, file_json)},
                  {"tables", map_to(manifest.tables, table_json)},
                  {"match", manifest.later.match},
                  {"exclude", manifest.later.exclude},
                  {"whole_schema", manifest.whole_schema}};
  const FileFacts draft = write_file(folder, "manifest.draft", dump_json(json, 2) + "\n");
  write_file(folder, kManifestSum, fmt::format("{}  {}\n", draft.sha256, kManifest));
  sync_folder(folder);
  std::filesystem::rename(folder / draft.name, folder / kManifest);
  sync_folder(folder);
}

Manifest read_manifest(const std::filesystem::path& folder) {
  const std::string path = folder / kManifest;
  const auto text = read_small_file(path);
  if (!text) {
    throw UsageError(
        "cannot read {}, so that folder holds no whole snapshot. 'synchpoint-apply snapshot "
        "--help' tells how to write one.",
        path);
  }
  Checksum checksum;
  checksum.add(*text);
  if (!read_small_file(folder / kManifestSum).value_or("").starts_with(checksum.finish())) {
    throw UsageError(
        "{} was cut or altered: its checksum is not that in {}. Copy the snapshot again.", path,
        kManifestSum);
  }
  try {
    const Json json = parse_json<Json>(*text);
    if (json.at("format") < 1 || json.at("format") > kFormat) {
      throw UsageError(
          "{} has format {}, and this program reads {}. Upgrade Synchpoint on this host.", path,
          dump_json(json.at("format")), kFormat);
    }
    return {json.at("id"),
            json.at("set"),
            json.at("source"),
            json.at("source_id"),
            json.at("epoch"),
            Position{json.at("position")},
            json.at("token"),
            json.at("snapshot"),
            json.at("witness"),
            map_to(json.at("scripts"), read_file_facts),
            map_to(json.at("tables"), read_table),
            {.match = json.value("match", Strings()), .exclude = json.value("exclude", Strings())},
            json.value("whole_schema", false),
            json.value("distribution", "").empty()
                ? std::nullopt
                : std::optional<std::string>(json.at("distribution"))};
  } catch (const Json::exception& error) {
    throw UsageError("{} is not a manifest: {}", path, error.what());
  } catch (const Failure& error) {
    throw UsageError("{} is not a manifest: {}", path, error.what());
  }
}

}  // namespace synchpoint::apply
