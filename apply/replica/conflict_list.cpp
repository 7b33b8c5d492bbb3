#include "apply/replica/conflict_list.hpp"

#include "apply/set/endpoints.hpp"
#include "common/base/json.hpp"

namespace synchpoint::apply {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kRowsAtOnce = 500;

Json read_conflict(Row row) {
  Fields fields(row);
  const auto text = [&fields] {
    const auto value = fields.optional(&Fields::text);
    return value ? Json(*value) : Json();
  };
  const auto image = [&fields] {
    return try_parse_json<Json>(fields.optional(&Fields::text).value_or("null"));
  };
  return {{"id", fields.integer()},
          {"time", synchpoint::to_string(fields.time())},
          {"replica", text()},
          {"set", text()},
          {"table", to_string(fields.table_name())},
          {"key", image()},
          {"position", fields.integer()},
          {"replica_time", synchpoint::to_string(fields.time())},
          {"operation", text()},
          {"type", text()},
          {"resolver", text()},
          {"outcome", text()},
          {"rej_code", text()},
          {"before_image", image()},
          {"replica_image", image()},
          {"master_image", image()},
          {"final_image", image()},
          {"detail", text()}};
}

std::string row_text(const Json& image) {
  if (!image.is_object()) return "no row";
  return join(image.items(), ", ", [](const auto& item) {
    return fmt::format(
        "{} = {}", spell(item.key()),
        item.value().is_string() ? show_value(item.value().template get<std::string>()) : "NULL");
  });
}

std::string as_text(const Json& conflict) {
  const auto word = [&conflict](const char* name) { return conflict.at(name).get<std::string>(); };
  std::string text = fmt::format(
      "{}  {}  {}{}: {}, {} (resolver {})\n  from     {}, set {}, at {}\n",
      conflict.at("id").get<int64_t>(), word("time").substr(0, 19), word("table"),
      conflict.at("key").is_null() ? "" : " (" + row_text(conflict.at("key")) + ")", word("type"),
      word("outcome") == "replica" ? "the replica won" : word("outcome"), word("resolver"),
      word("replica"), word("set"), word("replica_time").substr(0, 19));
  for (const std::string side : {"before", "replica", "master", "final"}) {
    const bool is_idle = (side == "before" && word("operation") == "I") ||
                         (side == "final" && word("outcome") != "merged") ||
                         word("operation") == "T";
    if (!is_idle) text += fmt::format("  {:<8} {}\n", side, row_text(conflict.at(side + "_image")));
  }
  return conflict.at("detail").is_null() ? text
                                         : text + fmt::format("  because  {}\n", word("detail"));
}

class Listing {
 public:
  explicit Listing(const ConflictQuery& query) : query_(query) {}

  void add(Source& master, const std::optional<std::string>& target_id,
           const std::optional<std::string>& set_name) {
    for (int64_t after = query_.after;;) {
      std::string condition =
          query_.acknowledge ? "acknowledged = 'N' AND conflict_id > ?" : "conflict_id > ?";
      Params values{after};
      for (const auto& [column, value] :
           {std::pair{"target_server", target_id}, {"set_name", set_name}}) {
        if (!value) continue;
        condition += fmt::format(" AND {} = ?", column);
        values.emplace_back(value);
      }
      const ControlTables tables(*master.connection);
      const RowBatch rows = tables.query(
          fmt::format(
              "SELECT conflict_id, conflict_time, target_label, set_name, source_owner, "
              "source_table, row_key, replica_commitseq, replica_time, operation, conflict_type, "
              "resolver, outcome, rej_code, before_image, replica_image, master_image, "
              "final_image, detail FROM {{conflicts}} WHERE {} ORDER BY conflict_id LIMIT {}",
              condition, kRowsAtOnce),
          values);
      if (rows.empty()) return;
      for (const Row row : rows) print(read_conflict(row));
      after = Fields(rows[rows.size() - 1]).integer();
      if (!query_.acknowledge) continue;
      tables.execute(
          fmt::format("UPDATE {{conflicts}} SET acknowledged = 'Y' WHERE conflict_id IN ({})",
                      join(rows, ", ", [](Row row) { return Fields(row).text(); })));
    }
  }

  void end() const {
    if (query_.as_json) return fmt::print("{}]\n", printed_ == 0 ? "[" : "\n");
    fmt::print("{}\n", printed_ == 0 ? "no conflicts"
                                     : count_of(printed_, "conflict") +
                                           (query_.acknowledge ? " acknowledged" : ""));
  }

 private:
  void print(const Json& conflict) {
    if (query_.as_json) {
      fmt::print("{}\n{}", printed_ == 0 ? "[" : ",", show_json(conflict));
    } else {
      fmt::print("{}\n", as_text(conflict));
    }
    ++printed_;
  }

  const ConflictQuery& query_;
  int64_t printed_ = 0;
};

}  // namespace

void list_conflicts(const ConflictQuery& query) {
  Listing listing(query);
  if (!query.target) {
    Source master(query.source.value());
    listing.add(master, std::nullopt, query.set);
    return listing.end();
  }
  const Target target(*query.target);
  target.require_control_tables();
  std::vector<SubscriptionSet> sets =
      query.set ? std::vector{target.control.require_set(*query.set)} : target.control.sets();
  std::erase_if(sets, std::not_fn(&SubscriptionSet::has_replicas));
  if (sets.empty()) {
    throw UsageError(
        "{} has no replica, so it has no conflicts. For those of a master, give only --source.",
        query.set ? "set " + *query.set : query.target->label());
  }
  for (const SubscriptionSet& set : sets) {
    Source master(set, query.source);
    listing.add(master, target.control.target_id(), set.name);
  }
  listing.end();
}

}  // namespace synchpoint::apply
