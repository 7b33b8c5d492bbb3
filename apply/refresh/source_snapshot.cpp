#include "apply/refresh/source_snapshot.hpp"

#include <algorithm>
#include "apply/member/mapping.hpp"
#include "apply/view/view_basis.hpp"
#include "common/ranges.hpp"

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

[[noreturn]] void await_capture(const std::string& what) {
  throw NotReady(NotReady::Until::Later, "Capture has yet to see that " + what);
}

[[noreturn]] void survey_again(const TableName& table) {
  throw NotReady(NotReady::Until::NextSurvey,
                 to_string(table) + " has changed just now; try again");
}

void require_no_old_writers(Source& source, const Registration& registration) {
  if (!source.engine->has_old_writers(registration)) return;
  throw NotReady(
      NotReady::Until::Later,
      "a transaction from before Capture began is still writing " + to_string(registration.source));
}

void require_started(Source& source, const Reader& reader, const std::vector<Member>& members) {
  Transaction transaction(*source.connection);
  const bool started = source.control->enrol_and_start(reader, members);
  transaction.commit();
  if (!started)
    throw NotReady(NotReady::Until::Later, "Capture has not answered the CAPSTART signals");
}

}  // namespace

SourceSnapshot::SourceSnapshot(Source& source, const Reader& reader,
                               const std::optional<std::string>& epoch,
                               const std::vector<Registration*>& registrations)
    : source_(source) {
  begin(registrations);
  if (any_of(registrations, &Registration::is_captured)) meet_stream(reader, epoch, registrations);
  for (const Registration* registration : registrations) {
    for (const Registration* base : base_tables(*registration)) describe(*base);
    if (registration->view) describe(*registration);
  }
}

void SourceSnapshot::describe(const Registration& registration) {
  auto table = source_.engine->describe(registration.source);
  if (registration.ccd && !table)
    throw Failure("the CCD {} is missing. Make it again, or unsubscribe it.",
                  to_string(registration.source));
  if (!table || (!registration.ccd &&
                 !has_registered_shape(*table, registration, source_.engine->numbers_columns()))) {
    if (!registration.is_captured() || registration.view) survey_again(registration.source);
    await_capture(to_string(registration.source) + " was altered");
  }
  tables_[registration.source] = std::move(*table);
}

void SourceSnapshot::begin(const std::vector<Registration*>& registrations) {
  std::vector<TableName> uncaptured;
  for (const Registration* registration : registrations) {
    for (const Registration* base : base_tables(*registration))
      require_no_old_writers(source_, *base);
    (registration->is_captured() ? locked_ : uncaptured).push_back(registration->source);
  }
  if (!uncaptured.empty()) {
    for (TableName& table : source_.engine->lockable(uncaptured))
      locked_.push_back(std::move(table));
  }
  transaction_.emplace(*source_.connection, Access::Snapshot);
  try {
    id_ = source_.engine->take_snapshot(
        locked_, !source_.is_feed() && any_of(registrations, &Registration::is_captured));
    time_ = parse_timestamp(source_.connection->query_value("SELECT CURRENT_TIMESTAMP").value());
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::Undefined) await_capture(error.what());
    if (error.fault() != Fault::Denied) throw;
    throw Failure("{}. {}", error.what(), source_.engine->how_to_grant_rights());
  }
}

void SourceSnapshot::meet_stream(const Reader& reader, const std::optional<std::string>& epoch,
                                 const std::vector<Registration*>& registrations) {
  const SourceProgress progress = source_.control->progress();
  Registrations current = source_.control->registrations();
  for (Registration* surveyed : registrations) {
    if (!surveyed->is_captured()) continue;
    for (const Registration* then : base_tables(*surveyed)) {
      const Registration& now = current[then->id];
      if (progress.epoch != epoch || now.state != RegistrationState::Active ||
          now.shape_level != then->shape_level || now.writer_horizon != then->writer_horizon ||
          now.reload_level != then->reload_level) {
        survey_again(then->source);
      }
    }
    source_.read_columns_of(*surveyed);
  }
  if (source_.is_feed()) {
    position_ = progress.synchpoint;
    id_ = std::to_string(position_.value);
    time_ = source_.control->commits_from(position_, 1).at(0).synchtime;
    return;
  }
  // Capture may have read a commit that other sessions could not see yet.
  const auto unseen = source_.control->first_held_where(reader, source_.unseen_by(id_));
  position_ = unseen ? unseen->previous() : progress.synchpoint;
}

std::unique_ptr<SourceSnapshot> await_snapshot(Source& source, const Reader& reader,
                                               const std::vector<Member>& members,
                                               const std::vector<Registration*>& registrations,
                                               Duration wait) {
  for (const Deadline patience(wait);; pause_for(Duration(50))) {
    try {
      source.control->gather_changes();
      require_started(source, reader, members);
      Registrations now = read_register(*source.connection);
      for (Registration* registration : registrations) {
        if (now[registration->id].shape_level != registration->shape_level) {
          throw TryLater("{} has changed just now. Repeat this command.",
                         to_string(registration->source));
        }
        registration->writer_horizon = now[registration->id].writer_horizon;
      }
      return std::make_unique<SourceSnapshot>(source, reader, source.control->progress().epoch,
                                              registrations);
    } catch (const NotReady& obstacle) {
      if (!patience.passed()) continue;
      throw TryLater("{}. See that 'synchpoint-capture run' runs, and then repeat this command.",
                     obstacle.what());
    }
  }
}

}  // namespace synchpoint::apply
