// A pack holds many changes as one text, which costs a server far less to store, log and delete
// than a row for each. Plain SQL can take it apart, and so needs no escapes:
//
//   body     a section for each table:  FS, the table's number, its lines
//   line     RS, its position less the pack's first, and then US before each field
//   field    its value as it is, or GS for NULL. NULLs at a line's end are left out
//
// FS, GS, RS and US are the control characters 28 to 31. If a value has one of them, they all get a
// prefix that no value has: the pack's mark.
#pragma once

#include <span>

#include "common/base/position.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint {

// Besides the ids of registrations, a pack's table can be one of these.
constexpr int kUowPack = 0;
constexpr int kMixedPack = -1;  // a whole small commit of Capture's
constexpr int kPadding = -2;    // only a section's, which no reader wants

// A pack's last position is less than this far from its first, so that a reader knows where to
// stop.
constexpr int64_t kPackSpan = 4096;
constexpr size_t kPackBytes = size_t{256} << 10;

struct Pack {
  int table = kMixedPack;
  Position first;
  Position last;
  int64_t lines = 0;
  std::string mark;
  std::string body;
  std::optional<int> last_section;
  int64_t last_intent = 0;  // orders the packs of one large transaction

  // The first field is a number that orders the lines of one position. A table's lines must follow
  // each other.
  void add(int section, Position position, std::span<const Field> fields);
};

// Cuts one table's lines, which come in order, into packs.
class Packer {
 public:
  explicit Packer(int table) : table_(table) {}

  void add(Position position, std::span<const Field> fields);
  // Makes the next line begin another pack.
  void cut() { is_open_ = false; }
  std::vector<Pack>& packs() { return packs_; }

 private:
  int table_;
  bool is_open_ = false;
  std::vector<Pack> packs_;
};

// Goes through the lines of a body, which must outlive it. Throws Failure if that is damaged.
class PackReader {
 public:
  PackReader(std::string_view body, std::string_view mark, Position first);

  // Returns false at the end.
  bool next();
  int table() const { return table_; }
  Position position() const { return position_; }
  std::span<const Field> fields() const { return fields_; }
  Field field(size_t index) const { return index < fields_.size() ? fields_[index] : Field(); }

 private:
  // The text up to the next separator, which it notes.
  std::string_view take();
  int64_t take_number();

  std::string_view rest_;
  std::string_view mark_;
  Position first_;
  char separator_ = 0;  // before rest_; 0 at the end
  int table_ = 0;
  Position position_;
  std::vector<Field> fields_;
};

}  // namespace synchpoint
