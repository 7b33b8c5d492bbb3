#include "apply/compare/comparison.hpp"

#include <algorithm>
#include <bit>
#include <future>
#include <unordered_map>
#include "apply/read/change.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/unchanged_values.hpp"
#include "common/base/fault_point.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

// Pairs the two sides' rows of one group of buckets by their identity, in memory.
class Matcher {
 public:
  Matcher(RowImager& imager, const BoundMember& member)
      : imager_(imager),
        has_key_(member.key_width > 0),
        // A replica has had its own changes before they come back.
        may_lack_rows_(member.may_lack_rows || member.definition.kind->uploads()),
        changes_tell_all_(has_key_ && !may_lack_rows_ && !member.reads_ccd),
        rows_(member.columns.size()) {}

  void add_source(Row row);
  void add_target(Row row);
  // These come after those above.
  void add_beyond_subset(Row row);
  void add_arrival(Row row, bool is_new);
  void add_departure(Row row);

  // Returns the number of rows that changes in flight explain.
  int64_t list(bool with_equal_rows, const std::function<void(const Difference&)>& report) const;

 private:
  struct Entry {
    std::optional<uint32_t> source;  // indexes of rows_
    std::optional<uint32_t> target;
    int64_t source_copies = 0;
    int64_t target_copies = 0;
    int64_t gained = 0;  // by the changes in flight
    bool changed = false;
    bool foreseen = false;  // one of them leaves the row as the source has it, or lacks it
  };

  void keep(std::optional<uint32_t>& place, Row row);
  Entry* find(Row row);
  std::optional<Difference> judge(const Entry& entry) const;

  RowImager& imager_;
  bool has_key_;
  bool may_lack_rows_;
  bool changes_tell_all_;  // the last change to a key must leave it as the source has it
  RowBatch rows_;
  std::unordered_map<std::string, Entry> entries_;
};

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
  if (!entry->source) return;
  // The change says nothing of a large value that it left alone.
  const Row source = rows_[*entry->source];
  RowBatch whole(rows_.width());
  for (size_t column = 0; column < rows_.width(); ++column)
    whole.add(is_unchanged(row[column]) ? source[column] : row[column]);
  if (imager_.differing_columns(source, whole[0]).empty()) entry->foreseen = true;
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
  // A table that keeps versions may have a key twice, and must keep it once.
  if (has_key_ && entry.source_copies == 1) return Difference{Kind::Differing, source, target};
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

// A target's rows, with a tag on the bytes that stand for text. Without it, their hex digits would
// be taken for that text.
class TaggedBytes final : public RowStream {
 public:
  TaggedBytes(std::unique_ptr<RowStream> rows, WrittenColumns columns)
      : rows_(std::move(rows)), columns_(columns) {}

  bool next(RowBatch& batch) override {
    if (!rows_->next(read_)) return false;
    batch = RowBatch(columns_.size());
    for (const Row row : read_) {
      for (size_t index = 0; index < columns_.size(); ++index) {
        const Field value = row[index];
        if (value && columns_[index].rule.stores_text_as_bytes()) {
          batch.add(TaggedValue{TaggedValue::Class::Blob, value->substr(2)}.text());
        } else {
          batch.add(value);
        }
      }
    }
    return true;
  }

 private:
  std::unique_ptr<RowStream> rows_;
  WrittenColumns columns_;
  RowBatch read_;
};

template <typename Visit>
void read_all(RowStream& stream, Progress& progress, const std::stop_token& stop, Visit visit) {
  for (RowBatch batch; stream.next(batch); throw_if_stop_requested()) {
    if (stop.stop_requested()) return;
    for (const Row row : batch) visit(row);
    progress.add(batch.size());
  }
}

constexpr uint64_t kFewestBuckets = 1 << 12;
constexpr uint64_t kMostBuckets = 1 << 19;
constexpr size_t kGroupBytes = size_t{16} << 20;
constexpr size_t kMatchingBytesPerRow = 96;
constexpr size_t kBufferBytes = size_t{8} << 20;

size_t bucket_of(std::string_view identity, size_t buckets) {
  return hash_bytes(identity) & (buckets - 1);
}

}  // namespace

Comparison::Comparison(Source& source, Target& target, const BoundMember& member, Select rows,
                       std::optional<Subset> subset)
    : source_(source),
      target_(target),
      member_(member),
      rows_(std::move(rows)),
      subset_(std::move(subset)),
      imager_(target.types, member) {}

