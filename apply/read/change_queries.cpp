#include "apply/read/change_queries.hpp"

#include "apply/mapping/distribution.hpp"
#include "apply/mapping/mapping.hpp"
#include "apply/mapping/masks.hpp"
#include "apply/mapping/row_detail.hpp"
#include "apply/model/member_error.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/read/change.hpp"
#include "apply/read/change_image.hpp"
#include "apply/read/source_queries.hpp"
#include "apply/read/unchanged_values.hpp"
#include "apply/store/feed_control.hpp"
#include "common/control/change_tables.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply {
namespace {

class JoinQuery {
 public:
  JoinQuery(const Source& source, const Registration& view, const BoundMember& member,
            const ChangeRange& range)
      : source_(source),
        engine_(*source.engine),
        view_(view),
        basis_(*view.view),
        member_(member),
        through_(std::to_string(range.through.value)),
        within_(is_within(source.connection->dialect(), "", range.after, range.through)) {}

  std::vector<Select> selects() const {
    if (basis_.root && !was_truncated()) return {affected_rows()};
    const size_t width = member_.columns.size() + member_.identity_width();
    Select truncation{{through_, "0", "'T'"}, "(SELECT 1) AS ibmsnap_one"};
    Select rows{{through_, "1", "'I'"}, rows_where(quote(view_.source), member_.definition.filter)};
    for (size_t index = 0; index < width; ++index) {
      truncation.columns.emplace_back("NULL");
      rows.columns.push_back(index < member_.mapping.size() ? text_in_row(member_.mapping[index])
                                                            : "NULL");
    }
    return {truncation, rows};
  }

 private:
  std::string text_in_row(const MappedColumn& mapped) const {
    return engine_.as_text(value_in_row(engine_, mapped), mapped.type);
  }

  bool was_truncated() const {
    return any_of(basis_.tables, [this](const ViewBasis::Table& table) {
      return source_.connection->query_flag(
          fmt::format("SELECT true FROM {} WHERE {} AND ibmsnap_operation = 'T' LIMIT 1",
                      quote(table.registration.cd), within_));
    });
  }

  std::string changed_keys(const Registration& table, bool old) const {
    const std::string columns = join(table.key(), ", ", [&](const std::string& name) {
      const RegisteredColumn& column = *live_column_named(table, name);
      return engine_.typed(quote((old ? column.before_column : column.cd_column).value()),
                           column.type) +
             " AS " + quote(name);
    });
    return fmt::format("SELECT {} FROM {} WHERE {}{}", columns, quote(table.cd), within_,
                       old ? " AND ibmsnap_operation = 'U'" : "");
  }

  // Those of its rows that changed, or that link to one which did. A row whose link has changed is
  // among the first, so the links of today are enough.
  std::string affected_keys(size_t number) const {
    const Registration& table = basis_.tables[number].registration;
    Strings queries{changed_keys(table, false), changed_keys(table, true)};
    for (const ViewBasis::Link& link : basis_.links) {
      if (link.from != number) continue;
      const TableShape shape = engine_.live_table(table).value_or(LiveTable()).shape;
      queries.push_back(
          fmt::format("SELECT {} FROM {} WHERE {}", quote_list(table.key()), quote(table.source),
                      is_among(shape.columns_named(link.columns),
                               "SELECT * FROM (" + affected_keys(link.to) + ") AS linked")));
    }
    // A collation may call two keys equal that a target tells apart.
    return join(queries, engine_.has_lateral_rows() ? " UNION " : " UNION ALL ");
  }

