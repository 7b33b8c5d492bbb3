#include "common/db/tls.hpp"

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint {

void throw_if_tls_failed(std::string_view message, const std::string& cause) {
  const std::string lower = to_lower(message);
  const auto says = [&lower](auto... words) {
    return ((lower.find(words) != std::string::npos) || ...);
  };
  if (!says("ssl error", "support ssl", "server certificate", "certificate file", "private key"))
    return;
  if (says("unexpected eof", "reset by peer", "broken pipe", "timed out", "error: success",
           "temporarily unavailable")) {
    throw DatabaseError(Fault::ConnectionLost, "08001", cause);
  }
  throw UsageError("{}. {}", cause.ends_with('.') ? cause.substr(0, cause.size() - 1) : cause,
                   kTlsRemedy);
}

}  // namespace synchpoint
