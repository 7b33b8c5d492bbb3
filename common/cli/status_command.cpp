#include "common/cli/status_command.hpp"

#include "common/base/ranges.hpp"
#include "common/base/suggested_command.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint {
namespace {

std::string lines_of(std::string_view label, const Strings& texts) {
  return join(texts, "", [label](const std::string& text) {
    return fmt::format("{}: {}\n", label, on_one_line(with_whole_commands(text)));
  });
}

}  // namespace

std::vector<Flag> with_status_flags(std::vector<Flag> others, const Strings& formats) {
  others.insert(others.end(),
                {{"format", "FORMAT", join(formats, ", ")},
                 {"quiet", "", "print only the problems, and nothing if there are none"},
                 {"max-lag", "SECONDS", "the longest healthy lag, in place of the stored one"},
                 {"max-silence", "SECONDS", "the longest healthy time without a report, likewise"},
                 {"max-held-log", "MB", "the most log that a healthy slot holds, likewise"}});
  return others;
}

StatusFormat status_format(const Arguments& arguments, const Strings& formats) {
  if (arguments.has("quiet") && arguments.has("format"))
    throw UsageError("give --quiet or --format, not both");
  if (arguments.has("quiet")) return StatusFormat::Problems;
  const std::string typed = to_lower(arguments.optional("format").value_or(formats.front()));
  const std::string* found = find_by(formats, std::identity(), typed);
  if (found == nullptr)
    throw UsageError("--format is one of {}.{}", join(formats, ", "), suggestion(typed, formats));
  return static_cast<StatusFormat>(found - formats.data());
}

ThresholdFlags threshold_flags(const Arguments& arguments) {
  return {arguments.number("max-lag", 0), arguments.number("max-silence", 1),
          arguments.number("max-held-log", 0)};
}

std::string spell_problems(const Strings& problems) { return lines_of("problem", problems); }

std::string spell_verdict(const Strings& notes, const Strings& problems) {
  return lines_of("note", notes) + (problems.empty() ? "healthy\n" : spell_problems(problems));
}

}  // namespace synchpoint
