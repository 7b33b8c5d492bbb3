#include "apply/model/target_kind.hpp"

#include "apply/model/common_types.hpp"
#include "apply/model/facts.hpp"
#include "common/base/error.hpp"
#include "common/base/sql_words.hpp"

namespace synchpoint::apply {
namespace {

MappedColumn time_column(const char* name, std::string expression) {
  return {.target_name = name,
          .expression = std::move(expression),
          .type = common_type(TypeKind::Instant),
          .comparable = false};
}

class UserCopy final : public TargetKind {
 public:
  UserCopy() : TargetKind("copy", {8}) {}

  bool is_plain() const override { return true; }
  bool needs_changes() const override { return false; }
};

// A copy in which each row has the time of its last change.
class PointInTime final : public TargetKind {
 public:
  PointInTime() : TargetKind("point-in-time", {4}) {}

  Mapping own_columns() const override { return {time_column(kLogMarker, kLogMarker)}; }
};

// A copy that is written to as well. apply/replica/ has the way back.
class Replica final : public TargetKind {
 public:
  Replica() : TargetKind("replica", {7}) {}

  bool takes(std::string_view option) const override {
    return option == "resolver" || TargetKind::takes(option);
  }
  bool uploads() const override { return true; }
  Writer writer() const override { return Writer::Replica; }
  bool fits_standard_sql() const override { return false; }

  std::string_view operations_with(const MappedColumn& /*mapped*/, const Registration& /*source*/,
                                   bool /*identifies_row*/) const override {
    return "IUD";
  }
};

// What CCDs and aggregates share: their tables keep rows that the source no longer has.
class Keeping : public TargetKind {
 public:
  using TargetKind::TargetKind;

  bool deletes_rows() const final { return false; }
  Writer writer() const final { return appends() ? Writer::Appending : Writer::Condensed; }
  bool fits_standard_sql() const final { return false; }

  std::string_view operations_with(const MappedColumn& mapped, const Registration& source,
                                   bool /*identifies_row*/) const final {
    if (reads_of(mapped.expression, source).no_value()) return "IUDT";
    return has_old_values(mapped.expression, source) ? "IUD" : "IU";
  }

  // A row that stands for a delete lacks values, which a domain might not allow.
  ColumnType stored_type(const ColumnType& of_source) const final {
    return without_domain(of_source);
  }

 protected:
  // Objects to a unique index that lacks one of `unique`, the columns that tell its rows apart.
  std::optional<std::string> unless_it_has(const Strings& index, const Strings& unique,
                                           std::string_view cause,
                                           std::string_view other_remedy = "") const {
    const Strings folded = map_to(index, to_lower);
    if (!any_of(unique, [&](auto& name) { return !contains(folded, to_lower(name)); }))
      return std::nullopt;
    return fmt::format("its unique index on ({}) contradicts {}, which {}. Drop that index{}",
                       join(index, ", ", spell), flags(), cause, other_remedy);
  }
};

class Ccd : public Keeping {
 public:
  Ccd(bool condensed, bool complete) : Keeping("ccd", {3, condensed, complete}) {}

  bool takes(std::string_view option) const override {
    return option == "complete" || option == "condensed" || option == "uow-columns" ||
           TargetKind::takes(option);
  }
  bool labels_changes() const final { return true; }
  bool needs_old_rows() const final { return appends() || !starts_full(); }

  Mapping own_columns() const final {
    Mapping header;
    for (const Fact& fact : all_facts()) {
      if (!fact.is_optional()) header.push_back(column_of(fact));
    }
    return header;
  }

  Mapping first_mapping(Mapping of_source) const final {
    const Mapping header = own_columns();
    of_source.insert(of_source.begin(), header.begin(), header.end());
    return of_source;
  }
};

// A CCD with a row for each change.
class ChangeHistory final : public Ccd {
 public:
  explicit ChangeHistory(bool complete) : Ccd(false, complete) {}

  bool takes(std::string_view option) const override {
    return option == "before-images" || Ccd::takes(option);
  }
  bool logs_refreshes() const override { return true; }
  bool needs_order_index(bool /*is_registered*/) const override { return true; }

  std::optional<std::string> objection_to(const Strings& index,
                                          const Strings& /*key*/) const override {
    return unless_it_has(index, {kCommitSeq, kIntentSeq}, "adds rows again and again",
                         ", or add --condensed");
  }
};

// A CCD with the latest change to each key.
class CondensedCcd final : public Ccd {
 public:
  explicit CondensedCcd(bool complete) : Ccd(true, complete) {}

  bool marks_deletes() const override { return true; }

  bool is_stamp(const MappedColumn& mapped, const Registration& source) const override {
    if (mapped.is_plain() || mapped.before_image) return false;
    const Reads reads = reads_of(mapped.expression, source);
    return fact_of(mapped) != nullptr || (reads.no_value() && !reads.facts.empty());
  }

  // Only the readers of a registered CCD need the index, and it slows down writes.
  bool needs_order_index(bool is_registered) const override { return is_registered; }

  std::optional<std::string> objection_to(const Strings& index, const Strings& key) const override {
    return unless_it_has(index, key, "keeps deleted rows");
  }

