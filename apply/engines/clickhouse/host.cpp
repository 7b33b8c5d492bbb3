#include "apply/engines/clickhouse/host.hpp"

#include "common/base/ranges.hpp"
#include "common/base/stop.hpp"
#include "common/db/row_batch.hpp"
#include "common/db/tls.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

constexpr long kHttpOk = 200;
constexpr long kConnectSeconds = 10;
constexpr int kPollMilliseconds = 100;

// They outweigh the user's profile, wherever that could lose, repeat or alter a row.
constexpr std::string_view kSettings =
    // A write is on every shard when it returns, and is never taken for one that was made before.
    "async_insert=0&distributed_foreground_insert=1&insert_deduplicate=0&skip_unavailable_shards=0"
    "&insert_quorum=auto&insert_quorum_parallel=0&select_sequential_consistency=1"
    "&mutations_sync=2&alter_sync=2&parallel_distributed_insert_select=0&replace_running_query=1"
    // A result is whole and new.
    "&limit=0&final=0&use_query_cache=0&read_overflow_mode=throw&result_overflow_mode=throw"
    "&set_overflow_mode=throw&timeout_overflow_mode=throw&max_execution_time=0"
    "&default_format=TabSeparated&session_timezone=UTC&data_type_default_nullable=0"
    // Guards against a person's slips.
    "&max_partitions_per_insert_block=0&max_table_size_to_drop=0";

// For a statement that lists many values.
constexpr size_t kLongStatementBytes = 50'000;
constexpr std::string_view kLongSettings =
    "&max_query_size=1073741824&max_ast_elements=100000000&max_expanded_ast_elements=100000000";

// By the numbers of ClickHouse's system.errors.
Fault fault_of(int64_t code) {
  const auto is = [code](auto... codes) { return ((code == codes) || ...); };
  if (is(164, 192, 193, 194, 497, 516)) return Fault::Denied;
  if (is(16, 47, 60, 81)) return Fault::Undefined;
  if (is(3, 32, 198, 209, 210, 236, 242, 279, 285, 286, 289, 319, 394, 519, 999))
    return Fault::ConnectionLost;
  if (is(159, 202, 216, 252, 473, 517)) return Fault::Contention;
  if (is(6, 38, 41, 69, 70, 72, 349, 407, 469)) return Fault::BadValue;
  return code == 243 ? Fault::NoSpace : Fault::Other;
}

// "Code: 60. DB::Exception: No such table. (UNKNOWN_TABLE) (version 26.7.2.1)"
DatabaseError server_error(std::string_view text) {
  constexpr size_t kShownBytes = 600;
  text.remove_prefix(std::string_view("Code: ").size());
  const int64_t code = parse_integer(text.substr(0, text.find('.'))).value_or(0);
  text = text.substr(std::min(text.find(' '), text.size()));
  text = text.substr(0, std::min(text.find(" (version "), text.find(" In scope ")));
  const std::string message = replace_all(replace_all(text, "DB::Exception: ", ""), "\n", " ");
  return {fault_of(code), fmt::format("{:05}", code), as_utf8(clip(trim(message), kShownBytes))};
}

size_t receive(char* bytes, size_t /*one*/, size_t count, void* received) {
  static_cast<std::string*>(received)->append(bytes, count);
  return count;
}

std::string tls_mode(const ServerUrl& url) {
  const Strings modes{"disable", "require", "verify-ca", "verify-full"};
  const bool means_tls = url.port == "8443" || url.port == "443" || option_of(url, "sslrootcert") ||
                         option_of(url, "sslcert");
  std::string mode = option_of(url, "sslmode").value_or(means_tls ? "verify-full" : "disable");
  if (!contains(modes, mode)) throw UsageError("sslmode is one of {}", join(modes, ", "));
  return mode;
}

}  // namespace

std::optional<std::string> option_of(const ServerUrl& url, std::string_view name) {
  const Strings known{"cluster", "password", "sslmode", "sslrootcert", "sslcert", "sslkey"};
  std::optional<std::string> found;
  for (const auto& [key, value] : url.options) {
    if (!contains(known, key)) {
      throw UsageError("a ClickHouse address has no option {}.{} Its options are {}.", key,
                       suggestion(key, known), join(known, ", "));
    }
    if (key == name) found = value;
  }
  return found;
}

Host::Host(const Address& address) : label_(address.host_label()) {
  const ServerUrl url = parse_server_url(address);
  if (url.host.empty() || url.database.empty())
    throw UsageError("write a ClickHouse address as clickhouse://user@host:8123/database");
  const bool has_tls = tls_mode(url) != "disable";
  url_ = fmt::format("{}://{}:{}/?{}{}", has_tls ? "https" : "http",
                     contains(url.host, ':') ? "[" + url.host + "]" : url.host,
                     !url.port.empty() ? url.port
                     : has_tls         ? "8443"
                                       : "8123",
                     kSettings, parameter("database", url.database));
  set_up_tls(url);
  set(CURLOPT_USERNAME, url.user.empty() ? "default" : url.user.c_str());
  set(CURLOPT_PASSWORD, option_of(url, "password").value_or(url.password.value_or("")).c_str());
  // Without the first, each large request would wait for leave to send its body.
  headers_.reset(curl_slist_append(curl_slist_append(nullptr, "Expect:"),
                                   "Content-Type: application/octet-stream"));
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_PROXY, "");
  set(CURLOPT_USERAGENT, "synchpoint");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_WRITEFUNCTION, receive);
  set(CURLOPT_WRITEDATA, &received_);
  set(CURLOPT_READFUNCTION, give_body);
  set(CURLOPT_READDATA, this);
  set(CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(kBatchBytes));
}

