#pragma once

#include "common/db/connection.hpp"
#include "common/source/log_position.hpp"

// The replication slot that keeps a database's log for Capture.
namespace synchpoint::capture {

std::string spell_lsn(LogPosition position);
LogPosition parse_lsn(std::string_view text);
LogPosition query_lsn(Connection& source, const std::string& sql, const Params& params = {});

// Slot names are the whole cluster's, so it has the database's OID in it.
std::string slot_name(Connection& source);

// Whether standbys keep a copy of it. Empty before PostgreSQL 17.
std::optional<bool> fails_over(Connection& source, const std::string& slot);

// Replaces any slot of that name. Waits for the transactions that are open.
LogPosition create_slot(Connection& source);
void drop_slot(Connection& source);

// Why the slot cannot go on from exactly this position, if it cannot.
std::optional<std::string> slot_gap(Connection& source, LogPosition position);

// Lets the server discard the log before `position`, while nothing reads from the slot.
void advance_slot(Connection& source, const std::string& slot, LogPosition position);

// The messages from the slot's position up to `end`; with a `limit`, about that many at most.
enum class SlotUse { Peek, Consume };
Select slot_messages(const Connection& source, SlotUse use, const std::string& slot,
                     LogPosition end, std::optional<int64_t> limit = {});

// With a distribution database, an application names its actors by messages in the log.
constexpr std::string_view kActorPrefix = "synchpoint.actor";
inline bool reads_messages(const Address& source) { return source.distribution() != nullptr; }

// The session of a Capture that has died may hold the slot for a moment longer.
void await_idle_slot(Connection& source);

}  // namespace synchpoint::capture
