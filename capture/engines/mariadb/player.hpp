#pragma once

#include <unordered_map>
#include <variant>
#include "capture/engines/mariadb/schema_tracker.hpp"
#include "capture/engines/mariadb/write_reach.hpp"

namespace synchpoint::capture {

// An event of rows, kept until its transaction's fate is known.
struct HeldRows {
  binlog::Event header;  // whose body is below
  std::string body;
  std::shared_ptr<LoggedTable> table;
};

// Changes to any table may have been lost here.
struct Loss {
  std::string reason;
};

// A statement is large, and rare.
using Action = std::variant<HeldRows, std::shared_ptr<const Statement>, Loss>;

// Tells the listeners what committed transactions did.
class Player {
 public:
  Player(Server& server, CatalogListener& catalog, uint64_t blind_until,
         bool shows_temporary_tables)
      : server_(server),
        catalog_(catalog),
        tracker_(server, catalog),
        reach_(server, blind_until),
        shows_temporary_tables_(shows_temporary_tables) {}

  SchemaTracker& tracker() { return tracker_; }
  const SchemaTracker& tracker() const { return tracker_; }
  const WriteReach& reach() const { return reach_; }
  // Whether the log has ever had one, as only that of a session which logs statements does.
  bool shows_temporary_tables() const { return shows_temporary_tables_; }
  // Whether the table's rows are of any interest, as the register is now.
  bool watches(LoggedTable& table);
  static bool has_signal(std::span<const Action> actions);
  // Whether playing them alters a registration, and so must come first after a confirmation.
  bool would_alter(std::span<const Action> actions);

  // A transaction's actions may come in several parts.
  void play(std::span<const Action> actions, const LogTransaction& transaction,
            LogListener& listener);
  void end_transaction(LogPosition end, LogListener& listener);
  void play(const Loss& loss);

 private:
  void begin();
  void play(const HeldRows& held);
  void play(const std::shared_ptr<const Statement>& statement) { play(*statement); }
  void play(const Statement& statement);
  void note_write(const Statement& statement);
  // `cascade` has the registrations that the rows' changes may reach.
  void pass_on(const LoggedTable& table, const binlog::Event& event, LogCascade cascade);
  // Tells of those whose cascades Apply could not follow, and returns the others.
  std::vector<int> reached_by(const LoggedTable& table, const binlog::Event& event);
  NamedValues referenced_values(const LoggedTable& table, std::span<const LogValue> row);
  bool is_captured(const LoggedTable& table) {
    return table.registration_id != 0 && catalog_.captures(table.described.id);
  }

  Server& server_;
  CatalogListener& catalog_;
  SchemaTracker tracker_;
  WriteReach reach_;
  bool shows_temporary_tables_;
  LogListener* listener_ = nullptr;
  LogTransaction transaction_;
  bool begun_ = false;
};

}  // namespace synchpoint::capture
