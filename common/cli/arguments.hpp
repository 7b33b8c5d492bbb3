#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/table_finder.hpp"
#include "common/db/address.hpp"

namespace synchpoint {

// What the command line, the --config file and the environment gave a command, in that order.
class Arguments {
 public:
  using Values = std::map<std::string, Strings>;

  Arguments(Values values, Strings tables)
      : values_(std::move(values)), tables_(std::move(tables)) {}

  // Takes those of a --config file's settings that the command line has not given.
  void add_settings(std::map<std::string, std::string> settings);

  bool has(const std::string& flag) const { return values_.contains(flag); }
  Strings all(const std::string& flag) const;
  std::optional<std::string> optional(const std::string& flag) const;
  // The readers below throw UsageError.
  std::string required(const std::string& flag) const;
  std::optional<int64_t> number(const std::string& flag, int64_t least) const;

  // `side` is "source" or "target". A source comes with its distribution database, if one is given.
  std::optional<Address> optional_address(const std::string& side) const;
  Address address(const std::string& side) const;

  const Strings& tables() const { return tables_; }
  TableSelection selection() const;
  TableSelection required_selection() const;

 private:
  Values values_;
  Strings tables_;
  Strings from_file_;
};

}  // namespace synchpoint
