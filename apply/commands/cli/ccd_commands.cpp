#include "apply/commands/upkeep/ccd_commands.hpp"
#include <map>
#include "apply/commands/cli/commands.hpp"
#include "apply/commands/cli/flags.hpp"

namespace synchpoint::apply {
namespace {

std::chrono::seconds parse_age(const std::string& typed) {
  static const std::map<std::string, std::chrono::seconds> kUnits{{"s", std::chrono::seconds(1)},
                                                                  {"m", std::chrono::minutes(1)},
                                                                  {"h", std::chrono::hours(1)},
                                                                  {"d", std::chrono::days(1)},
                                                                  {"w", std::chrono::weeks(1)}};
  constexpr std::chrono::years kLongest{1000};
  const std::string text = to_lower(trim(typed));
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer(text.substr(0, digits));
  const auto unit = kUnits.find(std::string(trim(text.substr(digits))));
  if (!count || unit == kUnits.end() || *count > kLongest / unit->second) {
    throw UsageError(
        "--older-than takes a number and a unit, as in 90d: s, m for minutes, h, d or w; not '{}'",
        typed);
  }
  return *count * unit->second;
}

ExitCode run_prune(const Arguments& arguments) {
  prune_ccds(set_choice(arguments), parse_age(arguments.required("older-than")),
             arguments.optional("archive-into"));
  return ExitCode::Done;
}

ExitCode run_register_ccd(const Arguments& arguments) {
  const ExternalCcds request{arguments.address("source"), arguments.tables(),
                             arguments.has("condensed"), arguments.optional("key")};
  if (request.tables.empty()) throw UsageError("name the CCD tables");
  for (const char* flag : {"complete", "condensed", "key"})
    refuse_together(arguments, "remove", flag);
  if (arguments.has("remove")) {
    unregister_external_ccds(request);
  } else if (arguments.has("complete")) {
    register_external_ccds(request);
  } else {
    throw UsageError(
        "only a complete CCD can be a source, since targets get their first rows from it. If it "
        "has every row, add --complete.");
  }
  return ExitCode::Done;
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Delete or archive the old rows of a set's histories and other CCDs, as far as no other "
          "set needs them",
          "--target URL --set NAME [TABLE...] --older-than AGE [FLAGS]",
          "--target postgresql://dba@db2/audit --set audit --older-than 90d",
          true,
          {shared_flag("target"),
           shared_flag("set"),
           {"older-than", "AGE", "by the source's commit time, as in 90d, 12h or 30m"},
           {"archive-into", "NAME", "move the rows to this table, which is created if need be"}},
          run_prune};
}

Command register_ccd_command() {
  return {"register-ccd",
          "Make CCD tables that another program maintains a source",
          "--source URL TABLE... (--complete [--condensed] [--key A,B] | --remove)",
          "--source sqlite:feed.db orders --complete --condensed",
          true,
          {{"source", "URL", "the database that holds them (or SYNCHPOINT_SOURCE)"},
           {"complete", "", "they have all rows, as a source must"},
           {"condensed", "", "they have one row for each key"},
           {"key", "A,B", "the key of the rows that they stand for"},
           {"remove", "", "end their registration; the tables stay"}},
          run_register_ccd};
}

}  // namespace synchpoint::apply
