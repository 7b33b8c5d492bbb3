#pragma once

#include <memory>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/table_finder.hpp"
#include "common/source/log_backlog.hpp"
#include "common/source/register_engine.hpp"

namespace synchpoint::capture {

// Something that `check` reports, with its fix.
struct Finding {
  enum class Severity { Note, Warning, Error };

  Severity severity;
  std::string text;
};

using Findings = std::vector<Finding>;

class Report {
 public:
  template <typename... Args>
  void error(fmt::format_string<Args...> format, Args&&... args) {
    findings_.push_back(
        {Finding::Severity::Error, fmt::format(format, std::forward<Args>(args)...)});
  }
  template <typename... Args>
  void warning(fmt::format_string<Args...> format, Args&&... args) {
    findings_.push_back(
        {Finding::Severity::Warning, fmt::format(format, std::forward<Args>(args)...)});
  }
  void note(std::string text) { findings_.push_back({Finding::Severity::Note, std::move(text)}); }

  Findings take() { return std::move(findings_); }

 private:
  Findings findings_;
};

struct SourceTable {
  TableName name;
  bool implied = true;               // --all and --match take it; a partition comes with its parent
  std::optional<std::string> unfit;  // why they leave it out all the same; it follows "it"
};

// Another host of the source's address.
struct OtherHost {
  std::string name;
  std::unique_ptr<Connection> connection;  // null if it does not answer
};

// Whether the programs would go on without a gap, if another server took the source's place now.
struct FailoverOutlook {
  std::optional<bool> is_survived;  // empty if that cannot be seen
  std::string reason;
};

// What the commands that define things ask of one engine, on one connection that must outlive it.
class SourceEngine : public virtual RegisterEngine {
 public:
  virtual std::vector<SourceTable> user_tables() = 0;

  virtual Findings check_server() = 0;
  // The server's settings under which writes miss the log, each with its fix. Any account may ask.
  virtual Strings settings_that_lose_writes() { return {}; }
  virtual Findings check_table(const Registration& planned) = 0;

  // Creates the control tables, within the caller's transaction.
  virtual void install() = 0;
  virtual void uninstall() = 0;
  // For a source without control tables: says so if it shows that they are in another place.
  virtual std::optional<std::string> other_claim() { return std::nullopt; }
  // Whether its distribution database compares and sorts text as it does.
  virtual bool store_sorts_alike() { return true; }
  // For a move to a distribution database; see distribute.hpp. The engine of the source as it was
  // copies the rows and, in the end, takes away what only served the tables there.
  virtual void copy_rows(const TableShape& /*table*/, Connection& /*to*/,
                         const TableName& /*into*/) {}
  virtual void end_own_store() {}
  // The engine of the source as it will be makes this of a fingerprint.
  virtual std::string adopt_fingerprint(const Registration& moved) { return moved.fingerprint; }

  // Makes the log carry what the registration needs, within the caller's transaction, and returns
  // the first fingerprint. `notes` gets what was done to the user's table.
  virtual std::string start_logging(const Registration& planned, Strings& notes) = 0;
  // Puts the table back as it was. Returns the statements that this role may not run.
  virtual Strings stop_logging(const Registration& registration) = 0;
  // What the tables' owner must run so that a role that owns nothing can register them.
  virtual Strings owner_statements(const std::vector<Registration>& planned) = 0;
  // Tells tables apart, whatever they are called: of the one now so named, or the one registered.
  virtual std::optional<int64_t> table_id(const TableName& name) = 0;
  virtual int64_t table_id(const Registration& registration) const = 0;

  // Forgets any earlier place in the log, and keeps the log from now on. Returns what RESTART is to
  // hold.
  virtual std::string start_log() = 0;
  // After the place that RESTART holds.
  virtual LogBacklog backlog(const std::string& log_position) = 0;
  virtual std::optional<FailoverOutlook> failover_outlook(
      const std::vector<OtherHost>& /*others*/) {
    return std::nullopt;
  }
};

// A connection to a source, with its engine. open_source() of the registry makes one.
struct Source {
  std::unique_ptr<Connection> connection;
  std::unique_ptr<SourceEngine> engine;
  std::unique_ptr<Connection> (*connect)(const Address&) = nullptr;

  Connection& store() const { return connection->store(); }
};

using SourceOpener = Source (*)(const Address&);

}  // namespace synchpoint::capture
