#include "common/cli/manual.hpp"

#include "common/base/ranges.hpp"
#include "common/cli/common_flags.hpp"

namespace synchpoint {
namespace {

constexpr std::string_view kManPage = R"(.TH {title} 1 "" "Synchpoint {version}" "Synchpoint Manual"
.nh
.ad l
.SH NAME
{name} \- {summary}
.SH SYNOPSIS
.B {name}
.I COMMAND
.RI [ FLAGS ]
.br
.B {name}
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
Synchpoint keeps copies of tables up to date.
Capture stores a source's committed changes in tables there, and Apply carries them to targets.
.PP
A URL is one of these:
.IP
.nf
postgresql://user@host:5432/db
mariadb://user@host:3306/db
sqlite:path/to/file.db
odbc:DSN=name
.fi
.PP
Flags must be spelt in full.
Results go to standard output, and logs to standard error.
.SH COMMANDS
{commands}.SH OPTIONS
Every command takes these.
{flags}.SH ENVIRONMENT
.TP
.BR SYNCHPOINT_SOURCE ", " SYNCHPOINT_TARGET
The addresses, where neither a flag nor the \-\-config file gives them.
.TP
.B SYNCHPOINT_MASK_KEY
The secret key of masked columns, unless the \-\-config file has it.
.SH FILES
.TP
.IR \(ti/.pgpass ", " \(ti/.my.cnf
Passwords.
.SH EXIT STATUS
.IP 0
Done.
.IP 1
Failed; for status, unhealthy.
.IP 2
Wrong usage or configuration; nothing was changed.
.IP 3
A validation found differences, and left them.
.IP 75
Try later: a server is unreachable, another instance has the lock, or Capture has not answered.
.SH SEE ALSO
.BR synchpoint\-capture (1),
.BR synchpoint\-apply (1)
.PP
The whole manual begins at
.IR /usr/share/doc/synchpoint/README.md .
)";

constexpr std::string_view kCompletion = R"sh(# bash completion for {name}

{function}() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} offer=()
  # Bash makes three words of --flag=value.
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    offer=(-W '{commands} --help --version')
  else
    case "${{COMP_WORDS[1]}} $before" in
{cases}    esac
  fi
  ((${{#offer[@]}} > 0)) || return 0
  [[ ${{offer[0]}} == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -F {function} {name}
)sh";

// Text that roff shows as it stands, so that an example can be pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char character : text) {
    switch (character) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '"': escaped += "\\(dq"; break;
      default: escaped += character;
    }
  }
  return escaped;
}

std::string man_entry(const Flag& flag) {
  return fmt::format(".TP\n\\fB\\-\\-{}\\fR{}\n{}{}\n", roff(flag.name),
                     flag.value_name.empty() ? "" : " \\fI" + roff(flag.value_name) + "\\fR",
                     roff(flag.help), flag.repeatable ? "; may be repeated" : "");
}

std::string man_section(const Program& program, const Command& command) {
  return fmt::format(".SS {1}\n{2}.\n.PP\n.B {0} {1}\n{3}\n{4}.PP\nExample:\n.IP\n{0} {1} {5}\n",
                     roff(program.name), roff(command.name), roff(command.summary),
                     roff(command.usage), join(command.flags, "", man_entry),
                     roff(command.example));
}

// The values of a flag whose help is a list of them, such as "text (the default), json or html".
Strings choices_of(const Flag& flag) {
  Strings choices;
  for (const std::string& item : split(replace_all(flag.help, " or ", ","), ',')) {
    const std::string_view word = trim(std::string_view(item).substr(0, item.find(" (")));
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string_view::npos) return {};
    choices.emplace_back(word);
  }
  return choices.size() > 1 ? choices : Strings();
}

// The options with which compgen lists a flag's values.
std::string values_of(const Flag& flag) {
  if (flag.value_name == "FILE") return "-f";
  if (flag.value_name == "FOLDER") return "-d";
  const Strings choices = choices_of(flag);
  return choices.empty() ? "" : fmt::format("-W '{}'", join(choices, " "));
}

std::string completion_cases(const Command& command) {
  const std::vector<Flag> flags = flags_of(command);
  std::string cases;
  for (const Flag& flag : flags) {
    if (flag.value_name.empty()) continue;
    cases +=
        fmt::format("      '{} --{}') offer=({}) ;;\n", command.name, flag.name, values_of(flag));
  }
  return cases + fmt::format("      '{} '*) offer=(-W '--{}') ;;\n", command.name,
                             join(flags, " --", &Flag::name));
}

}  // namespace

std::string man_page(const Program& program, std::string_view version) {
  const auto section = [&program](const Command& command) { return man_section(program, command); };
  return fmt::format(kManPage, fmt::arg("title", roff(to_upper(program.name))),
                     fmt::arg("version", version), fmt::arg("name", roff(program.name)),
                     fmt::arg("summary", roff(program.summary)),
                     fmt::arg("commands", join(program.commands(), "", section)),
                     fmt::arg("flags", join(common_flags(), "", man_entry)));
}

std::string bash_completion(const Program& program) {
  return fmt::format(kCompletion, fmt::arg("name", program.name),
                     fmt::arg("function", "_" + replace_all(program.name, "-", "_")),
                     fmt::arg("commands", join(program.commands(), " ", &Command::name)),
                     fmt::arg("cases", join(program.commands(), "", completion_cases)));
}

}  // namespace synchpoint
