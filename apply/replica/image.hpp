#pragma once

#include <memory>
#include <vector>

#include "common/db/row_batch.hpp"

namespace synchpoint::apply {

class ReplicaTable;

// Stands for a key, or for all values of a row, in a form that a BIGINT column holds.
using Digest = int64_t;
constexpr Digest kNoRow = 0;
Digest digest_of(std::string_view bytes);

// A row at some moment, or the lack of one under some key. Its values are spelt as the master's
// are, whichever end they come from. Copies share them.
class Image {
 public:
  Image(ReplicaTable& table, RowBatch values, Digest key, Digest digest)
      : table_(&table),
        values_(std::make_shared<const RowBatch>(std::move(values))),
        key_(key),
        digest_(digest) {}

  ReplicaTable& table() const { return *table_; }
  // Without a row, only those of the key count.
  Row values() const { return (*values_)[0]; }
  size_t memory() const { return values_->memory(); }
  // No two tables have the same.
  Digest key() const { return key_; }
  // Values that only the engines spell differently have the same.
  Digest digest() const { return digest_; }
  bool exists() const { return digest_ != kNoRow; }

  Image absent() const {
    Image none = *this;
    none.digest_ = kNoRow;
    return none;
  }

 private:
  ReplicaTable* table_;
  std::shared_ptr<const RowBatch> values_;
  Digest key_;
  Digest digest_;
};
using Images = std::vector<Image>;

// An insert, an update or a delete.
struct Edit {
  Image before;
  Image after;

  ReplicaTable& table() const { return before.table(); }
  bool moves_key() const { return before.key() != after.key(); }
  bool is_idle() const { return before.digest() == after.digest(); }
};
using Edits = std::vector<Edit>;

// The key as plain ASCII, and its values again.
std::string encode_key(const Image& image);
RowBatch decode_key(std::string_view text, size_t width);
// Some of the first values, as a JSON object by the master's column names.
std::string to_json(const Image& image, size_t width);
// The same for a whole row. Empty if there is none.
std::optional<std::string> to_json(const Image& image);
// The text with U+FFFD for what not every engine could store.
std::string storable(std::string_view text);

}  // namespace synchpoint::apply
