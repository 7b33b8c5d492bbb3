#include "apply/compare/matcher.hpp"

namespace synchpoint::apply {

using Kind = Difference::Kind;

void Matcher::keep(std::optional<uint32_t>& place, Row row) {
  if (place) return;
  place = static_cast<uint32_t>(rows_.size());
  rows_.add_row(row);
}

Matcher::Entry* Matcher::find(Row row) {
  const auto found = entries_.find(std::string(imager_.identity_of(row)));
  return found == entries_.end() ? nullptr : &found->second;
}

void Matcher::add_source(Row row) {
  Entry& entry = entries_[std::string(imager_.identity_of(row))];
  keep(entry.source, row);
  ++entry.source_copies;
}

void Matcher::add_target(Row row) {
  Entry& entry = entries_[std::string(imager_.identity_of(row))];
  keep(entry.target, row);
  ++entry.target_copies;
}

void Matcher::add_beyond_subset(Row row) {
  if (Entry* entry = find(row)) keep(entry->source, row);
}

void Matcher::add_arrival(Row row, bool is_new) {
  Entry* entry = find(row);
  if (entry == nullptr) return;
  if (is_new) ++entry->gained;
  entry->changed = true;
  if (entry->source && imager_.differing_columns(rows_[*entry->source], row).empty())
    entry->foreseen = true;
}

void Matcher::add_departure(Row row) {
  Entry* entry = find(row);
  if (entry == nullptr) return;
  --entry->gained;
  entry->changed = true;
  if (!entry->source) entry->foreseen = true;
}

// Empty if the changes in flight explain it.
std::optional<Difference> Matcher::judge(const Entry& entry) const {
  const Row source = rows_[entry.source.value_or(entry.target.value_or(0))];
  const Row target = rows_[entry.target.value_or(entry.source.value_or(0))];
  // A change explains nothing if the source has moved on from it by a write that was not captured.
  const bool explained = entry.changed && (entry.foreseen || !changes_tell_all_);
  if (entry.source_copies == entry.target_copies && (has_key_ || entry.gained == 0)) {
    if (imager_.differing_columns(source, target).empty())
      return Difference{Kind::Equal, source, target};
    if (explained) return std::nullopt;
    return Difference{Kind::Differing, source, target, 1, entry.changed};
  }
  if (entry.changed && !explained)
    return Difference{entry.source ? Kind::Missing : Kind::Extra, source, target, 1, true};
  if (may_lack_rows_ && entry.changed) return std::nullopt;
  const int64_t lacking = entry.source_copies - entry.gained - entry.target_copies;
  if (lacking > 0) return Difference{Kind::Missing, source, target, lacking};
  // A change to a key overwrites whatever the target has under it.
  if (lacking == 0 || (has_key_ && entry.changed)) return std::nullopt;
  const bool strayed = entry.source && entry.source_copies == 0;
  return Difference{strayed ? Kind::Strayed : Kind::Extra, source, target, -lacking};
}

int64_t Matcher::list(bool with_equal_rows,
                      const std::function<void(const Difference&)>& report) const {
  int64_t explained = 0;
  for (const auto& [identity, entry] : entries_) {
    const std::optional<Difference> difference = judge(entry);
    if (!difference) {
      ++explained;
    } else if (difference->kind != Kind::Equal || with_equal_rows) {
      report(*difference);
    }
  }
  return explained;
}

}  // namespace synchpoint::apply
