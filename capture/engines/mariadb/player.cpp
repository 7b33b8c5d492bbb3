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

std::string cascade_reason(const LoggedTable& parent) {
  return fmt::format("a foreign key may have cascaded to it from {}, which the log does not show",
                     to_string(parent.name));
}

// Empty for the types that foreign keys seldom have.
std::optional<std::string> in_common_form(Server& server, const binlog::MapColumn& column,
                                          std::string_view value) {
  using Type = binlog::FieldType;
  if (contains(std::array{Type::Tiny, Type::Short, Type::Int24, Type::Long, Type::LongLong,
                          Type::Decimal, Type::Date},
               column.type))
    return std::string(value);
  if (column.type != Type::String && column.type != Type::Varchar) return std::nullopt;
  std::string text = "\\x";
  if (column.collation == binlog::kBinaryCollation) {
    append_hex(value, text);
    return text;
  }
  // In these, ASCII's bytes stand for other characters.
  const std::string& charset = server.collation(column.collation).charset;
  if (charset.starts_with("utf16") || charset == "utf32" || charset == "ucs2" || charset == "swe7")
    return std::nullopt;
  text = server.to_utf8(std::string(value), column.collation);
  return is_utf8(text) ? std::optional(text) : std::nullopt;
}

// A system-versioned table logs its history too, and a delete as the update that ends the row.
std::optional<LogChange> current_change(const LoggedTable& table, const Rows& rows) {
  LogChange change{table.described.id, rows.operation(), rows.before(), true, rows.after()};
  if (!table.row_end) return change;
  const auto is_current = [&table](std::span<const LogValue> row) {
    const std::string_view end = row[*table.row_end].field.value_or("");
    return end.starts_with("2038-01-19 03:14:07.9") || end.starts_with("2106-02-07 06:28:15.9");
  };
  if (!is_current(change.operation == Operation::Insert ? change.after : change.before))
    return std::nullopt;
  if (change.operation != Operation::Update || is_current(change.after)) return change;
  return LogChange{change.table_id, Operation::Delete, change.before, true};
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
  pass_on(table, event, {.parent = table.name, .registration_ids = reached_by(table, event)});
}

// Children go before their parent, and follow its new key, as a target's own foreign keys demand.
void Player::pass_on(const LoggedTable& table, const binlog::Event& event, LogCascade cascade) {
  const bool is_wanted = table.is_signal_table || is_captured(table);
  const bool cascades = !cascade.registration_ids.empty();
  if (!is_wanted && !cascades) return;
  const auto miss = [&](const std::string& reason) {
    if (is_wanted) catalog_.on_missed(table.registration_id, reason);
    for (const int id : cascade.registration_ids) catalog_.on_missed(id, cascade_reason(table));
  };
  Rows rows(event, table.map);
  if (table.is_signal_table && rows.operation() != Operation::Insert) return;
  if (const auto reason = table.is_signal_table ? std::nullopt : why_unusable(table.map, rows))
    return miss(*reason);
  begin();
  if (is_wanted) listener_->on_table(table.described);
  const bool is_delete = rows.operation() == Operation::Delete;
  while (true) {
    try {
      if (!rows.next()) return;
    } catch (const Failure& error) {
      return miss(fmt::format("a change in the log cannot be decoded ({})", error.what()));
    }
    if (cascades) cascade.before = referenced_values(table, rows.before());
    if (cascades && is_delete) catalog_.on_cascade(cascade);
    if (const auto change = is_wanted ? current_change(table, rows) : std::nullopt)
      listener_->on_change(*change);
    if (!cascades || is_delete) continue;
    cascade.after = referenced_values(table, rows.after());
    catalog_.on_cascade(cascade);
  }
}

NamedValues Player::referenced_values(const LoggedTable& table, std::span<const LogValue> row) {
  NamedValues values;
  for (size_t place = 0; place < row.size(); ++place) {
    const binlog::MapColumn& column = table.map.columns[place];
    const std::string name = to_lower(column.name);
    if (!contains(table.referenced, name)) continue;
    if (!row[place].field) {
      values[name] = std::nullopt;
    } else if (auto text = in_common_form(server_, column, *row[place].field)) {
      values[name] = std::move(text);
    }
  }
  return values;
}

std::vector<int> Player::reached_by(const LoggedTable& table, const binlog::Event& event) {
  std::vector<int> reached;
  if (table.children.empty()) return reached;
  const Rows rows(event, table.map);
  if (rows.operation() == Operation::Insert || !rows.may_hide_cascades()) return reached;
  const bool is_delete = rows.operation() == Operation::Delete;
  for (const auto& [id, log_id, cascade, has_keys] : table.children) {
    if (!catalog_.captures(log_id) || is_delete != cascade.columns.empty() ||
        (!is_delete && !changes_any(table.map, event, cascade.columns)))
      continue;
    const auto child = catalog_.registrations().find(id);
    if (child != catalog_.registrations().end() && !cascades_leave_gaps(child->second)) {
      catalog_.on_unlogged(id, cascade_reason(table));
    } else if (!has_keys || (!is_delete && cascade.columns == Strings{"row_end"})) {
      catalog_.on_missed(id, cascade_reason(table));
    } else if (!contains(reached, id)) {
      reached.push_back(id);
    }
  }
  return reached;
}

void Player::play(const Statement& statement) {
  shows_temporary_tables_ = shows_temporary_tables_ || statement.creates_temporary;
  if (statement.kind == Kind::Truncate) {
    // A temporary table may hide ours, but is emptied in the log only if it was made there. It may
    // be older than what we have read, so copies are checked all the same.
    if (statement.may_mean_temporary && shows_temporary_tables_) return note_write(statement);
    const Registration* doubted =
        statement.may_mean_temporary
            ? find_registration(catalog_.registrations(), statement.tables.front())
            : nullptr;
    if (doubted != nullptr)
      catalog_.on_unlogged(doubted->id, "it was truncated beside a temporary table");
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