Host::~Host() { curl_multi_remove_handle(multi_.get(), easy_.get()); }

void Host::set_up_tls(const ServerUrl& url) {
  const std::string mode = tls_mode(url);
  set(CURLOPT_SSL_VERIFYPEER, mode.starts_with("verify") ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, mode == "verify-full" ? 2L : 0L);
  for (const auto& [name, option] : {std::pair{"sslrootcert", CURLOPT_CAINFO},
                                     {"sslcert", CURLOPT_SSLCERT},
                                     {"sslkey", CURLOPT_SSLKEY}}) {
    if (const auto path = option_of(url, name)) set(option, path->c_str());
  }
  if (option_of(url, "sslrootcert")) set(CURLOPT_CAPATH, nullptr);  // it alone is trusted
}

std::string Host::parameter(std::string_view name, const std::string& value) const {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(easy_.get(), value.c_str(), 0), curl_free);
  return fmt::format("&{}={}", name, escaped.get());
}

size_t Host::give_body(char* bytes, size_t /*one*/, size_t count, void* host) {
  Host& self = *static_cast<Host*>(host);
  Request& request = self.request_;
  if (self.body_sent_ == request.body.size()) {
    request.body = request.more();
    self.body_sent_ = 0;
  }
  const size_t given = request.body.copy(bytes, count, self.body_sent_);
  self.body_sent_ += given;
  return given;
}

long Host::status() const {
  long code = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

std::string Host::run(Request request) {
  start(std::move(request));
  std::string answer;
  while (read(answer)) {
  }
  return answer;
}

void Host::start(Request request) {
  curl_multi_remove_handle(multi_.get(), easy_.get());
  request_ = std::move(request);
  const std::string_view body = request_.body;
  const bool is_long =
      std::min(body.find(" FORMAT RowBinary\n"), body.size()) > kLongStatementBytes;
  set(CURLOPT_URL,
      fmt::format("{}{}{}", url_, is_long ? kLongSettings : "", parameter("query_id", request_.id))
          .c_str());
  set(CURLOPT_POSTFIELDS, request_.more ? nullptr : body.data());
  set(CURLOPT_POSTFIELDSIZE_LARGE, request_.more ? -1 : static_cast<curl_off_t>(body.size()));
  body_sent_ = 0;
  // libcurl sends a request again if a connection that it has used before ends without an answer.
  set(CURLOPT_FRESH_CONNECT, request_.is_repeatable ? 0L : 1L);
  set(CURLOPT_FORBID_REUSE, request_.is_repeatable ? 0L : 1L);
  received_.clear();
  has_ended_ = false;
  curl_multi_add_handle(multi_.get(), easy_.get());
}

bool Host::read(std::string& answer) {
  if (has_ended_) return false;
  for (int running = 0;; throw_if_stop_overdue()) {
    curl_multi_perform(multi_.get(), &running);
    if (const CURLMsg* end = curl_multi_info_read(multi_.get(), &running)) {
      has_ended_ = true;
      request_ = {};
      if (end->data.result != CURLE_OK || status() != kHttpOk) fail(end->data.result);
      break;
    }
    if (!received_.empty() && status() == kHttpOk) break;
    curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
  }
  answer += received_;
  received_.clear();
  return true;
}

// A server that fails amid its answer ends that with the error, and breaks the connection.
void Host::fail(CURLcode result) {
  if (const size_t at =
          status() == kHttpOk ? received_.rfind("\nCode: ") : received_.find("Code: ");
      at != std::string::npos)
    throw server_error(trim(std::string_view(received_).substr(at)));
  const std::string cause = result == CURLE_OK ? fmt::format("HTTP status {}", status())
                            : error_[0] != 0   ? error_.data()
                                               : curl_easy_strerror(result);
  if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
      result == CURLE_SSL_CERTPROBLEM || cause.ends_with("wrong version number")) {
    throw UsageError("{}: {}. {}", label_, cause, kTlsRemedy);
  }
  constexpr long kServerErrors = 500;
  if (result == CURLE_UNSUPPORTED_PROTOCOL || (result == CURLE_OK && status() < kServerErrors)) {
    throw UsageError(
        "{} does not answer as ClickHouse's HTTP port does ({}). That is usually 8123, or 8443 "
        "with TLS.",
        label_, cause);
  }
  throw DatabaseError(Fault::ConnectionLost, "08001",
                      fmt::format("cannot reach {}: {}", label_, cause));
}

}  // namespace synchpoint::apply::clickhouse
