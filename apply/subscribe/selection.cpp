#include "apply/subscribe/selection.hpp"

#include "apply/mapping/ccd_registration.hpp"
#include "apply/mapping/unregistered.hpp"
#include "apply/mapping/view_registration.hpp"
#include "common/control/layout.hpp"

namespace synchpoint::apply {

// All that a source offers to sets that take changes.
class Selector::Offer {
 public:
  explicit Offer(Source& source) : source_(source) {
    Connection& connection = *source.connection;
    try {
      ccds_ = registered_ccds(connection);
      if (ccds_.empty() || capture_is_installed(connection)) {
        require_source_tables(connection);
        tables_ = read_register(connection.store());
      }
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      throw UsageError("{}: {}. {}", connection.address().label(), error.what(),
                       source.engine->how_to_grant_rights());
    }
    std::erase_if(tables_, [](const auto& entry) {
      return entry.second.state == RegistrationState::Dropped;
    });
    std::vector<TableName> nameable = source.engine->views();
    for (const Registrations* registered : {&tables_, &ccds_}) {
      for (const auto& [id, registration] : *registered) nameable.push_back(registration.source);
    }
    nameable_.emplace(std::move(nameable), search_path_);
  }

  // In bulk, Capture's tables come before CCDs.
  std::vector<TableName> in_bulk(const TableSelection& selection) const {
    std::vector<TableName> pool = source_names(tables_);
    const bool matches_table = any_of(selection.match, [&pool](const std::string& pattern) {
      return any_of(pool,
                    [&pattern](const TableName& name) { return matches_pattern(name, pattern); });
    });
    const bool takes_ccds = pool.empty() || (!selection.all && !matches_table);
    for (const auto& [id, ccd] : ccds_) {
      if (takes_ccds && ccd.ccd.value().complete) pool.push_back(ccd.source);
    }
    return pool;
  }

  std::vector<TableName> select(const TableSelection& selection) const {
    const auto is_known = [this](const std::string& typed) {
      return nameable_->find(typed).has_value();
    };
    const bool needs_all =
        !selection.patterns().empty() || any_of(selection.tables, std::not_fn(is_known));
    std::vector<TableName> pool = needs_all ? in_bulk(selection) : std::vector<TableName>();
    for (const std::string& typed : selection.tables) {
      const auto name = nameable_->find(typed);
      if (name && !contains(pool, *name)) pool.push_back(*name);
    }
    return TableFinder(pool, search_path_)
        .select(selection, "registered table",
                "Tables must first be registered, as 'synchpoint-capture register --help' tells, "
                "or be copied "
                "whole with --refresh-only.");
  }

  Registration describe(const TableName& name) {
    const Registration* found = find_registration(tables_, name);
    if (found == nullptr) found = find_registration(ccds_, name);
    if (found == nullptr && source_.engine->view_definition(name))
      return describe_view(source_, tables_, name);
    if (found == nullptr) throw UsageError("{} is no longer registered", to_string(name));
    if (found->ccd && !found->ccd->complete) {
      throw UsageError(
          "{} is an internal CCD, which cannot be named as a source. Subscribe to its table; the "
          "changes then come from it.",
          to_string(name));
    }
    Registration registration = *found;
    source_.read_columns_of(registration);
    return registration;
  }

 private:
  Source& source_;
  Registrations tables_;
  Registrations ccds_;
  Strings search_path_ = source_.engine->search_path();
  std::optional<TableFinder> nameable_;
};

namespace {

std::string feed_of(const Registration& registration) {
  return registration.ccd ? registration.ccd->feed : "";
}

std::vector<TableName> require_one_if_mapped(std::vector<TableName> names,
                                             const TableRequest& request) {
  if (names.size() > 1 && !request.columns.empty())
    throw UsageError("--column is for one table at a time, and {} are selected", names.size());
  return names;
}

}  // namespace

Selector::Selector(Source& source) : source_(source) {}
Selector::~Selector() = default;

Selector::Offer& Selector::offer() {
  if (!offer_) offer_ = std::make_unique<Offer>(source_);
  return *offer_;
}

const std::vector<TableName>& Selector::readable_tables() {
  if (!readable_) readable_ = source_.engine->readable_tables();
  return *readable_;
}

std::vector<TableName> Selector::covered_by(const Rule& rule, bool refresh_only) {
  std::vector<TableName> names =
      refresh_only ? readable_tables() : offer().in_bulk({.match = {rule.pattern}});
  std::erase_if(names, [&rule](const TableName& name) { return !rule.covers(name); });
  return names;
}

std::vector<Registration> Selector::select(const TableRequest& request) {
  if (request.refresh_only) {
    const TableFinder finder(readable_tables(), source_.engine->search_path());
    return map_to(require_one_if_mapped(finder.select(request.selection, "table or view",
                                                      "Check its name and schema."),
                                        request),
                  [this](const TableName& name) { return describe_unregistered(source_, name); });
  }
  const std::vector<TableName> names =
      request.presets.empty()
          ? offer().select(request.selection)
          : map_to(request.presets, [](const Preset& preset) { return preset.member.source; });
  std::vector<Registration> chosen =
      map_to(require_one_if_mapped(names, request),
             [this](const TableName& name) { return offer().describe(name); });
  const std::string feed = feed_of(chosen.front());
  if (const Registration* other = find_by(
          chosen, [&feed](auto& each) { return feed_of(each) != feed; }, true)) {
    throw UsageError(
        "{} and {} move on apart from each other, so one set cannot have both. Give each a --set "
        "of its own.",
        to_string(chosen.front().source), to_string(other->source));
  }
  if (const SourceUse use{true, feed}; source_.use != use) source_.put_to(use);
  return chosen;
}

std::vector<Registration> select_registrations(Source& source, const TableRequest& request) {
  return Selector(source).select(request);
}

}  // namespace synchpoint::apply
