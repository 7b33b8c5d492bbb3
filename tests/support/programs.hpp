// The two programs' command lines, and the steps that most tests share. A step that fails ends the
// test, showing the program's output.
#pragma once

#include <string>

#include "tests/support/database.hpp"

namespace harness {

// A database, or any text, as the value of --source or --target.
struct Url {
  Url(const Database& database)
      : text(database.url()),
        distribution(database.distribution() != nullptr ? database.distribution()->url() : "") {}
  Url(std::string address, std::string its_distribution = "")
      : text(std::move(address)), distribution(std::move(its_distribution)) {}

  Words as_source() const {
    return Words{"--source", text} +
           (distribution.empty() ? Words() : Words{"--distribution", distribution});
  }

  std::string text;
  std::string distribution;
};

Command capture_program(const Words& words);
Command apply_program(const Words& words);
Command capture_command(const Url& source, const Words& words);
Command apply_command(const Url& target, const Words& words);
Command subscribe_command(const Url& source, const Url& target, const Words& words = {"--all"},
                          const std::string& set = "main");

void register_tables(const Url& source, const Words& words = {"--all"});
void subscribe(const Url& source, const Url& target, const Words& words = {"--all"},
               const std::string& set = "main");

// One run of Capture, which leaves the CD rows to be looked at.
void capture_once(const Url& source);

// Runs Capture and Apply in turn, with no daemon, until Apply no longer says "try later".
[[nodiscard]] Result try_replicate(const Url& source, const Url& target, const Words& flags = {});
void replicate(const Url& source, const Url& target, const Words& flags = {});

// Registers and subscribes every table, and finishes the first refresh.
void mirror(const Url& source, const Url& target);

// Returns once the target has all that the source has committed. Needs a running Capture.
void catch_up(const Url& target);

// Commands on the set "main".
Command refresh_command(const Url& target, const Words& words = {});
Command validate_command(const Url& target, const Words& words = {});
Command finish_command(const Url& target, const Words& words = {});
// It waits for no quiet, unless it is told to.
Command cutover_command(const Url& target, const Words& words = {});

// The qualified name of a table's CD table.
std::string cd_table(Database& source, const std::string& table);

// Inserts a signal and returns its id. An empty `input` is NULL.
long send_signal(Database& source, const std::string& type, const std::string& subtype,
                 const std::string& input = "");
std::string signal_state(Database& source, long signal);

// How many refreshes the target's trail records as done.
long refresh_count(Database& target);

// The rows that the trail's refreshes inserted, updated and deleted, after its first: "1|2|3".
std::string refreshed_rows(Database& target);
// The table in which a member's last refresh logged its differences.
std::string log_table(Database& target, const std::string& member);

// Logins with the least rights that the programs need at a source that has a server.
struct SourceLogins {
  explicit SourceLogins(Database& source);            // before there are tables
  void grant_control_tables(Database& source) const;  // after the first `register`

  std::string capture;  // on PostgreSQL, must own the tables
  std::string apply;
};

}  // namespace harness
