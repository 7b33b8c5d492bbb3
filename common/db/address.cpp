#include "common/db/address.hpp"

#include <uriparser/Uri.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint {
namespace {

constexpr auto kNone = std::string::npos;
constexpr std::string_view kForms =
    "postgresql://user@host:5432/db, mariadb://user@host:3306/db, sqlite:path/to/file.db, "
    "clickhouse://user@host:8123/db or odbc:DSN=name";

std::string decode(std::string text) {
  uriUnescapeInPlaceA(text.data());
  text.resize(std::strlen(text.c_str()));
  return text;
}

bool names_secret(std::string_view key) {
  const std::string lower = to_lower(key);
  return lower.find("pwd") != kNone || lower.find("password") != kNone ||
         lower.find("passphrase") != kNone;
}

// Works on the text, because libpq's URLs, with their lists of hosts, are not RFC 3986's.
std::string url_without_passwords(std::string url) {
  const size_t authority = url.find("://") + 3;
  const size_t at = url.rfind('@');
  const size_t colon = url.find(':', authority);
  if (at != kNone && colon < at) {
    // Any parser would take a part of such a password for the host, and show it in an error.
    if (url.find_first_of("@/?#", authority) != at) {
      throw UsageError(
          "the address is ambiguous: in a user, a password or an option, write @ as %40, / as %2F, "
          "? as %3F and # as %23");
    }
    url.erase(colon, at - colon);
  }
  const size_t query = url.find('?');
  if (query == kNone) return url;
  Strings options = split(url.substr(query + 1), '&');
  std::erase_if(options, [](const std::string& option) {
    return names_secret(decode(option.substr(0, option.find('='))));
  });
  return url.substr(0, query) + (options.empty() ? "" : "?") + join(options, "&");
}

std::string sqlite_path(std::string_view rest) {
  if (rest.starts_with("//")) rest.remove_prefix(2);
  if (rest.empty() || rest == ":memory:" || contains(rest, ';')) {
    throw UsageError("a SQLite address needs the path of a file, without ';': sqlite:shop.db");
  }
  return std::filesystem::absolute(rest).lexically_normal().string();
}

std::string text_of(const UriTextRangeA& range) {
  return range.first == nullptr ? "" : std::string(range.first, range.afterLast);
}

// The length of the value at the front of `text`. Within braces, "}}" stands for "}".
size_t value_length(std::string_view text) {
  size_t from = 0;
  if (trim(text).starts_with('{')) {
    from = text.find('}');
    while (from != kNone && text.substr(from).starts_with("}}")) from = text.find('}', from + 2);
  }
  return std::min(text.find(';', from), text.size());
}

// A server's URL, cut where it names its hosts: after the login, or in options as libpq has them.
struct HostList {
  explicit HostList(const std::string& url) {
    const size_t authority = url.find("://") + 3;
    const size_t path = std::min(url.find_first_of("/?", authority), url.size());
    const size_t at = url.rfind('@', path);
    const size_t first = at == kNone ? authority : at + 1;
    const size_t query = std::min(url.find('?', path), url.size());
    login = url.substr(0, first);
    hosts = url.substr(first, path - first);
    database = url.substr(path, query - path);
    if (query < url.size()) options = split(url.substr(query + 1), '&');
  }

  static bool is_list(std::string_view option) {
    return option.starts_with("host=") || option.starts_with("hostaddr=") ||
           option.starts_with("port=");
  }

  std::string login;
  std::string hosts;
  std::string database;
  Strings options;
};

constexpr std::string_view kRoleOption = "target_session_attrs=";

// A list of one serves every host.
std::string element_of(const std::string& list, size_t index) {
  const Strings elements = split(list, ',');
  return elements.size() < 2 ? list : index < elements.size() ? elements[index] : "";
}

}  // namespace

Address::Address(const std::string& text, std::optional<std::string> password)
    : password_(std::move(password)) {
  const size_t colon = text.find(':');
  const std::string scheme = colon == kNone ? "" : to_lower(trim(text.substr(0, colon)));
  const std::string rest = text.substr(colon + 1);
  const bool postgresql = scheme == "postgresql" || scheme == "postgres";
  const bool mariadb = scheme == "mariadb" || scheme == "mysql";
  if ((postgresql || mariadb || scheme == "clickhouse") && rest.starts_with("//")) {
    scheme_ = postgresql ? Scheme::Postgresql : mariadb ? Scheme::Mariadb : Scheme::Clickhouse;
    location_ = listing_ = scheme + ":" + rest;
    label_ = url_without_passwords(location_);
    holds_password_ = label_ != location_;
  } else if (scheme == "sqlite") {
    scheme_ = Scheme::Sqlite;
    location_ = sqlite_path(rest);
    label_ = "sqlite:" + location_;
  } else if (scheme == "odbc" && contains(rest, '=')) {
    location_ = rest;
    KeyValues attributes = parse_connection_string(rest);
    holds_password_ = std::erase_if(attributes, [](const auto& attribute) {
                        return names_secret(attribute.first) ||
                               to_lower(attribute.second).find("password=") != kNone;
                      }) > 0;
    label_ = "odbc:" + join(attributes, ";", [](auto& a) { return a.first + "=" + a.second; });
  } else {
    throw UsageError("cannot read the address: write it as {}", kForms);
  }
}

size_t Address::host_count() const {
  if (listing_.empty()) return 1;
  const HostList list(listing_);
  auto commas = std::ranges::count(list.hosts, ',');
  for (const std::string& option : list.options) {
    if (HostList::is_list(option)) commas = std::max(commas, std::ranges::count(option, ','));
  }
  return commas + 1;
}

