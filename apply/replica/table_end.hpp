#pragma once

#include <unordered_map>
#include <unordered_set>

#include "apply/replica/image.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

using Columns = std::vector<size_t>;  // indexes of an image's values

// The rows that one end has under some keys.
struct Found {
  std::unordered_map<Digest, Image> rows;
  std::unordered_set<Digest> filtered_out;

  Image under(const Image& key) const {
    const auto found = rows.find(key.key());
    return found == rows.end() ? key.absent() : found->second;
  }
  // As the replica should have it.
  Image shown_under(const Image& key) const {
    return filtered_out.contains(key.key()) ? key.absent() : under(key);
  }
};

enum class Locking { None, ForUpdate };

// Reads and writes images at the master or at the replica, within the caller's transaction. A value
// that the table cannot hold is a DatabaseError of Fault::BadValue. Sequences are left alone.
class TableEnd {
 public:
  struct Layout {
    TableShape table;
    std::vector<WrittenColumn> columns;  // in the order of an image's values
    size_t key_width = 0;
    Strings selected;  // an expression for each
    std::optional<std::string> filter;
    Columns added;  // an insert leaves them to their defaults, in place of NULL
    // A write that a trigger skips, or whose row a cascade has taken, counts as a bad value.
    bool refuses_skips = false;
  };

  TableEnd(Target& database, Layout layout, std::function<Image(Row)> image_of)
      : database_(&database),
        layout_(std::move(layout)),
        image_of_(std::move(image_of)),
        row_limit_(database.types.row_limit().first) {}

  const Layout& layout() const { return layout_; }
  const Column& column(size_t index) const { return layout_.columns[index].column; }
  bool fires_triggers() const { return database_->session.fires_triggers(layout_.table); }

  // It may also find rows whose keys only the engine calls equal to these.
  void find(std::span<const Image> keys, Locking locking, Found& found) const;

  // Of those: the row that the engine finds by this key, with the key spelt as it was asked for.
  Image find_however_spelt(const Image& key) const;

  // A condition on the table's rows, for one that exists; and the rows that meet a condition,
  // locked.
  std::string has_key_of(const Image& row) const;
  Images find_where(const std::string& condition) const;

  void insert(std::span<const Image> rows) const;
  // Each writes only the columns that it changes.
  void update(std::span<const Edit> edits) const;
  void move(const Edit& edit) const;
  void erase(std::span<const Image> keys) const;

  // A query that has the image's row, if there is one, under the table's column names.
  std::string as_query(const Image* image) const;

 private:
  using Statement = std::function<void(const RowBatch&)>;

  Columns key() const;
  Columns stored(Columns columns) const;
  std::vector<WrittenColumn> written(const Columns& columns) const;
  bool can_hold_key(const Image& image) const;
  void convert(const Image& image, const Columns& columns, RowBatch& batch) const;
  void send(std::span<const Image> images, const Columns& columns,
            const Statement& statement) const;
  void require_written(bool is_written) const;
  void read(std::span<const Image> keys, Locking locking, Found& found) const;
  void read_what_parses(std::span<const Image> keys, Locking locking, Found& found) const;

  Target* database_;
  Layout layout_;
  std::function<Image(Row)> image_of_;
  size_t row_limit_;
};

}  // namespace synchpoint::apply
