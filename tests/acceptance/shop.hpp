// The small source that most acceptance tests start from.
#pragma once

#include "tests/support/harness.hpp"

namespace harness {

constexpr const char* kItems =
    "CREATE TABLE item (id int PRIMARY KEY, name text, stock int);"
    "INSERT INTO item VALUES (1, 'kettle', 10), (2, 'whisk', 20);";

constexpr const char* kSuppliers =
    "CREATE TABLE supplier (id int PRIMARY KEY, town text);"
    "INSERT INTO supplier VALUES (1, 'Leeds');";

// A table's CD rows in log order: the operation, then `columns`.
inline std::string changes(Database& source, const std::string& table, const std::string& columns) {
  return source.text("SELECT ibmsnap_operation, " + columns + " FROM " + cd_table(source, table) +
                     " ORDER BY ibmsnap_commitseq, ibmsnap_intentseq");
}

// The names of the registered tables, in order and between blanks.
inline std::string registered(Database& source) {
  return source.text(
      "SELECT string_agg(source_table, ' ' ORDER BY source_table) FROM asn.ibmsnap_register"
      " WHERE global_record = 'N'");
}

// Succeeds if the source bears no trace of the programs.
[[nodiscard]] inline Verdict untouched(Database& source) {
  const std::string traces = source.text(
      "SELECT 'schema ' || nspname FROM pg_namespace WHERE nspname = 'asn'"
      " UNION ALL SELECT 'publication ' || pubname FROM pg_publication"
      " UNION ALL SELECT 'slot ' || slot_name FROM pg_replication_slots"
      "  WHERE database = current_database()"
      " UNION ALL SELECT 'replica identity of ' || relname FROM pg_class WHERE relreplident = 'f'");
  return Verdict(traces.empty()) << "left behind:\n" << traces;
}

// Succeeds if a refused `subscribe` left nothing at the source, and only `tables` at the target.
[[nodiscard]] inline Verdict not_subscribed(Database& source, Database& target,
                                            const Words& tables = {}) {
  if (target.tables() != tables) {
    return testing::AssertionFailure() << "the target has " << join(target.tables(), ", ");
  }
  const long rows = source.count("asn.ibmsnap_pruncntl") + source.count("asn.ibmsnap_prune_set") +
                    source.count("asn.ibmsnap_signal WHERE signal_subtype = 'CAPSTART'");
  return Verdict(rows == 0) << "the source has " << rows << " control rows for the set";
}

}  // namespace harness
