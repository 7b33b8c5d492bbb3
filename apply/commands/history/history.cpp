#include "apply/commands/history/history.hpp"

#include "apply/mapping/bound_member.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/model/facts.hpp"
#include "common/base/json.hpp"
#include "common/db/common_types.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

constexpr const char* kHowToKeepOne = "A history is subscribed with --as ccd --complete.";

// By its own name, or else by its source's.
const Member& history_named(const std::string& typed, const std::vector<Member>& histories,
                            const std::string& set_name) {
  const auto finder = [&histories](TableName Member::*side) {
    std::set<TableName> names;
    for (const Member& member : histories) names.insert(member.*side);
    return TableFinder({names.begin(), names.end()}, {"public"});
  };
  const auto own = finder(&Member::target).find(typed);
  const TableName name =
      own ? *own
          : finder(&Member::source).require(typed, "history in set " + set_name, kHowToKeepOne);
  std::vector<const Member*> found;
  for (const Member& member : histories) {
    if ((own ? member.target : member.source) == name) found.push_back(&member);
  }
  if (found.size() == 1) return *found.front();
  throw UsageError("{} may mean {}. Name just one of them.", typed,
                   join(found, " or ", [&own](auto* member) {
                     return to_string(own ? member->source : member->target);
                   }));
}

}  // namespace

bool Entry::is_of_copy() const { return order.second >= kCopyIntent; }

History::History(Target& target, const SubscriptionSet& set, Member member)
    : target_(&target),
      member_(std::move(member)),
      table_(require_target_table(target, member_.target)),
      mapping_(target.control.mapping(set.name, member_.id())),
      notes_(read_notes(target.store(), member_.id())),
      recorded_time_(time_at(set, member_.recorded_synchpoint)) {
  for (const MappedColumn& mapped : mapping_) {
    const auto value =
        mapped.before_image || fact_of(mapped) != nullptr ? std::nullopt : bind(mapped);
    if (!value) continue;
    const MappedColumn* image = before_image_of(mapped, mapping_);
    columns_.push_back(
        {as_fed(member_, mapped), mapped, *value, image != nullptr ? bind(*image) : std::nullopt});
  }
}

std::optional<WrittenColumn> History::bind(const MappedColumn& mapped) const {
  const Column* column = find_column(target_->types, table_, mapped.target_name);
  if (column == nullptr) return std::nullopt;
  return written_column(target_->types, member_, mapped, *column).value_or(WrittenColumn{*column});
}

History::Stored History::stored_fact(std::string_view fact) const {
  const Fact* known = find_by(all_facts(), &Fact::name, fact);
  const MappedColumn* mapped = find_by(mapping_, fact_of, known);
  return {known->type, mapped != nullptr ? bind(*mapped) : std::nullopt};
}

std::string History::fact_as_text(std::string_view fact) const {
  const auto column = stored_fact(fact).second;
  return column ? target_->queries.as_text(*column) : "NULL";
}

// Rows are told apart by their times, since that is what a restore does not repeat.
std::vector<Lineage> History::lineages() const {
  std::vector<Lineage> all{{"1 = 1"}};
  for (const HistoryNote& note : notes_) {
    all.back().notes.push_back(note);
    if (!note.description.starts_with(HistoryNote::kNewLineage)) continue;
    all.back().condition += " AND ibmsnap_logmarker < " + literal(note.noted);
    all.back().is_latest = false;
    all.push_back({"ibmsnap_logmarker >= " + literal(note.noted)});
  }
  return all;
}

Lineage History::lineage_at(Timestamp time) const {
  const std::vector<Lineage> all = lineages();
  return *std::ranges::find_if(all, [time](const Lineage& lineage) {
    return lineage.is_latest || time <= lineage.notes.back().noted;
  });
}

std::string History::rows(const std::string& condition) const {
  return quote(table_.name) + " WHERE " + within_share(member_, condition);
}

std::string History::literal(Timestamp time) const {
  const auto [type, column] = stored_fact(kLogMarker);
  return literal_for(target_->queries, column.value(),
                     in_common_form(type, Spelling::Moment, to_string(time)))
      .value();
}

bool History::is_keyless(const HistoryColumns& columns) const {
  const bool has_all_old_values = !any_of(columns, [](const HistoryColumn& column) {
    return column.mapped.source_name && !column.old_value;
  });
  return !any_of(columns, &FedColumn::is_key) ||
         (has_all_old_values &&
          (member_.defers_key || (member_.before_images != BeforeImages::All &&
                                  any_of(columns, std::not_fn(&FedColumn::is_key)))));
}

void History::require_old_keys(const HistoryColumns& columns) const {
  const bool has_key = any_of(columns, &FedColumn::is_key);
  for (const HistoryColumn& column : columns) {
    const bool is_needed = has_key ? column.is_key : column.mapped.is_plain();
    if (!is_needed || column.old_value) continue;
    throw UsageError(
        "{} does not keep the old value of {}, so it cannot tell which row an update changed. "
        "Subscribe a new history, and let Apply create its table.",
        name(), spell(column.name));
  }
}

