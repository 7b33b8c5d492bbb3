#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include "common/base/stop.hpp"

namespace synchpoint {

// Tells how long work is getting on: on a terminal in a line that is rewritten, and elsewhere in
// the log. Work that ends soon says nothing. Any thread may add to it.
class Progress {
 public:
  Progress(std::string task, int64_t expected_rows);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void add(size_t rows);

 private:
  std::string task_;
  int64_t expected_rows_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  int64_t rows_ = 0;
  Deadline next_report_;
};

// "1200 of about 5000 rows, 400 rows/s, 10 s left"
std::string describe_progress(int64_t rows, int64_t expected_rows, Duration spent);

}  // namespace synchpoint
