#include <curl/curl.h>

#include <sstream>

#include "tests/support/session.hpp"

namespace harness {
namespace {

Value unescaped(const std::string& field) {
  if (field == "\\N") return std::nullopt;
  const std::string letters = "0bfnrt";
  const std::string meanings("\0\b\f\n\r\t", letters.size());
  std::string text;
  for (size_t at = 0; at < field.size(); ++at) {
    const size_t letter = field[at] == '\\' ? letters.find(field[++at]) : std::string::npos;
    text += letter == std::string::npos ? field[at] : meanings[letter];
  }
  return text;
}

size_t gather(char* bytes, size_t /*one*/, size_t count, void* answer) {
  static_cast<std::string*>(answer)->append(bytes, count);
  return count;
}

class ClickhouseSession final : public Session {
 public:
  ClickhouseSession(int port, const std::string& database)
      : url_("http://127.0.0.1:" + std::to_string(port) +
             "/?wait_end_of_query=1&async_insert=0&distributed_foreground_insert=1&database=" +
             database) {}

  Rows run(const std::string& sql) override {
    std::istringstream answer(post(sql));
    Rows rows;
    for (std::string line; std::getline(answer, line);) {
      Row& row = rows.emplace_back();
      std::istringstream fields(line + "\t");
      for (std::string field; std::getline(fields, field, '\t');) row.push_back(unescaped(field));
    }
    return rows;
  }

  bool in_transaction() override { return false; }

 private:
  std::string post(const std::string& sql) const {
    const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                   curl_easy_cleanup);
    std::string answer;
    curl_easy_setopt(curl.get(), CURLOPT_URL, url_.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, sql.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &answer);
    if (const CURLcode result = curl_easy_perform(curl.get()); result != CURLE_OK)
      throw SqlError(curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status != 200) throw SqlError(answer + " in: " + sql);
    return answer;
  }

  std::string url_;
};

}  // namespace

std::unique_ptr<Session> connect_clickhouse(int port, const std::string& database) {
  return std::make_unique<ClickhouseSession>(port, database);
}

}  // namespace harness
