// A snapshot's manifest. docs/refresh.md describes the format.
#pragma once

#include "apply/commands/snapshot/files.hpp"
#include "apply/store/source_control.hpp"
#include "apply/subscribe/request.hpp"
#include "common/base/table_finder.hpp"

namespace synchpoint::apply {

struct Manifest {
  struct Table {
    Preset definition;  // its mapping gives the file's columns
    FileFacts file;
    int64_t rows = 0;
  };

  std::string id;
  std::string set_name;
  std::string source_address;
  std::string source_id;
  std::string epoch;
  Position position;
  std::string token;          // of the Capture commit that holds the position
  std::string snapshot;       // it saw these transactions beyond the position too
  std::string restore_check;  // a tracer sent afterwards, which a restore of the source would lose
  std::vector<FileFacts> scripts;
  std::vector<Table> tables;
  TableSelection later;  // the rules by which a loaded set takes in later tables
  bool whole_schema = false;
  std::optional<std::string> distribution_address;

  // `given` stands in for what it names.
  Address source(const std::optional<Address>& given) const {
    Address own = stored_address(source_address, distribution_address);
    if (!given) return own;
    Address other = *given;
    if (other.distribution() == nullptr) other.set_distribution(own.distribution());
    return other;
  }

  // Under this name the source keeps the snapshot's changes, as if it were a set.
  Reader holder(const std::filesystem::path& folder) const {
    return {"snapshot " + id, "snapshot:" + folder.string(), kDefaultQualifier, set_name};
  }
};

// As the last step of writing a snapshot: the manifest appears whole or not at all.
void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);
// Throws UsageError if it is missing, altered or of a later format.
Manifest read_manifest(const std::filesystem::path& folder);

}  // namespace synchpoint::apply