  std::string joined_without_lateral_rows(const Strings& numbered, const Strings& named,
                                          Strings values) const {
    const Strings key = view_.key();
    const std::string affected = affected_keys(basis_.root.value());
    Strings distinct = named;
    Strings matches;
    for (size_t part = 0; part < key.size(); ++part) {
      const std::string live = fmt::format("ibmsnap_live_key{}", part);
      values.push_back(quote(key[part]) + " AS " + live);
      distinct.push_back(fmt::format("{} AS ibmsnap_exact{}", engine_.exact(numbered[part]), part));
      matches.push_back(fmt::format("{0} = {1} AND {2} = ibmsnap_exact{3}", live, quote(key[part]),
                                    engine_.exact(live), part));
    }
    return fmt::format(
        "(WITH affected ({}) AS ({}) SELECT DISTINCT {} FROM affected) AS {} LEFT JOIN (SELECT {} "
        "FROM {} AND ({}) IN (SELECT * FROM ({}) AS affected)) AS ibmsnap_live ON {}",
        join(numbered, ", "), affected, join(distinct, ", "), quote(view_.source.table),
        join(values, ", "),
        rows_where(quote(view_.source), member_.definition.filter.value_or("true")),
        quote_list(key), affected, join(matches, " AND "));
  }

  Select affected_rows() const {
    const Strings key = view_.key();
    Strings numbered;
    Strings named;
    Strings matches;
    for (const std::string& name : key) {
      numbered.push_back(fmt::format("ibmsnap_key{}", numbered.size()));
      named.push_back(numbered.back() + " AS " + quote(name));
      matches.push_back(quote(name) + " = " + numbered.back());
    }
    Select select{{through_, "0", "CASE WHEN ibmsnap_found THEN 'U' ELSE 'D' END"}};
    Strings values{"true AS ibmsnap_found"};
    Strings identity;
    for (const MappedColumn& mapped : member_.mapping) {
      const std::string name = fmt::format("ibmsnap_value{}", values.size());
      if (mapped.is_key) identity.push_back(text_in_row(mapped));
      if (!mapped.is_key) values.push_back(text_in_row(mapped) + " AS " + name);
      select.columns.push_back(mapped.is_key ? identity.back() : name);
    }
    select.columns.insert(select.columns.end(), identity.begin(), identity.end());
    if (!engine_.has_lateral_rows()) {
      select.from = joined_without_lateral_rows(numbered, named, std::move(values));
      return select;
    }
    // OFFSET keeps the planner to one lookup for each key.
    select.from = fmt::format(
        "(SELECT *, {} FROM ({}) AS affected ({})) AS {} LEFT JOIN LATERAL (SELECT {} FROM {} AND "
        "{} OFFSET 0) AS ibmsnap_live ON true",
        join(named, ", "), affected_keys(basis_.root.value()), join(numbered, ", "),
        quote(view_.source.table), join(values, ", "),
        rows_where(quote(view_.source), member_.definition.filter.value_or("true")),
        join(matches, " AND "));
    return select;
  }

  const Source& source_;
  const SourceEngine& engine_;
  const Registration& view_;
  const ViewBasis& basis_;
  const BoundMember& member_;
  std::string through_;
  std::string within_;
};

// The changes of a join cannot be told from those of its tables, so they only say which of its
// rows to read again. Those that are gone come as deletes. If that cannot be told either, all rows
// come again, after a truncation.
std::vector<Select> select_join_changes(const Source& source, const Registration& view,
                                        const BoundMember& member, const ChangeRange& range) {
  return JoinQuery(source, view, member, range).selects();
}

constexpr const char* kAlways = "1 = 1";

std::string is_among(const std::string& operation, std::string_view codes) {
  return fmt::format("{} IN ({})", operation,
                     join(codes, ", ", [](char code) { return fmt::format("'{}'", code); }));
}

class ChangeQuery {
 public:
  ChangeQuery(const Source& source, const Registration& registration, const BoundMember& member,
              const ChangeRange& range)
      : source_(source),
        engine_(*source.engine),
        registration_(registration),
        member_(member),
        definition_(member.definition),
        range_(range),
        stored_operation_(ChangeImage(engine_, registration, "").header(kOperation)),
        stored_(engine_, registration, stored_operation_) {
    if (member.may_lack_values) unchanged_.emplace(engine_, registration, member.mapping);
  }

