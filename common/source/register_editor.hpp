#pragma once

#include <map>
#include <set>
#include "common/base/error.hpp"
#include "common/source/change_store.hpp"

namespace synchpoint::capture {

// The new names, by registration, and those of the registrations that they push aside.
std::map<int, TableName> with_displaced(const Registrations& all,
                                        std::map<int, TableName> new_names);

// One transaction's changes to the registrations, and the positions that it counts out. That
// transaction has locked RESTART.
class RegisterEditor {
 public:
  // No position after `committed` has been given out.
  RegisterEditor(Connection& source, RegisterEngine& engine, Registrations& registrations,
                 Position committed)
      : source_(source),
        engine_(engine),
        registrations_(registrations),
        committed_(committed),
        position_(committed) {}

  Connection& source() const { return source_; }
  RegisterEngine& engine() const { return engine_; }
  Registrations& registrations() const { return registrations_; }

  Position take_position() { return position_ = position_.next(); }
  Position position() const { return position_; }
  // Whether it holds anything that Apply will want to see.
  bool advanced() const { return position_ > committed_; }

  // Says that the table's rows may differ from what its CD rows tell. Apply refreshes its copies,
  // or only those `scopes` of them.
  void require_reload(Registration& registration, const std::string& reason,
                      const std::vector<RowScope>& scopes = {});
  // Says that changes to the table were missed, so that its histories stop. It takes a position of
  // its own, later than that at which any member has started.
  void note_gap(Registration& registration, const std::string& reason);
  void set_state(Registration& registration, RegistrationState state, const std::string& why);
  // Makes registrations and CD tables follow their tables. Throws BrokenRegistration.
  void follow(Registration& registration, const Inspection& inspection);
  // Gives each registration the RowDetail that its members need. Returns those that have gained or
  // lost their before images. Throws BrokenRegistration.
  std::vector<Registration*> follow_members();
  // All at once, since two tables may have swapped names.
  void rename(const std::map<int, TableName>& new_names);

  // Has save() write the whole row.
  void note_changed(const Registration& registration) { changed_.insert(registration.id); }
  // Returns whether there was any, so that the register's level must rise.
  bool save();

 private:
  void alter_cd_table(const Registration& before, Registration& after, const Strings& statements);
  void begin_before_images(Registration& registration);
  // Returns why its copies must be refreshed, if they must.
  std::optional<std::string> follow_columns(Registration& registration,
                                            const Inspection& inspection);

  Connection& source_;
  RegisterEngine& engine_;
  Registrations& registrations_;
  Position committed_;
  Position position_;
  std::optional<Position> gap_position_;
  std::set<int> changed_;
};

}  // namespace synchpoint::capture
