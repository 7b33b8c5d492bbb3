#include "apply/commands/sets/target_file.hpp"

#include <filesystem>

#include "common/control/layout.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {

namespace fs = std::filesystem;

NewFileGuard::NewFileGuard(const Address& target) {
  if (target.scheme() == Address::Scheme::Sqlite && !fs::exists(target.location()))
    path_ = target.location();
}

NewFileGuard::~NewFileGuard() {
  if (path_.empty()) return;
  std::error_code ignored;
  for (const char* suffix : {"", "-wal", "-shm", "-synchpoint.lock"})
    fs::remove(path_ + suffix, ignored);
}

std::unique_ptr<Lock> lock_definitions(Target& target, NewFileGuard& new_file) {
  auto lock = await_lock(target.store(), kDefinitionsLock, std::chrono::seconds(30));
  if (!lock) {
    new_file.keep();
    throw TryLater("another subscribe or define is at work on {}. Try again when it ends.",
                   target.connection->address().label());
  }
  if (open_control_tables(target.store(), Side::Target)) new_file.keep();
  return lock;
}

StandIn::StandIn(const Address& target) : address_(target) {
  const fs::path file = target.location();
  if (target.scheme() != Address::Scheme::Sqlite || !fs::is_directory(file.parent_path())) return;
  // A source's connection leaves the journal as it is.
  const auto original = fs::exists(file) ? connect_source(target) : nullptr;
  if (original && original->query_value("PRAGMA journal_mode") == "wal") return;
  folder_ = fs::temp_directory_path() / ("synchpoint-dry-run-" + random_token());
  fs::create_directory(folder_);
  fs::permissions(folder_, fs::perms::owner_all);
  address_ = Address("sqlite:" + (folder_ / file.filename()).string());
  try {
    if (original) original->execute("VACUUM INTO " + enquote(address_.location(), '\''));
  } catch (const Error& error) {
    fs::remove_all(folder_);
    throw Error(error.code(), fmt::format("cannot copy {} into TMPDIR for the dry run: {}",
                                          target.label(), error.what()));
  }
}

StandIn::~StandIn() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

}  // namespace synchpoint::apply
