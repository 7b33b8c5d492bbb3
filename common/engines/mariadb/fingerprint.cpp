#include "common/engines/mariadb/fingerprint.hpp"

#include "common/base/json.hpp"

namespace synchpoint::capture {

BinlogFingerprint BinlogFingerprint::of(const Registration& registration) {
  try {
    const auto parsed = parse_json(registration.fingerprint);
    BinlogFingerprint fingerprint{parsed.at("since")};
    for (const auto& cascade : parsed.at("cascades")) {
      fingerprint.cascades.push_back(
          {{cascade.at("database"), cascade.at("table")}, cascade.at("columns").get<Strings>()});
    }
    fingerprint.row_end = parsed.value("row_end", "");
    fingerprint.knows_partitions = parsed.value("knows_partitions", false);
    for (const auto& [name, scope] :
         parsed.value("partitions", std::map<std::string, std::string>())) {
      for (const ColumnBounds& bounds : scope_from_json(scope))
        fingerprint.partitions[name] = bounds;
    }
    for (const auto& key : parsed.value("keys", nlohmann::json::array())) {
      const std::string actions = key.at(4);
      fingerprint.keys.push_back({{key.at(0).at(0), key.at(0).at(1)},
                                  {key.at(1).at(0), key.at(1).at(1)},
                                  key.at(2).get<Strings>(),
                                  key.at(3).get<Strings>(),
                                  CascadingKey::Action{actions.front()},
                                  CascadingKey::Action{actions.back()}});
    }
    return fingerprint;
  } catch (const nlohmann::json::exception&) {
    return {};  // the next audit finds its cascades again
  }
}

std::string BinlogFingerprint::json() const {
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [parent, columns] : cascades)
    all.push_back({{"database", parent.schema}, {"table", parent.table}, {"columns", columns}});
  nlohmann::json listed = nlohmann::json::array();
  for (const CascadingKey& key : keys) {
    listed.push_back(nlohmann::json::array(
        {Strings{key.child.schema, key.child.table}, Strings{key.parent.schema, key.parent.table},
         key.columns, key.parent_columns,
         std::string{static_cast<char>(key.on_delete), static_cast<char>(key.on_update)}}));
  }
  std::map<std::string, std::string> scopes;
  for (const auto& [name, bounds] : partitions) scopes[name] = scope_to_json({bounds});
  return dump_json(nlohmann::json{{"since", since},
                                  {"cascades", all},
                                  {"keys", listed},
                                  {"row_end", row_end},
                                  {"knows_partitions", knows_partitions},
                                  {"partitions", scopes}});
}

}  // namespace synchpoint::capture