  Select rows() {
    const bool is_filtered = stored_.passes(definition_.filter).has_value();
    std::string from = tables();
    operation_ = is_filtered ? filtered_operation() : unfiltered_operation();
    if (is_filtered && engine_.has_lateral_rows()) {
      // OFFSET keeps the planner from working the operation out again wherever it is used.
      from +=
          fmt::format(" CROSS JOIN LATERAL (SELECT {} AS operation OFFSET 0) AS seen", operation_);
      operation_ = "seen.operation";
    }
    const std::string order = ccd() ? stored_.header(kCommitSeq) + ", " + stored_.header(kIntentSeq)
                                    : change_order(source_.connection->dialect(), "cd.");
    return {columns(is_filtered),
            fmt::format("{} WHERE {}{} ORDER BY {}", from, conditions(),
                        is_filtered ? " AND " + operation_ + " IS NOT NULL" : "", order)};
  }

  // A row for each group of the changes.
  Select groups() const {
    const std::string wanted =
        fmt::format("{} AND CASE WHEN {} <> 'T' THEN {} END", conditions(), stored_operation_,
                    stored_.passes(definition_.filter).value_or(kAlways));
    Select select{{std::to_string(range_.through.value), "0", "'I'"},
                  tables() + " WHERE " + wanted};
    if (!stored_.is_read_in_place()) select.from = stored_.rows(reads(), tables(), wanted);
    for (const MappedColumn& mapped : member_.mapping)
      select.columns.push_back(engine_.as_text(value_in_row(engine_, mapped), mapped.type));
    const Strings groups = groups_of(engine_, member_.mapping);
    select.from += groups.empty() ? " HAVING count(*) > 0" : " GROUP BY " + join(groups, ", ");
    return select;
  }

 private:
  const std::optional<CcdFacts>& ccd() const { return stored_.changes().ccd; }
  bool reads_condensed() const { return ccd() && ccd()->condensed; }
  Reads reads() const {
    return reads_of(expressions_of(definition_, member_.mapping), registration_);
  }

  std::string within(std::string_view prefix) const {
    if (!ccd())
      return is_within(source_.connection->dialect(), prefix, range_.after, range_.through);
    return fmt::format("{0} > {1} AND {0} <= {2}", stored_.header(kCommitSeq), range_.after.value,
                       range_.through.value);
  }

  std::string tables() const {
    const bool needs_uow =
        range_.uow_condition || definition_.kind->uploads() ||
        any_of(reads().facts, [](const Fact* fact) { return fact->home != Fact::Home::Change; }) ||
        any_of(member_.mapping, [](const MappedColumn& mapped) {
          return fact_of(mapped) != nullptr && fact_of(mapped)->home != Fact::Home::Change;
        });
    if (ccd() || !needs_uow) return stored_.from();
    return fmt::format("{} JOIN {} AS uow ON uow.ibmsnap_commitseq = cd.ibmsnap_commitseq AND {}",
                       stored_.from(), quote(source_.store().control_table("uow")), within("uow."));
  }

  std::string conditions() const {
    Strings all{within("cd.")};
    // A condensed row may have moved on since the snapshot that the condition is about.
    if (range_.uow_condition && !reads_condensed()) all.push_back(*range_.uow_condition);
    const bool has_copies =
        ccd() && !reads_condensed() && !ccd()->feed.starts_with(kExternalFeedPrefix);
    if (has_copies) all.push_back(fmt::format("{} < {}", stored_.header(kIntentSeq), kCopyIntent));
    if (definition_.change_filter) all.push_back(is_chosen(*definition_.change_filter));
    return join(all, " AND ");
  }

