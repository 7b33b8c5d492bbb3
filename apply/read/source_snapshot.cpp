#include "apply/read/source_snapshot.hpp"

#include <algorithm>
#include "apply/mapping/mapping.hpp"
#include "apply/model/view_basis.hpp"
#include "common/base/ranges.hpp"
#include "common/control/place.hpp"

namespace synchpoint::apply {
namespace {

// A copy of another shape than the CD rows would lack a column, or take the wrong one.
bool has_registered_shape(const TableShape& table, const Registration& registration, bool by_id) {
  const auto live = std::count_if(registration.columns.begin(), registration.columns.end(),
                                  [](const RegisteredColumn& column) { return !column.retired(); });
  return static_cast<size_t>(live) == table.columns.size() &&
         !any_of(table.columns, [&](const Column& column) {
           const RegisteredColumn* known = by_id ? registration.live_column(column.id)
                                                 : live_column_named(registration, column.name);
           return known == nullptr || known->name != column.name ||
                  known->type.log_id != column.type.log_id;
         });
}

Wait await_capture(const std::string& what) {
  return {Wait::For::Capture, "Capture has yet to see that " + what};
}

Wait look_again(const TableName& table) {
  return {Wait::For::NextCycle, to_string(table) + " has changed just now; try again"};
}

// Sends the CAPSTARTs that are missing, and takes the snapshot if all are answered.
std::optional<Wait> start_and_take(SourceSnapshot& snapshot, Source& source, const Reader& reader,
                                   const std::vector<Member>& members,
                                   const std::vector<Registration*>& registrations) {
  source.control->gather_changes();
  Transaction transaction(source.store());
  const bool started = source.control->enrol_and_start(reader, members);
  transaction.commit();
  if (!started) return Wait{Wait::For::Capture, "Capture has not answered the CAPSTART signals"};
  Registrations now = read_register(source.store());
  for (Registration* registration : registrations) {
    if (now[registration->id].shape_level != registration->shape_level) {
      throw TryLater("{} has changed just now. Repeat this command.",
                     to_string(registration->source));
    }
    registration->writer_horizon = now[registration->id].writer_horizon;
  }
  return snapshot.take(reader, source.control->progress().epoch, registrations);
}

}  // namespace

std::optional<Wait> SourceSnapshot::take(const Reader& reader,
                                         const std::optional<std::string>& epoch,
                                         const std::vector<Registration*>& registrations) {
  std::optional<Wait> wait = begin(registrations);
  if (!wait && any_of(registrations, &Registration::is_captured))
    wait = meet_stream(reader, epoch, registrations);
  for (const Registration* registration : registrations) {
    for (const Registration* base : base_tables(*registration)) {
      if (!wait) wait = describe(*base);
    }
    if (!wait && registration->view) wait = describe(*registration);
  }
  return wait;
}

std::optional<Wait> SourceSnapshot::describe(const Registration& registration) {
  auto table = source_.engine->describe(registration.source);
  if (registration.ccd && !table)
    throw Failure("the CCD {} is missing. Make it again, or unsubscribe it.",
                  to_string(registration.source));
  if (!table || (!registration.ccd &&
                 !has_registered_shape(*table, registration, source_.engine->numbers_columns()))) {
    if (!registration.is_captured() || registration.view) return look_again(registration.source);
    return await_capture(to_string(registration.source) + " was altered");
  }
  tables_[registration.source] = std::move(*table);
  return std::nullopt;
}

std::optional<Wait> SourceSnapshot::begin(const std::vector<Registration*>& registrations) {
  std::vector<TableName> uncaptured;
  for (const Registration* registration : registrations) {
    for (const Registration* base : base_tables(*registration)) {
      if (!source_.engine->has_old_writers(*base)) continue;
      return Wait{Wait::For::Others, "a transaction from before Capture began is still writing " +
                                         to_string(base->source)};
    }
    (registration->is_captured() ? locked_ : uncaptured).push_back(registration->source);
  }
  if (!uncaptured.empty()) {
    for (TableName& table : source_.engine->lockable(uncaptured))
      locked_.push_back(std::move(table));
  }
  if (source_.is_distributed() && any_of(registrations, &Registration::is_captured)) {
    if (auto wait = begin_at_store()) return wait;
  }
  give_way_ = std::make_unique<GiveWay>(source_, map_to(registrations, &Registration::source));
  transaction_.emplace(*source_.connection, Access::Snapshot);
  try {
    id_ = source_.engine->take_snapshot(
        locked_, !source_.is_feed() && any_of(registrations, &Registration::is_captured));
    time_ = parse_timestamp(source_.connection->query_value("SELECT CURRENT_TIMESTAMP").value());
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::Undefined) return await_capture(error.what());
    if (error.fault() != Fault::Denied) throw;
    throw Failure("{}. {}", error.what(), source_.engine->how_to_grant_rights());
  }
  return std::nullopt;
}

// Before the source's, which then sees all that Capture had stored; if it is the same server.
std::optional<Wait> SourceSnapshot::begin_at_store() {
  at_store_.emplace(source_.store(), Access::Snapshot);
  const auto place = stored_place(*source_.connection, Side::Source);
  if (place && place->instance == place_of(*source_.connection).instance) return std::nullopt;
  return Wait{Wait::For::Capture, "Capture has yet to read the log of the server that " +
                                      source_.connection->address().label() + " leads to now"};
}

std::optional<Wait> SourceSnapshot::meet_stream(const Reader& reader,
                                                const std::optional<std::string>& epoch,
                                                const std::vector<Registration*>& registrations) {
  const SourceProgress progress = source_.control->progress();
  Registrations current = source_.control->registrations();
  for (Registration* known : registrations) {
    if (!known->is_captured()) continue;
    for (const Registration* then : base_tables(*known)) {
      const Registration& now = current[then->id];
      if (progress.epoch != epoch || now.state != RegistrationState::Active ||
          now.shape_level != then->shape_level || now.writer_horizon != then->writer_horizon ||
          now.reload_level != then->reload_level) {
        return look_again(then->source);
      }
    }
    source_.read_columns_of(*known);
  }
  if (source_.is_feed()) {
    position_ = progress.synchpoint;
    id_ = std::to_string(position_.value);
    time_ = source_.control->commits_from(position_, 1).at(0).synchtime;
    return std::nullopt;
  }
  // Capture may have read a commit that other sessions could not see yet.
  const auto unseen = source_.control->first_held_where(reader, source_.unseen_by(id_));
  position_ = unseen ? unseen->previous() : progress.synchpoint;
  return std::nullopt;
}

std::unique_ptr<SourceSnapshot> await_snapshot(Source& source, const Reader& reader,
                                               const std::vector<Member>& members,
                                               const std::vector<Registration*>& registrations,
                                               Duration wait) {
  for (const Deadline patience(wait);; pause_for(Duration(50))) {
    auto snapshot = std::make_unique<SourceSnapshot>(source);
    const auto obstacle = start_and_take(*snapshot, source, reader, members, registrations);
    if (!obstacle) return snapshot;
    if (!patience.passed()) continue;
    throw TryLater("{}. See that 'synchpoint-capture run' runs, and then repeat this command.",
                   obstacle->reason);
  }
}

}  // namespace synchpoint::apply
