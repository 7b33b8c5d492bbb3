#pragma once

#include "apply/ports/addition.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply {

// What `finish` prints. In a script, all of it is comments.
class FinishReport {
 public:
  FinishReport(std::string set_name, bool is_script)
      : set_name_(std::move(set_name)), is_script_(is_script) {}

  void added(const TableName& table, const Addition& addition);
  // What the user must see to, if it is wanted.
  void left_out(const std::string& what, const std::string& reason);
  void left_out(const TableName& table, const std::string& what, const std::string& reason);
  // What should have been done, and was not.
  void refused(const TableName& table, const Addition& addition, const std::string& reason);

  // Prints the two lists and a summary.
  ExitCode conclude() const;

 private:
  void print(const std::string& line) const;

  std::string set_name_;
  bool is_script_;
  int64_t added_ = 0;
  Strings left_out_;
  Strings refused_;
};

}  // namespace synchpoint::apply
