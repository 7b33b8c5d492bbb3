#pragma once

#include <atomic>
#include <future>

#include "tests/support/database.hpp"

namespace harness {

// An application that posts to the ledger some hundred times a second, on any engine.
class Writer {
 public:
  explicit Writer(const Database& source);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Both end the test if a posting has failed.
  void await_postings(int count);
  void stop();

 private:
  std::atomic<long> posted_ = 0;
  std::promise<void> end_;
  std::future<void> work_;
};

}  // namespace harness
