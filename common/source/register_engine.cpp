#include "common/source/register_engine.hpp"

#include "common/db/transaction.hpp"

namespace synchpoint::capture {

void RegisterEngine::alter_cd_table(Connection& source, const Registration& /*before*/,
                                    const Strings& statements) {
  Savepoint savepoint(source);
  for (const std::string& statement : statements) source.execute(statement);
  savepoint.keep();
}

}  // namespace synchpoint::capture
