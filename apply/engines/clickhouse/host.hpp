#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "common/base/text.hpp"
#include "common/db/address.hpp"

namespace synchpoint::apply::clickhouse {

struct Request {
  std::string body;  // a statement, and after an INSERT its rows
  // A statement with the same id that still runs, as one of a killed Apply's may, is ended first.
  std::string id;
  bool is_repeatable = true;
  // Gives the rest of the body piece by piece, and nothing at its end. It must not throw.
  std::function<std::string()> more;
};

// One server, by its HTTP interface. It answers one request at a time. Errors are DatabaseError.
class Host {
 public:
  // `address` names a single host.
  explicit Host(const Address& address);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  const std::string& label() const { return label_; }

  // Returns the whole answer.
  std::string run(Request request);
  // Or piece by piece: read() appends what has come, and returns false at the end.
  void start(Request request);
  bool read(std::string& answer);

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }
  void set_up_tls(const ServerUrl& url);
  std::string parameter(std::string_view name, const std::string& value) const;
  static size_t give_body(char* bytes, size_t one, size_t count, void* host);
  long status() const;
  [[noreturn]] void fail(CURLcode result);

  std::string label_;
  std::string url_;
  Request request_;
  size_t body_sent_ = 0;
  std::string received_;
  bool has_ended_ = true;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                               curl_multi_cleanup};
};

// The value of one of the address's options. Throws UsageError if it has an unknown one.
std::optional<std::string> option_of(const ServerUrl& url, std::string_view name);

}  // namespace synchpoint::apply::clickhouse