Select Comparison::source_select() const {
  return subset_ ? narrowed(rows_, subset_->source_where) : rows_;
}

// If one side fails, the other is abandoned.
void Comparison::read_both(Progress& progress, const Visit& at_source, const Visit& at_target) {
  std::stop_source stop;
  const auto read_side = [&](const Visit& visit, auto open) {
    try {
      RowImager imager = imager_;
      read_all(*open(), progress, stop.get_token(), [&](Row row) { visit(imager, row); });
    } catch (...) {
      stop.request_stop();
      throw;
    }
  };
  std::future<void> source = std::async(std::launch::async, [&] {
    read_side(at_source, [this] { return source_.connection->stream(source_select()); });
  });
  read_side(at_target, [this] {
    auto rows = target_.queries.read_rows(
        member_.table, member_.columns, member_.key_width,
        subset_ ? std::optional(within_share(member_.definition, subset_->target_where))
                : member_.live_rows());
    if (any_of(member_.columns, [](auto& column) { return column.rule.stores_text_as_bytes(); }))
      rows = std::make_unique<TaggedBytes>(std::move(rows), member_.columns);
    return rows;
  });
  source.get();
}

Comparison::Visit Comparison::keeper(std::optional<GroupedRows>& rows) {
  rows.emplace(choice_->groups(), member_.columns.size());
  return [this, &rows](RowImager& imager, Row row) {
    if (const auto group = choice_->group_of(imager.identity_of(row))) rows->add(*group, row);
  };
}

bool Comparison::read(bool with_equal_rows) {
  with_equal_rows_ = with_equal_rows;
  const std::string name = to_string(member_.table.name);
  const int64_t expected = source_.engine->estimate_rows(source_select());
  int64_t rows_of_both = 0;
  {
    BucketSums at_source(expected);
    BucketSums at_target(expected);
    const auto summer = [width = member_.columns.size()](BucketSums& sums, ColumnCounts* counts) {
      return [width, &sums, counts](RowImager& imager, Row row) {
        if (counts != nullptr) counts->tally(row);
        sums.add(imager.image_of(row), row.bytes(width).size() + width * sizeof(uint32_t));
      };
    };
    Progress progress("comparing both sides of " + name, 2 * expected);
    read_both(progress, summer(at_source, source_counts_), summer(at_target, target_counts_));
    if (suspects_ != nullptr) {
      for_each_image(*suspects_,
                     [&](Row row, Step /*step*/) { at_source.suspect(imager_.identity_of(row)); });
    }
    choice_.emplace(at_source, at_target, with_equal_rows);
    source_rows_ = at_source.rows();
    rows_of_both = at_source.rows() + at_target.rows();
  }
  fault_point("compare-after-sums");
  if (choice_->groups() == 0) return false;

  Progress progress("finding the differences of " + name, rows_of_both);
  read_both(progress, keeper(at_source_), keeper(at_target_));
  if (subset_ && finds_strays_) find_strays();
  return true;
}

// A row that only the target's subset has may be at the source still, outside its subset.
void Comparison::find_strays() {
  constexpr size_t kFilterBits = size_t{1} << 24;
  std::vector<bool> maybe_extra(kFilterBits);
  const auto bit_of = [](RowImager& imager, Row row) {
    return hash_bytes(imager.identity_of(row)) % kFilterBits;
  };
  bool any_extra = false;
  RowImager imager = imager_;
  list([&](const Difference& difference) {
    if (difference.kind != Difference::Kind::Extra) return;
    any_extra = true;
    maybe_extra[bit_of(imager, difference.target)] = true;
  });
  if (!any_extra) return;

  const Select others = narrowed(rows_, fmt::format("({}\n) IS NOT TRUE", subset_->source_where));
  Progress progress("looking beyond the subset of " + to_string(member_.table.name),
                    source_.engine->estimate_rows(others));
  const Visit keep = keeper(beyond_subset_);
  read_all(*source_.connection->stream(others), progress, {}, [&](Row row) {
    if (maybe_extra[bit_of(imager, row)]) keep(imager, row);
  });
}

