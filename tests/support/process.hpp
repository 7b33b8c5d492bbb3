// Runs programs: to their end, or in the background.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/paths.hpp"
#include "tests/support/wait.hpp"

namespace harness {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);
std::string join(const Words& words, const std::string& separator);

// As in the shell, death by a signal is exit code 128 plus its number.
constexpr int kKilled = 128 + SIGKILL;
constexpr int kTryLater = 75;

struct Result {
  std::string command;
  int code = 0;
  std::string out;
  std::string err;
  long peak_megabytes = 0;  // never less than the test's own size when it started the program
};

// Succeeds if the program exited with `code` and printed each of `words`, on either stream.
[[nodiscard]] Verdict exits(const Result& result, int code, const Words& words = {});
[[nodiscard]] Verdict mentions(const std::string& text, const Words& words);

class Process;

struct Command {
  Words words;
  Words environment;  // NAME=VALUE, on top of the test's own
  Path folder;        // where it runs, if not where the test does

  Command with_environment(const std::string& name, const std::string& value) const;
  Command in_folder(const Path& path) const;
  // Runs the program's copy that has live fault points; see fault_points.cpp for `order`.
  Command with_fault(const std::string& order) const;

  [[nodiscard]] Result run(Duration limit = kPatience) const;
  // As run, but ends the test unless the exit code is 0.
  Result must(Duration limit = kPatience) const;
  [[nodiscard]] Process start() const;
};

// A running program. Destruction kills it, and shows what it logged if the test is failing.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] Verdict running();
  std::string log() const;  // standard error so far

  void signal(int number) const;

  // These end the test when the time runs out.
  Result wait(Duration limit = kPatience);
  Result stop(int signal_number = SIGTERM);
  void wait_until_frozen();  // by a fault point's "stop"

 private:
  bool reap(int options);

  std::string command_;
  Scratch streams_;
  pid_t pid_;
  std::optional<Result> result_;
};

}  // namespace harness
