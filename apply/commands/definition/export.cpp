#include <filesystem>
#include <fstream>

#include "apply/commands/definition/commands.hpp"
#include "apply/commands/definition/stored.hpp"
#include "common/base/file_descriptor.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

// It might be the target itself.
void require_replaceable(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return;
  std::string start(64, ' ');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (contains(start, '\0'))
    throw UsageError("{} exists, and is no UTF-8 text. Give --to another name.", path);
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  if (!file) throw UsageError("cannot write {}: {}", path, last_system_error());
  if (!(file << text << std::flush))
    throw Failure("cannot write {}: {}", path, last_system_error());
}

}  // namespace

void export_definition(const Address& target, const std::string& set_name,
                       const std::optional<std::string>& path) {
  if (path) require_replaceable(*path);
  Target opened(target);
  opened.require_control_tables();
  const Transaction snapshot(*opened.connection, Access::Snapshot);
  const SubscriptionSet set = opened.control.require_set(set_name);
  std::vector<Member> members = opened.control.members(set.name);
  // Not by the target's collation, so that every engine gives the same file.
  std::sort(members.begin(), members.end(), [](const Member& one, const Member& other) {
    return std::tie(one.source, one.target.table, one.target.schema) <
           std::tie(other.source, other.target.table, other.target.schema);
  });
  const std::string text = to_text(read_stored(opened, set, members));
  if (path) return write_file(*path, text);
  fmt::print("{}", text);
}

}  // namespace synchpoint::apply
