#pragma once

#include <string>
#include <vector>

#include "common/base/error.hpp"
#include "common/cli/arguments.hpp"

namespace synchpoint {

struct Flag {
  std::string name;
  std::string value_name;  // empty for a switch
  std::string help;
  bool repeatable = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::string usage;  // what follows the command's name
  std::string example;
  bool takes_tables = false;
  std::vector<Flag> flags;
  ExitCode (*run)(const Arguments&) = nullptr;
};

// The commands for one job.
struct CommandGroup {
  std::string title;
  std::vector<Command> commands;
};

struct Program {
  std::vector<Command> commands() const;

  std::string name;
  std::string summary;
  std::vector<CommandGroup> groups;
  void (*set_up)(const Arguments&) = nullptr;  // before any command
};

// Parses the command line, runs the command, reports its error and returns the exit code.
int run_program(Program (*describe)(), const Strings& words);

// `others`, with the flags that choose tables in bulk after the first of them.
std::vector<Flag> with_selection_flags(const std::string& all_means, std::vector<Flag> others);

}  // namespace synchpoint
