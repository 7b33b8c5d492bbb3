#include "capture/engines/mariadb/player.hpp"

#include "capture/engines/mariadb/binlog_rows.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::capture {
namespace {

using binlog::Rows;
using Kind = Statement::Kind;

std::optional<std::string> why_unusable(const binlog::TableMap& map, const Rows& rows) {
  if (map.obstacle) return map.obstacle;
  if (!map.has_names()) return "a change was logged without binlog_row_metadata = FULL";
  if (rows.has_json_differences())
    return "a change was logged with binlog_row_value_options = PARTIAL_JSON";
  if (!rows.is_whole()) return "a change was logged without binlog_row_image = FULL";
  return std::nullopt;
}

// Whatever cannot be told counts as a change.
bool changes_any(const binlog::TableMap& map, const binlog::Event& event, const Strings& columns) {
  std::vector<size_t> places;
  for (size_t place = 0; place < map.columns.size(); ++place) {
    if (contains(columns, to_lower(map.columns[place].name))) places.push_back(place);
  }
  Rows rows(event, map);
  if (places.size() < columns.size() || rows.has_json_differences()) return true;
  while (rows.next()) {
    for (const size_t place : places) {
      const LogValue& before = rows.before()[place];
      const LogValue& after = rows.after()[place];
      if (!after.omitted && (before.omitted || before.field != after.field)) return true;
    }
  }
  return false;
}

}  // namespace

bool Player::watches(LoggedTable& table) {
  table.resolve(catalog_, server_);
  return table.is_signal_table || is_captured(table) || !table.children.empty();
}

bool Player::has_signal(std::span<const Action> actions) {
  return any_of(actions, [](const Action& action) {
    const auto* held = std::get_if<HeldRows>(&action);
    return held != nullptr && held->table->is_signal_table;
  });
}

bool Player::would_alter(std::span<const Action> actions) {
  return any_of(actions, [this](const Action& action) {
    if (const auto* held = std::get_if<HeldRows>(&action))
      return !held->table->fits && is_captured(*held->table);
    const auto* statement = std::get_if<std::shared_ptr<const Statement>>(&action);
    return statement != nullptr && (*statement)->is_ddl() && tracker_.concerns_us(**statement);
  });
}

void Player::play(std::span<const Action> actions, const LogTransaction& transaction,
                  LogListener& listener) {
  listener_ = &listener;
  transaction_ = transaction;
  for (const Action& action : actions) std::visit([this](const auto& each) { play(each); }, action);
}

void Player::begin() {
  if (!std::exchange(begun_, true)) listener_->on_begin(transaction_);
}

void Player::end_transaction(LogPosition end, LogListener& listener) {
  if (std::exchange(begun_, false)) listener.on_commit(end);
}

void Player::play(const HeldRows& held) {
  LoggedTable& table = *held.table;
  binlog::Event event = held.header;
  event.body = held.body;
  if (is_captured(table)) catalog_.hold_register();
  table.resolve(catalog_, server_);
  if (is_captured(table) && !table.fits) {
    tracker_.adopt(table);
    table.resolve(catalog_, server_);
  }
  if (table.is_signal_table || is_captured(table)) pass_on(table, event);
  if (!table.children.empty()) note_cascades(table, event);
}

void Player::pass_on(const LoggedTable& table, const binlog::Event& event) {
  const auto miss = [&](const std::string& reason) {
    catalog_.on_missed(table.registration_id, reason);
  };
  Rows rows(event, table.map);
  if (table.is_signal_table && rows.operation() != Operation::Insert) return;
  if (const auto reason = table.is_signal_table ? std::nullopt : why_unusable(table.map, rows))
    return miss(*reason);
  begin();
  listener_->on_table(table.described);
  while (true) {
    try {
      if (!rows.next()) return;
    } catch (const Failure& error) {
      return miss(fmt::format("a change in the log cannot be decoded ({})", error.what()));
    }
    listener_->on_change({table.described.id, rows.operation(), rows.before(), true, rows.after()});
  }
}

void Player::note_cascades(const LoggedTable& table, const binlog::Event& event) {
  const Rows rows(event, table.map);
  if (rows.operation() == Operation::Insert || !rows.checks_foreign_keys()) return;
  const bool is_delete = rows.operation() == Operation::Delete;
  for (const auto& [id, log_id, cascade] : table.children) {
    if (!catalog_.captures(log_id) || is_delete != cascade.columns.empty() ||
        (!is_delete && !changes_any(table.map, event, cascade.columns)))
      continue;
    const std::string reason =
        fmt::format("a foreign key may have cascaded to it from {}, which the log does not show",
                    to_string(table.name));
    const auto child = catalog_.registrations().find(id);
    if (child != catalog_.registrations().end() && !cascades_leave_gaps(child->second)) {
      catalog_.on_unlogged(id, reason);
    } else {
      catalog_.on_missed(id, reason);
    }
  }
}

void Player::play(const Statement& statement) {
  if (statement.kind == Kind::Truncate) {
    const std::array ids{log_id_of(statement.tables.front())};
    if (!catalog_.captures(ids.front())) return;
    begin();
    return listener_->on_truncate(ids);
  }
  if (statement.kind == Kind::Write || statement.selects) note_write(statement);
  if (statement.kind == Kind::Write) return;
  if (reach_.hides_a_write(statement, transaction_.id))
    play(
        Loss{"a write was logged as a statement, and a view, trigger or routine that it may have "
             "used is gone or renamed"});
  reach_.follow(statement);
  if (statement.is_ddl() && tracker_.concerns_us(statement))
    tracker_.follow(statement, transaction_.id);
}

void Player::note_write(const Statement& statement) {
  if (statement.database.empty() && contains(statement.words, "ibmsnap_signal") &&
      contains(statement.words, "insert")) {
    log::warning(
        "a signal was logged as a statement, and stays unanswered. Delete it, and send it again "
        "with binlog_format = ROW.");
  }
  for (const int id : reach_.registrations_reached(statement, catalog_.registrations())) {
    catalog_.on_missed(
        id, "a write that may concern it was logged as a statement, without binlog_format = ROW");
  }
}

void Player::play(const Loss& loss) {
  catalog_.hold_register();
  for (const auto& [id, registration] : catalog_.registrations())
    catalog_.on_missed(id, loss.reason);
}

}  // namespace synchpoint::capture
