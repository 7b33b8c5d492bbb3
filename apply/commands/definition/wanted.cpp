#include "apply/commands/definition/wanted.hpp"

#include <set>

#include "apply/commands/definition/member_part.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/subscribe/selection.hpp"

namespace synchpoint::apply {
namespace {

// Otherwise it must be removed and made anew. So must an archive that is to be a copy, since its
// refresh would erase the rows that it has kept.
bool can_become(const Member& held, const Member& wanted) {
  const bool ends_archive = held.change_filter && !wanted.change_filter &&
                            held.kind->starts_full() && !held.kind->appends();
  return held.kind == wanted.kind && held.refresh_only == wanted.refresh_only &&
         held.lowercase_names == wanted.lowercase_names && !ends_archive;
}

// As --exclude-column takes them. The member's exclusions of columns that are gone stay anyway.
Strings qualified_exclusions(const Wanted& wanted, const Member* held) {
  Strings gone;
  for (size_t index = 0; held != nullptr && index < held->excluded_columns.size(); ++index) {
    const std::string& name = held->excluded_columns[index].name;
    if (live_column_named(wanted.registration, name) == nullptr) gone.push_back(name);
  }
  Strings qualified;
  for (const std::string& typed : wanted.request->tables.excluded_columns) {
    const std::vector<TypedName> parts = parse_names(typed, '.');
    if (resolve_name(parts.back(), gone) != nullptr) continue;
    qualified.push_back(parts.size() > 1 ? typed : to_string(wanted.member.source) + "." + typed);
  }
  return qualified;
}

class Finder {
 public:
  Finder(Source& source, Target& target, const SubscribeRequest& base, const Held& held)
      : source_(source), target_(target), base_(base), held_(held), selector_(source) {
    const bool is_same_source = held.definition.set.text("source") == base.source.label();
    for (size_t index = 0; index < held.members.size(); ++index) {
      by_identity_[identity(held.members[index])] = index;
      if (is_same_source) by_signature_[held.definition.members[index].signature()] = index;
    }
  }

  void add_member(const Part& part) {
    const auto same = by_signature_.find(part.signature());
    if (same == by_signature_.end()) return add(resolve(part, member_request(part, base_)));
    add({&part, held_.members[same->second], same->second});
  }

  // As the set's next cycle would.
  void add_rule(const Part& part, Strings& warnings) {
    SubscribeRequest request = member_request(part, base_);
    const Rule rule{part.text("match").value(), part.all("exclude")};
    const std::set<TableName> own = own_tables();
    for (const TableName& table : selector_.covered_by(rule, request.tables.refresh_only)) {
      if (sources_.contains(table) || own.contains(table)) continue;
      request.tables.selection = {.tables = {to_string(table)}};
      try {
        add(resolve(part, request));
      } catch (const UsageError& error) {
        if (find_by(held_.members, &Member::source, table) != nullptr) throw;
        warnings.push_back(left_out(table, part, error));
      }
    }
  }

  std::vector<Wanted> finish() {
    if (feed_) {
      source_.put_to({true, feed_->first});
    } else if (held_.set) {
      source_.put_to(source_use(*held_.set));
    }
    return std::move(wanted_);
  }

 private:
  using Identity = std::pair<TableName, TableName>;

  Identity identity(const Member& member) const {
    return {member.source, folded_name(target_.types, member.target)};
  }

  // A table that Apply itself feeds in the source's database would be copied without end.
  std::set<TableName> own_tables() {
    std::set<TableName> tables;
    if (!is_same_database(source_, target_)) return tables;
    tables.insert(held_.fed_tables.begin(), held_.fed_tables.end());
    for (const Wanted& wanted : wanted_) tables.insert(wanted.member.target);
    return tables;
  }

  Wanted resolve(const Part& part, const SubscribeRequest& request) {
    Wanted wanted{.part = &part, .request = request};
    wanted.registration = selector_.select(request.tables).at(0);
    wanted.member = new_member(target_, request, wanted.registration);
    if (!request.tables.refresh_only) require_same_feed(wanted.member.source);
    const auto held = by_identity_.find(identity(wanted.member));
    if (held != by_identity_.end() && can_become(held_.members[held->second], wanted.member))
      wanted.held = held->second;
    wanted.request->tables.excluded_columns =
        qualified_exclusions(wanted, wanted.held ? &held_.members[*wanted.held] : nullptr);
    return wanted;
  }

  void require_same_feed(const TableName& table) {
    if (!feed_) feed_.emplace(source_.use.feed, table);
    if (feed_->first == source_.use.feed) return;
    throw UsageError(
        "{} and {} move on apart from each other, so one set cannot have both. Give each a set of "
        "its own.",
        to_string(feed_->second), to_string(table));
  }

  void add(Wanted wanted) {
    const Member& member = wanted.member;
    const auto [first, is_first] = lines_.emplace(identity(member), wanted.part->line());
    if (!is_first) {
      throw UsageError("{} goes to {} in line {} already", to_string(member.source),
                       to_string(member.target), first->second);
    }
    sources_.insert(member.source);
    wanted_.push_back(std::move(wanted));
  }

  Source& source_;
  Target& target_;
  const SubscribeRequest& base_;
  const Held& held_;
  Selector selector_;
  std::map<Identity, size_t> by_identity_;
  std::map<std::string, size_t> by_signature_;
  std::map<Identity, int> lines_;
  std::set<TableName> sources_;
  std::optional<std::pair<std::string, TableName>> feed_;  // and the first table that has it
  std::vector<Wanted> wanted_;
};

}  // namespace

std::vector<Wanted> find_wanted(Source& source, Target& target, const Definition& definition,
                                const SubscribeRequest& base, const Held& held, Strings& warnings) {
  Finder finder(source, target, base, held);
  for (const Part& part : definition.members)
    definition.within(part, [&] { finder.add_member(part); });
  for (const Part& part : definition.rules)
    definition.within(part, [&] { finder.add_rule(part, warnings); });
  return finder.finish();
}

std::string left_out(const TableName& table, const Part& rule, const Error& error) {
  return fmt::format("{} matches the {}, but is not subscribed: {}", to_string(table),
                     title_of(rule), error.what());
}

}  // namespace synchpoint::apply