// Nothing before the last truncation will stay, and so only the changes after it are visited.
void Comparison::for_each_image(const Spool& changes, const std::function<void(Row, Step)>& visit) {
  const size_t width = member_.columns.size();
  int64_t truncations = 0;
  for_each_change(changes, width, [&](const Change& change) {
    if (change.operation() == Operation::Truncate) ++truncations;
  });
  truncation_in_flight_ = truncations > 0;
  for_each_change(changes, width, [&](const Change& change) {
    const Operation operation = change.operation();
    if (operation == Operation::Truncate) return void(--truncations);
    if (truncations > 0) return;
    if (operation == Operation::Update) {
      const std::string before(imager_.identity_of(change.old_identity()));
      if (before == imager_.identity_of(change.values()))
        return visit(change.values(), Step::Rewrites);
      visit(change.old_identity(), Step::Removes);
    }
    visit(change.values(), operation == Operation::Delete ? Step::Removes : Step::Adds);
  });
}

void Comparison::discount(const Spool& changes) {
  const size_t width = member_.columns.size();
  GroupedRows& arriving = arriving_.emplace(choice_->groups(), width);
  GroupedRows& leaving =
      leaving_.emplace(choice_->groups(), member_.key_width > 0 ? member_.key_width : width);
  for_each_image(changes, [&](Row row, Step step) {
    const auto group = choice_->group_of(imager_.identity_of(row));
    if (!group) return;
    (step == Step::Removes ? leaving : arriving)
        .add(*group, row, step == Step::Adds ? Field("new") : Field());
  });
}

void Comparison::list(const std::function<void(const Difference&)>& report) {
  const size_t note_column = member_.columns.size();
  rows_in_flight_ = 0;
  for (size_t group = 0; group < choice_->groups(); ++group) {
    Matcher matcher(imager_, member_);
    at_source_->for_each(group, [&](Row row) { matcher.add_source(row); });
    if (!truncation_in_flight_)
      at_target_->for_each(group, [&](Row row) { matcher.add_target(row); });
    if (beyond_subset_)
      beyond_subset_->for_each(group, [&](Row row) { matcher.add_beyond_subset(row); });
    if (arriving_ && leaving_) {
      arriving_->for_each(group,
                          [&](Row row) { matcher.add_arrival(row, row[note_column].has_value()); });
      leaving_->for_each(group, [&](Row row) { matcher.add_departure(row); });
    }
    rows_in_flight_ += matcher.list(with_equal_rows_, [&](Difference difference) {
      if (truncation_in_flight_) difference.outlasts_change = true;
      report(difference);
    });
    throw_if_stop_requested();
  }
  if (truncation_in_flight_) rows_in_flight_ = source_rows_;
}

BucketSums::BucketSums(int64_t expected_rows)
    : buckets_(
          std::bit_ceil(std::clamp<uint64_t>(expected_rows / 4, kFewestBuckets, kMostBuckets))) {}

void BucketSums::add(const RowImager::Image& image, size_t stored_bytes) {
  Bucket& bucket = buckets_[bucket_of(image.identity, buckets_.size())];
  bucket.sum += hash_bytes(image.all);
  bucket.memory += stored_bytes + image.identity.size() + kMatchingBytesPerRow;
  ++rows_;
}

void BucketSums::suspect(std::string_view identity) {
  ++buckets_[bucket_of(identity, buckets_.size())].sum;
}

BucketChoice::BucketChoice(const BucketSums& source, const BucketSums& target, bool all)
    : group_numbers_(source.buckets_.size()) {
  uint64_t filled = kGroupBytes;
  for (size_t index = 0; index < group_numbers_.size(); ++index) {
    const uint64_t memory = source.buckets_[index].memory + target.buckets_[index].memory;
    if (all ? memory == 0 : source.buckets_[index].sum == target.buckets_[index].sum) continue;
    if (filled + memory > kGroupBytes) {
      ++groups_;
      filled = 0;
    }
    filled += memory;
    group_numbers_[index] = static_cast<uint32_t>(groups_);
  }
}

std::optional<size_t> BucketChoice::group_of(std::string_view identity) const {
  const size_t number = group_numbers_[bucket_of(identity, group_numbers_.size())];
  return number == 0 ? std::nullopt : std::optional(number - 1);
}

GroupedRows::GroupedRows(size_t groups, size_t width)
    : width_(width), last_spilled_(groups), open_(groups, RowBatch(width + 1)) {}

void GroupedRows::add(size_t group, Row row, Field note) {
  RowBatch& batch = open_[group];
  for (size_t column = 0; column < width_; ++column) batch.add(row[column]);
  batch.add(note);
  if (batch.memory() < std::min(kBatchBytes, kBufferBytes / open_.size())) return;
  last_spilled_[group] =
      file_.store(std::exchange(batch, RowBatch(width_ + 1)), last_spilled_[group]);
}

}  // namespace synchpoint::apply
