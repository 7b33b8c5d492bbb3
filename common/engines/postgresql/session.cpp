#include "common/engines/postgresql/session.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/db/values.hpp"

namespace synchpoint::postgresql {

void fix_settings(const Address& address, const Query& query) {
  const RowBatch wanted = query(embedded_sql("postgresql/session.sql"));
  const RowBatch found = query("SELECT " + join(wanted, ", ", [](Row row) {
                                 return fmt::format("pg_catalog.current_setting({})",
                                                    enquote(Fields(row).text(), '\''));
                               }));
  Fields values(found[0]);
  for (const Row row : wanted) {
    Fields fields(row);
    const std::string name = fields.text();
    if (const std::string value = values.text(); value != fields.text()) {
      throw UsageError(
          "the session at {} does not keep its settings: {} is {} again. Connect to the server "
          "directly, not through a transaction pooler.",
          address.label(), name, value);
    }
  }
}

}  // namespace synchpoint::postgresql
