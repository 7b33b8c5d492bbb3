#include "apply/commands/snapshot/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include "common/base/error.hpp"
#include "common/base/stop.hpp"

namespace synchpoint::apply {

Checksum::Checksum() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1)
    throw Failure("OpenSSL has no SHA-256");
}

void Checksum::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Checksum::finish() {
  std::array<uint8_t, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

FileWriter::FileWriter(const std::filesystem::path& folder, std::string name)
    : path_(folder / name),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
      facts_{std::move(name)} {
  if (!file_) fail();
}

void FileWriter::fail() const {
  throw Failure("cannot write {}: {}. Make room there, or choose another folder.", path_.string(),
                last_system_error());
}

void FileWriter::write(std::string_view bytes) {
  checksum_.add(bytes);
  facts_.bytes += static_cast<int64_t>(bytes.size());
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written <= 0) fail();
    bytes.remove_prefix(written);
  }
}

FileFacts FileWriter::finish() {
  if (fsync(file_.get()) != 0) fail();
  facts_.sha256 = checksum_.finish();
  return facts_;
}

FileReader::FileReader(const std::filesystem::path& folder, FileFacts facts)
    : path_(folder / facts.name),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      facts_(std::move(facts)) {}

bool FileReader::read(std::string& text) {
  constexpr size_t kPieceBytes = size_t{1} << 20;
  throw_if_stop_requested();
  const size_t start = text.size();
  text.resize(start + kPieceBytes);
  const ssize_t got = ::read(file_.get(), &text[start], kPieceBytes);
  if (got < 0) {
    throw UsageError("cannot read {}: {}. Copy the snapshot again.", path_.string(),
                     file_ ? last_system_error() : "it is missing, or closed to you");
  }
  text.resize(start + got);
  checksum_.add(std::string_view(text).substr(start));
  bytes_ += got;
  if (got > 0) return true;
  if (checksum_.finish() == facts_.sha256) return false;
  throw UsageError("{} {}. Copy the snapshot again.", path_.string(),
                   bytes_ < facts_.bytes
                       ? fmt::format("is cut short: it has {} of {} bytes", bytes_, facts_.bytes)
                       : "was altered: its checksum is not the manifest's");
}

void FileReader::require_fields(std::string_view line, size_t count) const {
  const size_t found = std::count(line.begin(), line.end(), '\t') + 1;
  if (found == count) return;
  throw UsageError("{} has a line with {} fields, and its table has {}. Write the snapshot again.",
                   path_.string(), found, count);
}

FileFacts write_file(const std::filesystem::path& folder, const std::string& name,
                     std::string_view text) {
  FileWriter writer(folder, name);
  writer.write(text);
  return writer.finish();
}

std::optional<std::string> read_small_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  constexpr uintmax_t kMostMegabytes = 256;
  if (std::filesystem::file_size(path) > kMostMegabytes << 20)
    throw UsageError(
        "{} has more than {} MB, and so is not a snapshot's own. Copy the snapshot again.",
        path.string(), kMostMegabytes);
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void sync_folder(const std::filesystem::path& folder) {
  const FileDescriptor handle(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!handle || fsync(handle.get()) != 0)
    throw Failure("cannot write {}: {}", folder.string(), last_system_error());
}

}  // namespace synchpoint::apply
