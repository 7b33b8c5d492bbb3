#include "apply/store/kept_objects.hpp"

#include "common/base/ranges.hpp"
#include "common/control/rule.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

std::string definition_digest(std::string_view text) {
  return fmt::format("{:016x}", hash_bytes(text));
}

KeptObjects read_kept_objects(Connection& target, const std::string& set_name) {
  KeptObjects objects;
  for (const Row row : ControlTables(target).select(
           "subs_objects",
           "object_key, object_type, object_name, target_owner, target_table, source_digest, "
           "target_digest, wake_sql, wake_order",
           {{"set_name", set_name}})) {
    Fields fields(row);
    KeptObject& object = objects[fields.text()];
    object = {fields.text(),       fields.text(),
              fields.table_name(), fields.text(),
              fields.text(),       list_from_json(fields.optional(&Fields::text).value_or("[]")),
              fields.integer()};
    if (object.table->table.empty()) object.table.reset();
  }
  return objects;
}

void save_kept_objects(Connection& target, const std::string& set_name, const KeptObjects& before,
                       const KeptObjects& after) {
  if (before == after) return;
  const ControlTables tables(target);
  const auto has = [](const KeptObjects& objects, const auto& entry) {
    const auto found = objects.find(entry.first);
    return found != objects.end() && found->second == entry.second;
  };
  std::optional<Transaction> transaction;
  if (!target.in_transaction()) transaction.emplace(target);
  for (const auto& entry : before) {
    if (!has(after, entry))
      tables.remove("subs_objects", {{"set_name", set_name}, {"object_key", entry.first}});
  }
  std::vector<ControlTables::Assignments> rows;
  for (const auto& entry : after) {
    if (has(before, entry)) continue;
    const KeptObject& object = entry.second;
    const auto& table = object.table;
    rows.push_back(
        {{"set_name", set_name},
         {"object_key", entry.first},
         {"object_type", object.kind},
         {"object_name", object.name},
         {"target_owner", table ? Param(table->schema) : Param(std::nullopt)},
         {"target_table", table ? Param(table->table) : Param(std::nullopt)},
         {"source_digest", object.source_digest},
         {"target_digest", object.target_digest},
         {"wake_sql", object.wake.empty() ? Param(std::nullopt) : Param(list_to_json(object.wake))},
         {"wake_order", object.wake_order}});
  }
  if (!rows.empty()) tables.insert_all("subs_objects", rows);
  if (transaction) transaction->commit();
}

Strings read_drift(Connection& target, const std::string& set_name) {
  return map_to(ControlTables(target).select("subs_drift", "description", {{"set_name", set_name}},
                                             "ORDER BY drift_number"),
                [](Row row) { return Fields(row).text(); });
}

Strings save_drift(Connection& target, const std::string& set_name, const Strings& lines) {
  const Strings before = read_drift(target, set_name);
  if (lines == before) return {};
  const ControlTables tables(target);
  Transaction transaction(target);
  tables.remove("subs_drift", {{"set_name", set_name}});
  Strings news;
  int number = 0;
  for (const std::string& line : lines) {
    tables.insert("subs_drift",
                  {{"set_name", set_name}, {"drift_number", ++number}, {"description", line}});
    if (!contains(before, line)) news.push_back(line);
  }
  transaction.commit();
  return news;
}

}  // namespace synchpoint::apply
