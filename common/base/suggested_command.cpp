#include "common/base/suggested_command.hpp"

#include <mutex>

#include "common/base/ranges.hpp"

namespace synchpoint {
namespace {

using Flags = std::map<std::string, std::string>;

struct Known {
  Invocation invocation;
  std::mutex mutex;
  Flags sources;  // by their sets
};

Known& known() {
  static Known the;
  return the;
}

// Its name and its source. Of two names that fit, the longer comes later.
std::pair<std::string, std::string> set_of(std::string_view message) {
  const std::lock_guard lock(known().mutex);
  const Flags& given = known().invocation.given;
  std::pair<std::string, std::string> found;
  for (const auto& set : known().sources) {
    if (message.starts_with("set " + set.first + ":") ||
        message.starts_with("set " + set.first + " "))
      found = set;
  }
  if (!found.first.empty() || !given.contains("set")) return found;
  return {given.at("set"), known().sources[given.at("set")]};
}

// Those that `command`, which begins with a program's name, would need.
Flags flags_for(std::string_view command, std::string_view message) {
  const Invocation& own = known().invocation;
  const Strings words = split(command, ' ');
  if (words.size() < 2 || any_of(Strings{"--help", "--source", "--target"},
                                 [&](auto& flag) { return contains(words, flag); }))
    return {};
  const auto [set, source] = set_of(message);
  if (words[0] != own.program)
    return words[0] == "synchpoint-capture" && !source.empty() ? Flags{{"source", source}}
                                                               : Flags();
  const auto verb = own.verbs.find(words[1]);
  if (verb == own.verbs.end()) return {};
  Flags flags = own.given;
  flags.erase("set");
  if (verb->second.needs_set && !set.empty()) flags["set"] = set;
  std::erase_if(flags, [&](const auto& flag) {
    return !contains(verb->second.flags, flag.first) || contains(words, "--" + flag.first);
  });
  return flags;
}

// Within it, a quote opens a word and closes one.
size_t end_of_command(std::string_view message, size_t start, bool is_quoted) {
  bool is_within_word = false;
  for (size_t at = start; at < message.size(); ++at) {
    const std::string_view rest = message.substr(at);
    if (is_within_word || rest.starts_with(" '")) {
      if (rest.starts_with(R"('\'')")) {
        at += 3;
      } else if (!is_within_word || rest.starts_with('\'')) {
        is_within_word = !is_within_word;
        at += is_within_word ? 1 : 0;
      }
    } else if (is_quoted ? rest.starts_with('\'') : rest.starts_with('\n')) {
      return at;
    }
  }
  return message.size();
}

}  // namespace

void note_invocation(Invocation invocation) { known().invocation = std::move(invocation); }

void note_set(const std::string& name, const std::string& source) {
  const std::lock_guard lock(known().mutex);
  known().sources[name] = source;
}

std::string with_whole_commands(std::string_view message) {
  std::string whole;
  size_t done = 0;
  for (size_t at = 0; (at = message.find("synchpoint-", at)) != std::string_view::npos; ++at) {
    const bool is_quoted = message.substr(0, at).ends_with('\'');
    if (at < done || (!is_quoted && !message.substr(0, at).ends_with("un: "))) continue;
    const size_t end = end_of_command(message, at, is_quoted);
    whole += message.substr(done, end - done);
    for (const auto& [flag, value] : flags_for(message.substr(at, end - at), message))
      whole.append(" --").append(flag).append(" ").append(shell_word(value));
    done = end;
  }
  return whole.append(message.substr(done));
}

}  // namespace synchpoint
