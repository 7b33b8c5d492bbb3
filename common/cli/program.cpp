#include "common/cli/program.hpp"

#include <sys/stat.h>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <csignal>
#include <cstdio>

#include "common/base/ranges.hpp"
#include "common/base/suggested_command.hpp"
#include "common/cli/common_flags.hpp"
#include "common/cli/config_file.hpp"
#include "common/cli/manual.hpp"

namespace synchpoint {
namespace {

namespace options = boost::program_options;

void print_help(const Program& program) {
  fmt::print("{}\n\nUsage: {} COMMAND [FLAGS]\n", program.summary, program.name);
  for (const CommandGroup& group : program.groups) {
    fmt::print("\n{}:\n", group.title);
    for (const Command& command : group.commands)
      fmt::print("  {:<14}{}\n", command.name, command.summary);
  }
  const Command& first = program.groups.front().commands.front();
  fmt::print(
      "\nExample:\n  {0} {1} {2}\n\n'{0} COMMAND --help' describes a command, and "
      "'{0} --version' shows the version.\n",
      program.name, first.name, first.example);
}

void print_help(const Program& program, const Command& command) {
  fmt::print("{}.\n\nUsage: {} {} {}\n\nFlags:\n", command.summary, program.name, command.name,
             command.usage);
  for (const Flag& flag : flags_of(command)) {
    fmt::print("  {:<29}  {}\n", fmt::format("--{} {}", flag.name, flag.value_name), flag.help);
  }
  fmt::print("\nExample:\n  {} {} {}\n", program.name, command.name, command.example);
}

std::vector<options::option> parse_options(const std::vector<Flag>& flags, const Strings& words) {
  options::options_description known;
  for (const Flag& flag : flags) {
    if (flag.value_name.empty()) {
      known.add_options()(flag.name.c_str(), "");
    } else {
      known.add_options()(flag.name.c_str(), options::value<std::string>(), "");
    }
  }
  namespace style = options::command_line_style;
  try {
    return options::command_line_parser(words)
        .options(known)
        .style(style::unix_style & ~style::allow_guessing)
        .allow_unregistered()
        .run()
        .options;
  } catch (const options::error& error) {
    throw UsageError("{}", error.what());
  }
}

Arguments parse_arguments(const Command& command, const Strings& words) {
  const std::vector<Flag> flags = flags_of(command);
  Arguments::Values values;
  Strings tables;
  for (const options::option& option : parse_options(flags, words)) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.position_key >= 0) {
      if (value.find("://") != std::string::npos) {
        throw UsageError("an address must follow --source or --target");
      }
      if (!command.takes_tables) throw UsageError("{} takes flags only", command.name);
      tables.push_back(value);
      continue;
    }
    const Flag* flag = find_by(flags, &Flag::name, option.string_key);
    if (flag == nullptr) {
      // The rest may be an address, with its password.
      const std::string typed = (option.string_key.starts_with('-') ? "" : "--") +
                                option.string_key.substr(0, option.string_key.find_first_of(" :"));
      throw UsageError("{} has no flag {}.{} See --help.", command.name, typed,
                       suggestion(typed, map_to(flags, [](auto& f) { return "--" + f.name; })));
    }
    if (!flag->value_name.empty() && (value.empty() || value.starts_with("--"))) {
      throw UsageError("--{} needs a value: {}", flag->name, flag->value_name);
    }
    Strings& given = values[flag->name];
    if (!given.empty() && !flag->repeatable) throw UsageError("--{} is given twice", flag->name);
    given.push_back(value);
  }
  Arguments arguments(std::move(values), std::move(tables));
  if (const auto path = arguments.optional("config"))
    arguments.add_settings(read_config_file(*path));
  return arguments;
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

// Answers a first word that asks about the program itself. Returns false for any other.
bool print_about(const Program& program, const std::string& word) {
  if (word == "--version") {
    fmt::print("{} {}\n", program.name, SYNCHPOINT_VERSION);
  } else if (word == "--man-page") {
    fmt::print("{}", man_page(program, SYNCHPOINT_VERSION));
  } else if (word == "--bash-completion") {
    fmt::print("{}", bash_completion(program));
  } else if (asks_for_help(word) || word == "help") {
    print_help(program);
  } else {
    return false;
  }
  return true;
}

Invocation invocation_of(const Program& program, const Arguments& arguments, const Strings& words) {
  Invocation invocation{program.name};
  for (const Command& command : program.commands()) {
    invocation.verbs[command.name] = {map_to(flags_of(command), &Flag::name),
                                      command.usage.find(" --set NAME") != std::string::npos};
  }
  for (const std::string flag :
       {"config", "source", "target", "distribution", "control", "set", "qualifier"}) {
    const bool is_typed = any_of(words, [&flag](auto& word) {
      return word == "--" + flag || word.starts_with("--" + flag + "=");
    });
    if (!is_typed || !arguments.has(flag)) continue;
    const bool is_address = flag != "config" && flag != "set" && flag != "qualifier";
    invocation.given[flag] =
        is_address ? Address(arguments.required(flag)).label() : arguments.required(flag);
  }
  return invocation;
}

ExitCode dispatch(const Program& program, const Strings& words) {
  const std::vector<Command> commands = program.commands();
  const Strings names = map_to(commands, &Command::name);
  if (words.empty())
    throw UsageError("give one of the commands {}. See --help.", join(names, ", "));
  if (print_about(program, words.front())) return ExitCode::Done;
  const Command* command = find_by(commands, &Command::name, words.front());
  if (command == nullptr) {
    const std::string typed = words.front().substr(0, words.front().find_first_of("=:"));
    throw UsageError("'{}' is not a command.{} The first word must be one of {}.", typed,
                     suggestion(typed, names), join(names, ", "));
  }
  if (any_of(words, asks_for_help)) {
    print_help(program, *command);
    return ExitCode::Done;
  }
  const Arguments arguments = parse_arguments(*command, {words.begin() + 1, words.end()});
  log::set_up(log_settings(program, arguments));
  note_invocation(invocation_of(program, arguments, words));
  if (program.set_up != nullptr) program.set_up(arguments);
  return command->run(arguments);
}

}  // namespace

std::vector<Command> Program::commands() const {
  std::vector<Command> all;
  for (const CommandGroup& group : groups)
    all.insert(all.end(), group.commands.begin(), group.commands.end());
  return all;
}

int run_program(Program (*describe)(), const Strings& words) {
  // A closed socket and an oversized file are errors to report, not reasons to die.
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_IGN));
  // Our files hold the source's rows, or quote them: copies, snapshots and logs.
  umask(umask(0) | S_IRWXO);
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, 0));
  const Program program = describe();
  log::set_up({.program = program.name});
  try {
    return static_cast<int>(dispatch(program, words));
  } catch (const std::exception& error) {
    log::write_last_error(trim(error.what()));
    const auto* known = dynamic_cast<const Error*>(&error);
    return static_cast<int>(known != nullptr ? known->code() : ExitCode::Failed);
  }
}

std::vector<Flag> with_selection_flags(const std::string& all_means, std::vector<Flag> others) {
  others.insert(others.begin() + 1,
                {{"all", "", all_means},
                 {"match", "PATTERN", "the tables that match, such as 'sales.*'", true},
                 {"exclude", "PATTERN", "leave out the tables that match", true},
                 {"fixed-list", "", "only the tables that there are now, and no later ones"}});
  return others;
}

}  // namespace synchpoint
