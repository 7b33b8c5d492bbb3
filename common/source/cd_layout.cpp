#include "common/source/cd_layout.hpp"

#include "common/base/ranges.hpp"
#include "common/control/change_tables.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {
namespace {

bool is_wide(const Registration& registration) { return registration.columns.size() > 150; }

// One pass of following a table. CD columns are never dropped or retyped, so that a set that lags
// can still read rows of an older shape.
class Follower {
 public:
  Follower(const RegisterEngine& engine, Registration& registration, const TableShape& table,
           Position now)
      : engine_(engine), registration_(registration), table_(table), now_(now) {
    if (const UniqueKey* found = table.identifying_key()) key_ = *found;
  }

  // `wanted` names the new columns to replicate, unless the registration takes all.
  Evolution run(Strings wanted) {
    const std::vector<int> old_key = key_ids();
    const bool was_deferrable = std::exchange(registration_.deferrable_key, key_.deferrable);
    for (RegisteredColumn& known : registration_.columns) {
      if (!known.retired()) follow(known, wanted);
    }
    for (const Column& column : table_.columns) {
      if (registration_.live_column(column.id) == nullptr) add(column, wanted);
    }
    for (RegisteredColumn& known : registration_.columns) {
      if (!known.retired()) place_in_key(known);
    }
    if (key_ids() != old_key || was_deferrable != key_.deferrable) {
      result_.doubt = result_.changes.emplace_back("its key changed");
    }
    return name_columns();
  }

  // Of those that are yet to be named, or whose source columns were renamed.
  Evolution name_columns() {
    engine_.renames_cd_columns() ? name_cd_columns() : name_new_cd_columns();
    return std::move(result_);
  }

 private:
  std::vector<int> key_ids() const {
    std::vector<int> ids(registration_.key().size());
    for (const RegisteredColumn& known : registration_.columns) {
      if (!known.retired() && known.key_position > 0) ids[known.key_position - 1] = known.id;
    }
    return ids;
  }

  void report(std::string_view name, std::string_view what) {
    result_.changes.push_back(fmt::format("column {} {}", spell(name), what));
  }

  void follow(RegisteredColumn& known, Strings& wanted) {
    const Column* column = find_by(table_.columns, &Column::id, known.id);
    if (column == nullptr) {
      known.last_synchpoint = now_;
      return report(known.name, "was dropped");
    }
    if (column->name != known.name) {
      report(known.name, "was renamed to " + spell(column->name));
      doubt_if_reused(*column);
      known.former_name = std::exchange(known.name, column->name);
    }
    // Its values come from elsewhere now: from the log, or from its expression.
    const bool changed_origin = known.generation.has_value() != column->generation.has_value();
    if (known.replicated() && (column->type.log_id != known.type.log_id || changed_origin)) {
      known.last_synchpoint = now_;
      wanted.push_back(known.name);
      report(known.name, "became " + column->type.shown());
      result_.doubt = result_.changes.back();
    } else if (column->type != known.type ||
               (known.generation && known.generation != column->generation)) {
      report(known.name, "is now " + column->type.shown());
      for (const auto& stored : {known.cd_column, known.before_column}) {
        const std::string step =
            stored && is_wide(registration_) ? engine_.widening(*stored, known.type) : "";
        if (!step.empty())
          result_.statements.push_back(
              fmt::format("ALTER TABLE {} {}", quote(registration_.cd), step));
      }
      known.type = column->type;
      if (known.generation) known.generation = column->generation;
    }
  }

  // The log names columns, so it cannot tell apart two that have had one name.
  void doubt_if_reused(const Column& column) {
    if (any_of(registration_.columns, [&column](const RegisteredColumn& other) {
          return other.id != column.id &&
                 (other.name == column.name || other.former_name == column.name);
        })) {
      result_.doubt = fmt::format("the name {} passed to another column", spell(column.name));
    }
  }

  void add(const Column& column, const Strings& wanted) {
    if (find_by(registration_.columns, &RegisteredColumn::id, column.id) == nullptr) {
      report(column.name, "was added");
      doubt_if_reused(column);
      if (column.generation) result_.doubt = result_.changes.back();
    }
    RegisteredColumn added{.number = static_cast<int>(registration_.columns.size()) + 1,
                           .id = column.id,
                           .name = column.name,
                           .type = column.type};
    if (registration_.options.all_columns || contains(wanted, column.name)) {
      added.generation = column.generation;
      if (!column.generation) added.cd_column = "";  // to be named
    }
    if (added.cd_column && column.initial_value) {
      added.initial_value = column.initial_value;
      added.initial_commitseq = now_;
      added.initial_intentseq = INT64_MAX;
    }
    registration_.columns.push_back(std::move(added));
  }

