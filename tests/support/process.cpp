#include "tests/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

namespace harness {
namespace {

// A sanitizer's own exit code is 1, which would pass for an expected failure.
const Words kSanitizers = {"ASAN_OPTIONS=exitcode=99", "UBSAN_OPTIONS=exitcode=99"};

pid_t spawn(const Command& command, const Path& out, const Path& err) {
  Words words = command.words;
  Words settings = kSanitizers + command.environment;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  write_file(out, "");
  write_file(err, "");

  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid > 0) return pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
  for (std::string& setting : settings) putenv(setting.data());
  if (command.folder.empty() || chdir(command.folder.c_str()) == 0) {
    execvp(arguments[0], arguments.data());
  }
  _exit(127);
}

// Sleeps until the process ends or the time is up, where the kernel can tell; polling does the
// rest.
Duration sleep_until_exit(pid_t pid, Duration limit) {
  pollfd watched{.fd = static_cast<int>(syscall(SYS_pidfd_open, pid, 0)), .events = POLLIN};
  if (watched.fd < 0) return limit;
  const int ready = poll(&watched, 1, static_cast<int>(limit.count()));
  close(watched.fd);
  return ready == 0 ? 0ms : limit;
}

std::string describe(const Result& result) {
  return "`" + result.command + "` exited " + std::to_string(result.code) + "\n" + result.out +
         result.err;
}

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string join(const Words& words, const std::string& separator) {
  std::string text;
  for (const std::string& word : words) text += (&word == words.data() ? "" : separator) + word;
  return text;
}

Verdict mentions(const std::string& text, const Words& words) {
  for (const std::string& word : words) {
    if (text.find(word) == std::string::npos) {
      return testing::AssertionFailure() << "no '" << word << "' in:\n" << text;
    }
  }
  return testing::AssertionSuccess() << "found '" << join(words, "', '") << "' in:\n" << text;
}

Verdict exits(const Result& result, int code, const Words& words) {
  if (result.code != code) {
    return testing::AssertionFailure() << "expected exit " << code << ", but " << describe(result);
  }
  return mentions(result.out + result.err, words) << "(from `" << result.command << "`)";
}

Command Command::with_environment(const std::string& name, const std::string& value) const {
  return {words, environment + Words{name + "=" + value}, folder};
}

Command Command::in_folder(const Path& path) const { return {words, environment, path}; }

Command Command::with_fault(const std::string& order) const {
  Command faulty = with_environment("SYNCHPOINT_FAULT", order);
  faulty.words.front() = build_folder() / "tests/bin" / Path(words.front()).filename();
  return faulty;
}

Result Command::run(Duration limit) const { return start().wait(limit); }

Result Command::must(Duration limit) const {
  Result result = run(limit);
  require(exits(result, 0));
  return result;
}

Process Command::start() const { return Process(*this); }

Process::Process(const Command& command)
    : command_(join(command.environment + command.words, " ")),
      pid_(spawn(command, streams_ / "out", streams_ / "err")) {}

Process::~Process() {
  if (result_) return;
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
  if (testing::Test::HasFailure() || std::uncaught_exceptions() > 0) {
    std::cerr << "`" << command_ << "` had logged:\n" << log();
  }
}

bool Process::reap(int options) {
  int status = 0;
  rusage usage{};
  if (!result_ && wait4(pid_, &status, options, &usage) == pid_) {
    result_ = Result{.command = command_,
                     .code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     .out = read_file(streams_ / "out"),
                     .err = log(),
                     .peak_megabytes = usage.ru_maxrss / 1024};
  }
  return result_.has_value();
}

Verdict Process::running() {
  if (reap(WNOHANG)) return testing::AssertionFailure() << describe(*result_);
  return testing::AssertionSuccess() << "`" << command_ << "` is running";
}

std::string Process::log() const { return read_file(streams_ / "err"); }

void Process::signal(int number) const {
  if (!result_) kill(pid_, number);
}

Result Process::wait(Duration limit) {
  if (!result_) limit = sleep_until_exit(pid_, limit);
  require(eventually([&] { return !running(); }, limit));
  return *result_;
}

Result Process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

void Process::wait_until_frozen() {
  require(eventually([&] {
    require(running());
    siginfo_t state{};
    waitid(P_PID, pid_, &state, WSTOPPED | WNOHANG);
    return Verdict(state.si_pid == pid_) << "`" << command_ << "` has not reached its fault point";
  }));
}

}  // namespace harness