Address::Role Address::role() const {
  static const std::map<std::string, Role> kRoles{{"primary", Role::Primary},
                                                  {"read-write", Role::Primary},
                                                  {"any", Role::Any},
                                                  {"standby", Role::Standby},
                                                  {"prefer-standby", Role::PreferStandby},
                                                  {"read-only", Role::Standby}};
  for (const std::string& option : HostList(listing_).options) {
    if (!option.starts_with(kRoleOption)) continue;
    const auto found = kRoles.find(option.substr(kRoleOption.size()));
    if (found != kRoles.end()) return found->second;
    throw UsageError("in {}, target_session_attrs is one of {}", label_,
                     join(kRoles, ", ", [](auto& entry) { return entry.first; }));
  }
  return Role::Primary;
}

Address Address::at_host(size_t index) const {
  HostList list(listing_);
  std::erase_if(list.options, [](auto& option) { return option.starts_with(kRoleOption); });
  for (std::string& option : list.options) {
    const size_t value = option.find('=') + 1;
    if (HostList::is_list(option))
      option = option.substr(0, value) + element_of(option.substr(value), index);
  }
  Address one = *this;
  one.host_ = index;
  one.location_ = list.login + element_of(list.hosts, index) + list.database +
                  (list.options.empty() ? "" : "?") + join(list.options, "&");
  return one;
}

std::string Address::host_label() const {
  HostList list(location_);
  std::erase_if(list.options, std::not_fn(HostList::is_list));
  return list.hosts.empty() ? join(list.options, " ") : list.hosts;
}

void Address::set_distribution(const Address* distribution) {
  distribution_ = distribution != nullptr ? std::make_shared<Address>(*distribution) : nullptr;
}

Address control_beside(const Address& source) {
  Address control = source.scheme() == Address::Scheme::Sqlite ? Address(source.label() + "-apply")
                    : source.distribution() != nullptr         ? *source.distribution()
                                                               : source;
  control.mark_ambient();
  return control;
}

Address stored_address(const std::string& source, const std::optional<std::string>& distribution) {
  Address address(source);
  if (!distribution) return address;
  const Address other(*distribution);
  address.set_distribution(&other);
  return address;
}

std::optional<std::string> distribution_label(const Address& source) {
  const Address* distribution = source.distribution();
  return distribution != nullptr ? std::optional(distribution->label()) : std::nullopt;
}

std::string Address::database() const {
  if (scheme_ == Scheme::Sqlite) return label_;
  if (scheme_ == Scheme::Odbc) {
    KeyValues attributes = parse_connection_string(label_.substr(label_.find(':') + 1));
    std::erase_if(attributes, [](const auto& attribute) {
      return contains(Strings{"uid", "user", "username"}, to_lower(attribute.first));
    });
    return "odbc:" + join(attributes, ";", [](auto& a) { return a.first + "=" + a.second; });
  }
  const std::string rest = label_.substr(label_.find("://") + 3);
  std::string server = rest.substr(0, rest.find('?'));
  // Without a database's name, PostgreSQL takes the user's for it.
  const size_t slash = server.find('/');
  if (slash != kNone && slash + 1 < server.size()) server.erase(0, server.rfind('@', slash) + 1);
  Strings options = contains(rest, '?') ? split(rest.substr(rest.find('?') + 1), '&') : Strings();
  std::erase_if(options, [](const std::string& option) {
    return !contains(Strings{"host", "hostaddr", "port", "dbname", "service", "socket"},
                     option.substr(0, option.find('=')));
  });
  return fmt::format("{}://{}{}{}",
                     scheme_ == Scheme::Postgresql ? "postgresql"
                     : scheme_ == Scheme::Mariadb  ? "mariadb"
                                                   : "clickhouse",
                     server, options.empty() ? "" : "?", join(options, "&"));
}

ServerUrl parse_server_url(const Address& address) {
  if (address.host_count() > 1 && !address.host()) return parse_server_url(address.at_host(0));
  UriUriA uri;
  if (uriParseSingleUriA(&uri, address.location().c_str(), nullptr) != URI_SUCCESS) {
    throw UsageError("cannot read the address {}: write it as {}, special characters as %XX",
                     address.label(), kForms);
  }
  const std::unique_ptr<UriUriA, decltype(&uriFreeUriMembersA)> members(&uri, uriFreeUriMembersA);
  const std::string login = text_of(uri.userInfo);
  const size_t colon = login.find(':');
  ServerUrl url{
      .user = decode(login.substr(0, colon)),
      .password = colon == kNone ? address.separate_password() : decode(login.substr(colon + 1)),
      .host = decode(text_of(uri.hostText)),
      .port = text_of(uri.portText),
      .database = uri.pathHead == nullptr ? "" : decode(text_of(uri.pathHead->text)),
  };
  for (const std::string& option : split(text_of(uri.query), '&')) {
    const size_t equals = option.find('=');
    url.options.emplace_back(decode(option.substr(0, equals)),
                             equals == kNone ? "1" : decode(option.substr(equals + 1)));
  }
  return url;
}

KeyValues parse_connection_string(std::string_view text) {
  KeyValues attributes;
  for (size_t equals = text.find('='); equals != kNone; equals = text.find('=')) {
    std::string_view key = text.substr(0, equals);
    key.remove_prefix(key.rfind(';') + 1);
    text.remove_prefix(equals + 1);
    const size_t length = value_length(text);
    attributes.emplace_back(trim(key), trim(text.substr(0, length)));
    text.remove_prefix(length);
  }
  return attributes;
}

}  // namespace synchpoint
