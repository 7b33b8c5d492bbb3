#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"
#include "apply/commands/definition/commands.hpp"

namespace synchpoint::apply {
namespace {

ExitCode run_export(const Arguments& arguments) {
  const auto path = arguments.optional("to");
  export_definition(arguments.address("target"), arguments.required("set"),
                    path == "-" ? std::nullopt : path);
  return ExitCode::Done;
}

ExitCode run_define(const Arguments& arguments) {
  refuse_together(arguments, "replace", "already-loaded");
  const std::string path = arguments.required("from");
  define({.path = path,
          .target = arguments.address("target"),
          .source = arguments.optional_address("source"),
          .set = arguments.optional("set"),
          .dry_run = arguments.has("dry-run"),
          .replace = arguments.has("replace"),
          .already_loaded = arguments.has("already-loaded"),
          .accepts_gaps = arguments.has("accept-gap")});
  return ExitCode::Done;
}

}  // namespace

Command export_command() {
  return {
      "export",
      "Write a set's whole definition as a text file",
      "--target URL --set NAME [--to FILE]",
      "--target sqlite:shop.db --set shop --to shop.set",
      false,
      {shared_flag("target"), shared_flag("set"), {"to", "FILE", "in place of standard output"}},
      run_export};
}

Command define_command() {
  return {"define",
          "Make a set match a definition file",
          "--from FILE --target URL [--source URL] [--set NAME] [--dry-run] [FLAGS]",
          "--from shop.set --target sqlite:test.db --dry-run",
          false,
          {{"from", "FILE", "the definition"},
           shared_flag("target"),
           {"source", "URL", "in place of the file's (or SYNCHPOINT_SOURCE)"},
           {"set", "NAME", "in place of the file's"},
           {"dry-run", "", "show what would change and be refreshed, and change nothing"},
           shared_flag("replace"),
           {"already-loaded", "", "keep those rows, and apply only changes"},
           {"accept-gap", "", "let it remove a history or a replica, or make one anew"}},
          run_define};
}

}  // namespace synchpoint::apply
