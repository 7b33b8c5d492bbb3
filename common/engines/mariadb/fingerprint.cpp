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
    return fingerprint;
  } catch (const nlohmann::json::exception&) {
    return {};  // the next audit finds its cascades again
  }
}

std::string BinlogFingerprint::json() const {
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [parent, columns] : cascades)
    all.push_back({{"database", parent.schema}, {"table", parent.table}, {"columns", columns}});
  return dump_json(nlohmann::json{{"since", since}, {"cascades", all}});
}

}  // namespace synchpoint::capture