  // A truncation has no values. A history records it unless the predicate is against it, and other
  // tables lose their rows only if the predicate is for that, as for a delete.
  std::string is_chosen(const std::string& filter) const {
    const std::string truncation =
        !definition_.kind->appends()
            ? stored_.meets(filter) + " AND " + stored_.as("'D'").meets(filter)
            : stored_.meets(reads_of(filter, registration_).no_value()
                                ? filter
                                : "(" + filter + "\n) IS NOT FALSE");
    return fmt::format("CASE WHEN {} = 'T' THEN {} ELSE {} END", stored_operation_, truncation,
                       stored_.meets(filter));
  }

  // The latest operation on a key does not tell whether the reader has that key.
  std::string unfiltered_operation() const {
    return reads_condensed()
               ? fmt::format("CASE {} WHEN 'D' THEN 'D' ELSE 'U' END", stored_operation_)
               : stored_operation_;
  }

  // The operation as a filtered member sees it; NULL if it concerns only rows outside.
  std::string filtered_operation() const {
    const auto met = [this](const ChangeImage& old) {
      return member_.filter_is_blind ? kAlways : old.passes(definition_.filter).value();
    };
    return fmt::format(
        "CASE {3} WHEN 'I' THEN CASE WHEN {0} THEN 'I' END "
        "WHEN 'D' THEN CASE WHEN {1} THEN 'D' END "
        "WHEN 'U' THEN CASE WHEN {0} THEN CASE WHEN {2} THEN 'U' ELSE 'I' END "
        "WHEN {2} THEN 'D' END ELSE 'T' END",
        stored_.passes(definition_.filter).value(), met(stored_), met(stored_.before()),
        unfiltered_operation());
  }

  std::string key_moves() const {
    Strings moved;
    for (size_t index = 0; index < member_.key_width; ++index) {
      const MappedColumn& mapped = member_.mapping[index];
      moved.push_back(engine_.exact(stored_.value(mapped, kAlways)) + " <> " +
                      engine_.exact(stored_.before().value(mapped, kAlways)));
    }
    return fmt::format("CASE WHEN {} = 'U' THEN {} END", operation_, join(moved, " OR "));
  }

  // The operations for which the column has a value.
  std::string_view operations_with(size_t index) const {
    const MappedColumn& mapped = member_.mapping[index];
    if (mapped.before_image) return stored_.changes().has_before_images() ? "UD" : "U";
    const bool identifies_row = index < member_.identity_width();
    const std::string_view operations =
        definition_.kind->operations_with(mapped, registration_, identifies_row);
    if (!definition_.kind->appends() || registration_.id < 0 || operations == "IUDT")
      return operations;
    // A history has asked for whole deleted rows, but may have to do with the key alone.
    const bool has_bare_deletes = last_bare_delete(definition_, registration_) > range_.after;
    return has_bare_deletes && needs_before_images(mapped.expression, registration_) ? "IU" : "IUD";
  }

  // A delete that was an update has its values in the old image.
  std::string value_of(size_t index, const ChangeImage& image, bool is_filtered) const {
    const MappedColumn& mapped = member_.mapping[index];
    const std::string_view operations = operations_with(index);
    const std::string wanted = is_among(operation_, operations);
    std::string value = (mapped.before_image ? image.before() : image).value(mapped, wanted);
    if (!is_filtered || fact_of(mapped) != nullptr) return value;
    if (mapped.before_image) return fmt::format("CASE WHEN {} THEN {} END", wanted, value);
    if (operations != "IUD" && (definition_.kind->deletes_rows() || !mapped.is_plain()))
      return value;
    return fmt::format("CASE WHEN {} = 'D' AND {} = 'U' THEN {} ELSE {} END", operation_,
                       unfiltered_operation(), image.before().value(mapped, kAlways), value);
  }

