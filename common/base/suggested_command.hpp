// Messages suggest commands, in single quotes or after "run: ". The code that writes one seldom
// knows how the user has named the database and the set. So those flags are added when it is shown,
// and it can then be pasted into a shell.
#pragma once

#include <map>

#include "common/base/text.hpp"

namespace synchpoint {

struct Invocation {
  struct Verb {
    Strings flags;  // that it takes
    bool needs_set = false;
  };

  std::string program;
  std::map<std::string, Verb> verbs;
  std::map<std::string, std::string> given;  // the flags to repeat, without any password
};

// Call it before there are threads.
void note_invocation(Invocation invocation);
// For messages that begin with "set NAME".
void note_set(const std::string& name, const std::string& source);

std::string with_whole_commands(std::string_view message);

}  // namespace synchpoint
