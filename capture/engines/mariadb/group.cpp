#include "capture/engines/mariadb/group.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::capture {
namespace {

using binlog::Event;
using binlog::EventType;
using Kind = Statement::Kind;

constexpr size_t kHeldBytes = size_t{16} << 20;
constexpr size_t kMostTables = 10000;

// Of MariaDB's GTID event.
constexpr size_t kFlagsAt = 12;
constexpr uint8_t kStandsAlone = 1;
constexpr uint8_t kHasCommitId = 2;
constexpr uint8_t kPreparesXa = 64;
constexpr uint8_t kCompletesXa = 128;

// With binlog_alter_two_phase, an ALTER is logged as it starts, and again as it commits or fails.
bool is_uncommitted_alter(const Event& gtid, uint8_t flags) {
  constexpr uint8_t kStartsOrRollsBack = 2 | 8;
  const size_t more_flags_at = kFlagsAt + 1 + ((flags & kHasCommitId) != 0 ? 8 : 0);
  return (flags & (kPreparesXa | kCompletesXa)) == 0 && more_flags_at < gtid.body.size() &&
         (static_cast<uint8_t>(gtid.body[more_flags_at]) & kStartsOrRollsBack) != 0;
}

}  // namespace

void Group::begin(const Event& gtid, bool keeps_prepared) {
  const bool has_flags = gtid.type == EventType::MariadbGtid && gtid.body.size() > kFlagsAt;
  const auto flags = has_flags ? static_cast<uint8_t>(gtid.body[kFlagsAt]) : kStandsAlone;
  is_void_ = has_flags && is_uncommitted_alter(gtid, flags);
  if (tables_.size() > kMostTables) tables_.clear();
  release_actions();
  released_ = 0;
  savepoints_.clear();
  stands_alone_ = (flags & kStandsAlone) != 0;
  keeps_prepared_ = keeps_prepared;
  is_deferred_ = (flags & kPreparesXa) != 0 && !keeps_prepared;
  may_matter_ = false;
}

void Group::release_actions() {
  released_ += actions_.size();
  actions_.clear();
  bytes_ = 0;
}

Group::State Group::add(const Event& event) {
  if (event.type == EventType::Xid) return State::Committed;
  if (event.type == EventType::XaPrepare) {
    const bool is_one_phase = event.body.starts_with('\1');
    return keeps_prepared_ ? State::Committed
           : is_one_phase  ? State::XaCommittedAtOnce
                           : State::Prepared;
  }
  if (event.type == EventType::TableMap) {
    add_table_map(event);
  } else if (event.has_rows()) {
    add_rows(event);
  } else if (event.is_query()) {
    if (const State state = add_query(event); state != State::Open) return state;
  } else if (!event.is_incidental()) {
    add_loss(
        event.type == EventType::Incident
            ? "the server has logged that it lost some changes"
            : fmt::format("the log holds an event of type {}, which Capture does not understand",
                          static_cast<int>(event.type)));
    if (stands_alone_) return State::Committed;
  }
  return bytes_ >= kHeldBytes ? State::Full : State::Open;
}

void Group::add_table_map(const Event& event) {
  std::shared_ptr<LoggedTable>& table = tables_[binlog::table_number(event)];
  if (!table || table->raw != event.body)
    table = std::make_shared<LoggedTable>(event.body, server_);
}

void Group::add_rows(const Event& event) {
  const auto found = tables_.find(binlog::table_number(event));
  if (found == tables_.end()) return;  // an empty event that only ends a statement
  const bool is_watched = player_.watches(*found->second);
  may_matter_ = may_matter_ || is_watched || found->second->name.schema.empty();
  if (!is_watched || is_deferred_) return;
  actions_.emplace_back(HeldRows{event, std::string(event.body), found->second});
  bytes_ += event.body.size() + sizeof(Action);
}

void Group::roll_back_to(size_t count) {
  actions_.erase(actions_.begin() + static_cast<ptrdiff_t>(std::min(
                                        std::max(count, released_) - released_, actions_.size())),
                 actions_.end());
  if (count < released_)
    add_loss("a very large transaction was rolled back in part after the log had its changes");
}

void Group::roll_back_to_savepoint(const std::string& name) {
  // One that was set before the transaction's first change may not be in the log.
  roll_back_to(savepoints_[name]);
  // The server takes letters with and without accents for the same.
  if (may_matter_ && any_of(savepoints_, [](const auto& entry) { return !is_ascii(entry.first); }))
    add_loss("a transaction was rolled back in part, among savepoints whose names are not ASCII");
}

Group::State Group::add_query(const Event& event) {
  constexpr uint16_t kUsesTemporaryTable = 4;
  const binlog::Query query(event);
  const Lexicon lexicon{query.has_backslash_escapes(), !query.has_ansi_quotes(), true};
  Statement statement =
      parse_statement(server_.to_utf8(query.text, query.collation), lexicon, query.database,
                      [this](TableName name) { return server_.own_name(std::move(name)); });
  statement.is_strict = query.is_strict();
  for (std::string& word : statement.words) word = server_.folded(word);
  statement.may_mean_temporary = (event.flags & kUsesTemporaryTable) != 0;
  if (statement.kind >= Kind::XaEnd && statement.kind <= Kind::XaRollback)
    xa_name_ = statement.subject;
  switch (statement.kind) {
    case Kind::XaStart: is_deferred_ = !keeps_prepared_; [[fallthrough]];
    case Kind::Begin: stands_alone_ = false; break;
    case Kind::Rollback: roll_back_to(0); [[fallthrough]];
    case Kind::Commit: return State::Committed;
    case Kind::Savepoint: savepoints_[statement.subject] = released_ + actions_.size(); break;
    case Kind::RollbackTo: roll_back_to_savepoint(statement.subject); break;
    case Kind::XaEnd: break;
    case Kind::XaCommit: return State::XaCommitted;
    case Kind::XaRollback: return State::XaRolledBack;
    default:
      may_matter_ = true;
      if (is_deferred_ || is_void_) break;
      bytes_ += query.text.size() + sizeof(Action);
      actions_.emplace_back(std::make_shared<const Statement>(std::move(statement)));
  }
  return stands_alone_ ? State::Committed : State::Open;
}

}  // namespace synchpoint::capture