  void place_in_key(RegisteredColumn& known) {
    const std::string* part = find_by(key_.columns, std::identity(), known.name);
    known.key_position = part == nullptr ? 0 : static_cast<int>(part - key_.columns.data()) + 1;
    if (part != nullptr && !known.cd_column) known.cd_column = "";
    // Apply finds an updated row by its old key or, without one, by all its old values.
    const bool needs_before = part != nullptr || key_.columns.empty() || key_.deferrable ||
                              registration_.has_before_images();
    if (needs_before && known.cd_column && !known.before_column) known.before_column = "";
  }

  std::string add_column(const std::string& name, const RegisteredColumn& known) const {
    return fmt::format("ALTER TABLE {} ADD COLUMN {} {}", quote(registration_.cd), quote(name),
                       engine_.cd_type(known.type));
  }

  void name_new_cd_columns() {
    Strings taken = map_to(cd_columns(registration_), to_lower);
    for (const auto stored : {&RegisteredColumn::cd_column, &RegisteredColumn::before_column}) {
      for (RegisteredColumn& known : registration_.columns) {
        if (known.*stored != "") continue;
        const std::string wish =
            std::string(stored == &RegisteredColumn::cd_column ? "" : kBeforePrefix) + known.name;
        const std::string& free =
            taken.emplace_back(unused_name(to_lower(wish), engine_.max_name_bytes(), taken));
        const std::string name = free == to_lower(wish) ? wish : free;
        known.*stored = name;
        result_.statements.push_back(add_column(name, known));
      }
    }
  }

  // Live columns have first claim to their names.
  void name_cd_columns() {
    Strings taken = cd_header_columns();
    taken.insert(taken.end(), {kUnchangedColumn, kPackFirstColumn, kPackLastColumn});
    const auto name = [&](std::optional<std::string>& stored, const std::string& wish) {
      if (stored) stored = taken.emplace_back(unused_name(wish, engine_.max_name_bytes(), taken));
    };
    for (const bool retired : {false, true}) {
      for (RegisteredColumn& known : registration_.columns) {
        if (known.retired() == retired) name(known.cd_column, known.name);
      }
      for (RegisteredColumn& known : registration_.columns) {
        if (known.retired() != retired) continue;
        name(known.before_column, std::string(kBeforePrefix) + known.name);
      }
    }
  }

  const RegisterEngine& engine_;
  Registration& registration_;
  const TableShape& table_;
  Position now_;
  UniqueKey key_;
  Evolution result_;
};

}  // namespace

const Strings& cd_header_columns() {
  static const Strings kColumns{"ibmsnap_commitseq", "ibmsnap_intentseq", "ibmsnap_operation"};
  return kColumns;
}

Strings cd_columns(const Registration& registration) {
  Strings names = cd_header_columns();
  for (const auto stored : {&RegisteredColumn::cd_column, &RegisteredColumn::before_column}) {
    for (const RegisteredColumn& column : registration.columns) {
      if (const auto& name = column.*stored) names.push_back(*name);
    }
  }
  return names;
}

Registration plan_registration(const RegisterEngine& engine, const TableShape& table,
                               const RegistrationOptions& options, const Strings& columns) {
  Registration registration{.source = table.name, .options = options};
  Follower(engine, registration, table, {}).run(columns);
  return registration;
}

std::string create_cd_table(const RegisterEngine& engine, const Registration& registration) {
  std::string columns;
  for (const auto stored : {&RegisteredColumn::cd_column, &RegisteredColumn::before_column}) {
    for (const RegisteredColumn& column : registration.columns) {
      if (const auto& name = column.*stored) {
        columns += fmt::format("{} {}, ", quote(*name),
                               is_wide(registration) ? engine.narrow_cd_type(column.type)
                                                     : engine.cd_type(column.type));
      }
    }
  }
  return fmt::format(
      "CREATE TABLE {} (ibmsnap_commitseq BIGINT NOT NULL, ibmsnap_intentseq BIGINT NOT NULL, "
      "ibmsnap_operation CHAR(1) NOT NULL, {}PRIMARY KEY (ibmsnap_commitseq, ibmsnap_intentseq)){}",
      quote(registration.cd), columns, engine.cd_table_options());
}

Evolution evolve(const RegisterEngine& engine, Registration& registration, const TableShape& table,
                 Position now) {
  return Follower(engine, registration, table, now).run({});
}

Strings add_before_images(const RegisterEngine& engine, Registration& registration) {
  for (RegisteredColumn& column : registration.columns) {
    if (column.cd_column && !column.before_column && !column.retired()) column.before_column = "";
  }
  return Follower(engine, registration, {}, {}).name_columns().statements;
}

}  // namespace synchpoint::capture