  // A copy that got the column with its default must not lose that to an earlier change.
  std::string with_initial_value(size_t index, const std::string& text) const {
    const MappedColumn& mapped = member_.mapping[index];
    const RegisteredColumn* column = mapped.is_plain() && !definition_.keeps_changes()
                                         ? source_column(registration_, mapped)
                                         : nullptr;
    if (column == nullptr || !column->initial_value || column->initial_commitseq <= range_.after)
      return text;
    return fmt::format("CASE WHEN {0} < {1} OR ({0} = {1} AND {2} <= {3}) THEN {4} ELSE {5} END",
                       stored_.header(kCommitSeq), column->initial_commitseq.value,
                       stored_.header(kIntentSeq), column->initial_intentseq,
                       source_.connection->dialect().literal(*column->initial_value), text);
  }

  Strings columns(bool is_filtered) const {
    Strings columns{stored_.header(kCommitSeq), stored_.header(kIntentSeq), operation_};
    const auto add = [&](size_t index, const std::string& value) {
      columns.push_back(
          with_initial_value(index, engine_.as_text(value, member_.mapping[index].type)));
    };
    std::string shown = is_filtered ? operation_ : stored_operation_;
    const std::string moves = definition_.kind->marks_deletes() ? key_moves() : "";
    if (!moves.empty()) shown = fmt::format("CASE WHEN {} THEN 'I' ELSE {} END", moves, shown);
    const ChangeImage image = stored_.as(shown);
    for (size_t index = 0; index < member_.mapping.size(); ++index) {
      const std::string value = value_of(index, image, is_filtered);
      add(index, unchanged_ ? unchanged_->value(index, value) : value);
    }
    const bool uploads = definition_.kind->uploads();
    const size_t old_width = uploads ? member_.mapping.size() : member_.identity_width();
    for (size_t index = 0; index < old_width; ++index)
      add(index, image.before().value(member_.mapping[index], operation_ + " = 'U'"));
    for (size_t index = member_.key_width; index < member_.key_width + member_.stamp_width;
         ++index) {
      add(index, fmt::format("CASE WHEN {} = 'T' OR {} THEN {} END", operation_, moves,
                             stored_.as("'D'").value(member_.mapping[index], kAlways)));
    }
    if (uploads)
      columns.insert(
          columns.end(),
          {"uow.ibmsnap_apply_qual",
           engine_.as_text(source_.control->change_time(), common_type(TypeKind::Instant)),
           "CASE WHEN uow.is_transaction = 'N' THEN uow.ibmsnap_uowid END"});
    if (unchanged_) columns.push_back(unchanged_->flags());
    return columns;
  }

  const Source& source_;
  const SourceEngine& engine_;
  const Registration& registration_;
  const BoundMember& member_;
  const Member& definition_;
  const ChangeRange& range_;
  std::string stored_operation_;
  ChangeImage stored_;
  std::optional<UnchangedColumns> unchanged_;
  std::string operation_;  // as the member sees it
};

}  // namespace

std::string expressions_of(const Member& member, const Mapping& mapping) {
  return join(mapping, "\n", &MappedColumn::expression) + "\n" + member.filter.value_or("") + "\n" +
         member.change_filter.value_or("");
}

std::vector<Select> select_changes(const Source& source, const Registration& registration,
                                   const BoundMember& member, const ChangeRange& range) {
  if (range.after >= range.through) return {};
  if (const auto need = need_to_be_beside(source, registration, member.definition, member.mapping))
    throw MemberError(member.table.name, *need);
  std::vector<Select> selects;
  if (registration.view && registration.view->is_join()) {
    selects = select_join_changes(source, registration, member, range);
  } else {
    ChangeQuery query(source, registration, member, range);
    selects = {member.definition.kind->groups_rows() ? query.groups() : query.rows()};
  }
  std::vector<const MappedColumn*> places(Change::kHeaderWidth);
  for (const size_t width : {member.mapping.size(), member.identity_width()}) {
    for (size_t index = 0; index < width; ++index) places.push_back(&member.mapping[index]);
  }
  for (Select& select : selects) add_masks(select, member.definition, places);
  return selects;
}

}  // namespace synchpoint::apply