void History::read(const std::vector<Stored>& columns, const std::string& from,
                   const std::function<void(Values)>& take) const {
  Select select{.from = from};
  std::vector<Spelling> spellings;
  for (const auto& [type, column] : columns) {
    select.columns.push_back(column ? target_->queries.as_text(*column) : "NULL");
    spellings.push_back(column ? target_->types.spelling(type, *column) : Spelling::Exact);
  }
  const auto stream = target_->connection->stream(select);
  for (RowBatch batch; stream->next(batch);) {
    for (const Row row : batch) {
      Values values(columns.size());
      for (size_t index = 0; index < columns.size(); ++index) {
        const auto& [type, column] = columns[index];
        const Field text = row[index];
        if (!text) continue;
        values[index] = column.value().rule.stores_text_as_bytes()
                            ? TaggedValue{TaggedValue::Class::Blob, text->substr(2)}.text()
                            : in_common_form(type, spellings[index], *text);
      }
      take(std::move(values));
    }
  }
}

void History::read_values(const HistoryColumns& columns, const std::string& from,
                          const std::function<void(Values)>& take) const {
  read(map_to(columns, [](auto& column) { return Stored(column.mapped.type, column.value); }), from,
       take);
}

void History::read_entries(const HistoryColumns& columns, const std::string& condition,
                           const std::string& tail, const std::function<void(Entry)>& take) const {
  std::vector<Stored> stored;
  for (const char* fact :
       {kCommitSeq, kIntentSeq, kOperation, kLogMarker, "ibmsnap_authid", "ibmsnap_login"})
    stored.push_back(stored_fact(fact));
  for (const HistoryColumn& column : columns) stored.emplace_back(column.mapped.type, column.value);
  for (const HistoryColumn& column : columns)
    stored.emplace_back(column.mapped.type, column.old_value);
  read(stored, rows(condition) + tail, [&](Values row) {
    const auto number = [&row](size_t index) {
      return parse_integer(row[index].value_or("")).value_or(0);
    };
    const auto old_values = row.end() - std::ssize(columns);
    take({{number(0), number(1)},
          static_cast<Operation>(row[2].value_or("?").at(0)),
          parse_timestamp(row[3].value_or("")),
          row[4],
          row[5],
          {old_values - std::ssize(columns), old_values},
          {old_values, row.end()}});
  });
}

ChosenHistories::ChosenHistories(const SetChoice& choice) : target(choice.target) {
  target.require_control_tables();
  std::vector<Member> histories;
  {
    // The set's time is its members' only if they are read at one moment.
    const Transaction snapshot(target.store(), Access::Snapshot);
    set = target.control.require_set(choice.set);
    for (Member& member : target.control.members(set.name))
      (member.kind->logs_refreshes() ? histories : others).push_back(std::move(member));
  }
  if (histories.empty()) throw UsageError("set {} has no history. {}", set.name, kHowToKeepOne);
  for (const std::string& typed : choice.tables) {
    const Member& member = history_named(typed, histories, set.name);
    if (!any_of(all, [&member](const History& each) { return each.member().id() == member.id(); }))
      all.emplace_back(target, set, member);
  }
  if (!choice.tables.empty()) return;
  for (Member& member : histories) all.emplace_back(target, set, std::move(member));
}

std::string is_before(ChangeOrder order) {
  return fmt::format(
      "ibmsnap_commitseq <= {0} AND (ibmsnap_commitseq < {0} OR ibmsnap_intentseq < {1})",
      order.first, order.second);
}

std::string is_after(ChangeOrder order) {
  return fmt::format(
      "ibmsnap_commitseq >= {0} AND (ibmsnap_commitseq > {0} OR ibmsnap_intentseq > {1})",
      order.first, order.second);
}

std::string plain_text(std::string_view value) {
  const auto tagged = TaggedValue::of(value);
  if (!tagged) return std::string(value);
  if (tagged->storage == TaggedValue::Class::Real) return fmt::format("{}", tagged->real());
  if (tagged->storage == TaggedValue::Class::Blob) return "\\x" + to_lower(tagged->payload);
  return tagged->is_number() ? std::string(tagged->payload) : tagged->bytes();
}

std::string shown_value(const std::optional<std::string>& value) {
  if (!value) return "NULL";
  std::string text = plain_text(*value);
  if (is_plain_number(text)) return text;
  // JSON escapes the first range of control characters, but not the second.
  text = replace_all(show_json(text), "\x7F", "\\u007f");
  for (size_t at = 0; (at = text.find('\xC2', at)) != std::string::npos; ++at) {
    if (const auto code = static_cast<unsigned char>(text[at + 1]); code < 0xA0)
      text.replace(at, 2, fmt::format("\\u{:04x}", code));
  }
  return text;
}

}  // namespace synchpoint::apply