  std::optional<std::string> live_rows(const std::optional<std::string>& condition) const override {
    return fmt::format("{} <> 'D' AND ({}\n)", kOperation, condition.value_or("1 = 1"));
  }
};

class Aggregate : public Keeping {
 public:
  using Keeping::Keeping;

  bool takes(std::string_view option) const final { return option == "group-by"; }
  bool groups_rows() const final { return true; }
  Mapping first_mapping(Mapping /*of_source*/) const final { return own_columns(); }

  std::optional<std::string> objection_to(const Strings& index,
                                          const Strings& /*key*/) const final {
    return unless_it_has(index, {kHighMarker}, "adds rows again and again");
  }
};

// Sums up the source's rows, anew at each turn.
class BaseAggregate final : public Aggregate {
 public:
  BaseAggregate() : Aggregate("base-aggregate", {5, false, true}) {}

  bool needs_changes() const override { return false; }
  bool ignores_changes() const override { return true; }

  std::optional<std::string> advice(const Registration& source,
                                    const std::string& expressions) const override {
    if (mentions(expressions, kOperation) ||
        find_by(source.columns, &RegisteredColumn::name, kOperation) == nullptr)
      return std::nullopt;
    return to_string(source.source) +
           " is a CCD, and all its rows count. To leave out deleted ones, add "
           "--where \"ibmsnap_operation <> 'D'\".";
  }

  Mapping own_columns() const override {
    return {time_column(kLowMarker, "CURRENT_TIMESTAMP"),
            time_column(kHighMarker, "CURRENT_TIMESTAMP")};
  }
};

// Sums up the changes of each block.
class ChangeAggregate final : public Aggregate {
 public:
  ChangeAggregate() : Aggregate("change-aggregate", {6, false, false}) {}

  Mapping own_columns() const override {
    return {time_column(kLowMarker, fmt::format("min({})", kLogMarker)),
            time_column(kHighMarker, fmt::format("max({})", kLogMarker))};
  }
};

const std::vector<const TargetKind*>& all_kinds() {
  static const UserCopy kCopy;
  static const PointInTime kPointInTime;
  static const ChangeHistory kHistory(false);
  static const ChangeHistory kCompleteHistory(true);
  static const CondensedCcd kCondensed(false);
  static const CondensedCcd kCompleteCondensed(true);
  static const BaseAggregate kBaseAggregate;
  static const ChangeAggregate kChangeAggregate;
  static const Replica kReplica;
  static const std::vector<const TargetKind*> kAll{
      &kCopy,      &kPointInTime,       &kHistory,       &kCompleteHistory,
      &kCondensed, &kCompleteCondensed, &kBaseAggregate, &kChangeAggregate,
      &kReplica};
  return kAll;
}

bool is_variant(const TargetKind& kind, bool condensed, bool complete) {
  return !kind.takes("complete") ||
         (kind.code().condensed == condensed && kind.code().complete == complete);
}

}  // namespace

std::string TargetKind::flags() const {
  return fmt::format("--as {}{}{}", name_, has_complete_flag() ? " --complete" : "",
                     has_condensed_flag() ? " --condensed" : "");
}

Mapping TargetKind::first_mapping(Mapping of_source) const {
  for (MappedColumn& own : own_columns()) of_source.push_back(std::move(own));
  return of_source;
}

bool TargetKind::is_own_column(const MappedColumn& mapped) const {
  return !mapped.source_name &&
         contains(map_to(own_columns(), &MappedColumn::target_name), mapped.target_name);
}

bool TargetKind::finds_whole_rows(const Mapping& mapping, const Registration& source) const {
  return !appends() && (source.deferrable_key || !any_of(mapping, &MappedColumn::is_key));
}

std::string_view TargetKind::operations_with(const MappedColumn& /*mapped*/,
                                             const Registration& /*source*/,
                                             bool identifies_row) const {
  return identifies_row ? "IUD" : "IU";
}

NewColumn TargetKind::new_column(const MappedColumn& mapped) const {
  return {.name = mapped.target_name,
          .type = stored_type(mapped.type),
          .is_key = is_key(mapped),
          .exact_key = mapped.is_key && marks_deletes(),
          .chosen_type = mapped.target_type};
}

const TargetKind& plain_copy() { return *all_kinds().front(); }

const TargetKind& change_history() { return *kind_named("ccd", false, false); }

Strings kind_names() {
  Strings names = map_to(all_kinds(), &TargetKind::name);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

const TargetKind* kind_named(std::string_view name, bool condensed, bool complete) {
  for (const TargetKind* kind : all_kinds()) {
    if (kind->name() == to_lower(trim(name)) && is_variant(*kind, condensed, complete)) return kind;
  }
  return nullptr;
}

const TargetKind& kind_coded(const TargetKind::Code& code) {
  for (const TargetKind* kind : all_kinds()) {
    if (kind->code().structure == code.structure &&
        is_variant(*kind, code.condensed, code.complete))
      return *kind;
  }
  throw Failure(
      "ibmsnap_subs_membr has the target_structure {}, which is no kind of target. Set it back.",
      code.structure);
}

}  // namespace synchpoint::apply
