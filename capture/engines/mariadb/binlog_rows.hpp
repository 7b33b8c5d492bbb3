#pragma once

#include "capture/engines/mariadb/binlog_table_map.hpp"
#include "capture/log/log_reader.hpp"

namespace synchpoint::capture::binlog {

// An event of rows, whose bytes must outlive it. Numbers and times come as text, and all else as
// the bytes that the column holds: a CD column of the same type takes either as a binary string.
class Rows {
 public:
  Rows(const Event& event, const TableMap& map);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  Operation operation() const { return operation_; }
  // Whether the session had foreign keys on, and so their cascades too.
  bool may_hide_cascades() const { return may_hide_cascades_; }
  // Whether the rows have all their columns. If not, the others come as omitted.
  bool is_whole() const { return is_whole_; }
  // Whether they hold differences between JSON values, and cannot be read.
  bool has_json_differences() const { return has_json_differences_; }

  // Decodes the next row; false after the last.
  bool next();
  // Both are empty where the operation has no such image.
  std::span<const LogValue> before() const { return before_.values; }
  std::span<const LogValue> after() const { return after_.values; }

 private:
  struct Image {
    std::string_view present;  // a bit for each column
    std::vector<LogValue> values;
    Strings texts;  // of the values that the event does not have as they are
  };

  void prepare(Image& image);
  void read(Image& image);

  const TableMap& map_;
  ByteReader bytes_;
  std::string inflated_;
  Operation operation_{};
  bool may_hide_cascades_ = true;
  bool is_whole_ = true;
  bool has_json_differences_ = false;
  Image before_;
  Image after_;
};

}  // namespace synchpoint::capture::binlog
