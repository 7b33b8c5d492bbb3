#include "apply/member/source_queries.hpp"

#include "apply/member/mapping.hpp"
#include "common/db/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

// A CD row's new values, or its old ones.
class Image {
 public:
  using Stored = std::optional<std::string> RegisteredColumn::*;

  Image(const Registration& registration, Stored stored)
      : registration_(registration), stored_(stored) {}

  // `wanted` says which CD rows have this image. An expression need not be fit for the NULLs of the
  // others, nor for rows outside the filter.
  std::string value(const MappedColumn& mapped, std::string_view wanted) const {
    const RegisteredColumn* column =
        mapped.is_plain() ? source_column(registration_, mapped) : nullptr;
    if (column != nullptr && !column->generation) {
      std::string value = column->*stored_ ? "cd." + quote(*(column->*stored_)) : "NULL";
      // A value of the user's type is stored as text. The cast refuses a label that was renamed
      // unseen.
      const bool users_type =
          !column->type.built_in && !column->type.base.starts_with("pg_catalog.");
      return users_type && !column->retired()
                 ? fmt::format("CAST({} AS {})", value, column->type.base)
                 : value;
    }
    return fmt::format("CASE WHEN {} THEN (SELECT CAST(({}\n) AS {}) FROM {}) END", wanted,
                       mapped.is_plain() ? quote(*mapped.source_name) : mapped.expression,
                       mapped.type.base, as_source_row());
  }

  std::string meets(const std::string& filter) const {
    return fmt::format("(SELECT ({}\n) IS TRUE FROM {})", filter, as_source_row());
  }

 private:
  // A subquery with the source table's name, columns and types, generated ones included.
  std::string as_source_row() const {
    Strings stored;
    Strings all{"*"};
    for (const RegisteredColumn& column : registration_.columns) {
      if (column.retired()) continue;
      if (column.generation) {
        all.push_back(fmt::format("CAST({} AS {}) AS {}", *column.generation,
                                  column.type.declaration, quote(column.name)));
      } else if (column.cd_column) {
        const std::string value = column.*stored_ ? "cd." + quote(*(column.*stored_)) : "NULL";
        stored.push_back(
            fmt::format("CAST({} AS {}){} AS {}", value, column.type.base,
                        column.type.collation.empty() ? "" : " COLLATE " + column.type.collation,
                        quote(column.name)));
      }
    }
    return fmt::format("(SELECT {} FROM (SELECT {}) AS image) AS {}", join(all, ", "),
                       join(stored, ", "), quote(registration_.source.table));
  }

  const Registration& registration_;
  Stored stored_;
};

// The operation as a filtered member sees it; NULL if it concerns only rows outside.
std::string filtered_operation(const Image& after, const Image& before, const BoundMember& member) {
  const std::string& filter = member.filter.value();
  const auto met = [&](const Image& old) {
    return member.may_lack_rows ? "TRUE" : old.meets(filter);
  };
  return fmt::format(
      "CASE cd.ibmsnap_operation WHEN 'I' THEN CASE WHEN {0} THEN 'I' END WHEN 'D' THEN CASE WHEN "
      "{1} THEN 'D' END "
      "WHEN 'U' THEN CASE WHEN {0} THEN CASE WHEN {2} THEN 'U' ELSE 'I' END WHEN {2} THEN 'D' END "
      "ELSE 'T' END",
      after.meets(filter), met(after), met(before));
}

// The values of a change. A delete that was an update has them in its old image.
Strings change_columns(const Image& after, const Image& before, const BoundMember& member) {
  const std::string operation = member.filter ? "seen.operation" : "cd.ibmsnap_operation";
  Strings columns{"cd.ibmsnap_commitseq", "cd.ibmsnap_intentseq", operation};
  for (size_t index = 0; index < member.mapping.size(); ++index) {
    const MappedColumn& mapped = member.mapping[index];
    const bool identifies = index < member.identity_width();
    columns.push_back(
        after.value(mapped, operation + (identifies ? " IN ('I', 'U', 'D')" : " IN ('I', 'U')")));
    if (!identifies || !member.filter) continue;
    columns.back() = fmt::format(
        "CASE WHEN seen.operation = 'D' AND cd.ibmsnap_operation = 'U' THEN {} ELSE {} END",
        before.value(mapped, "TRUE"), columns.back());
  }
  for (size_t index = 0; index < member.identity_width(); ++index) {
    columns.push_back(before.value(member.mapping[index], operation + " = 'U'"));
  }
  return columns;
}

}  // namespace

std::string unreadable(const Registration& registration, const DatabaseError& error) {
  const std::string source = to_string(registration.source);
  const std::string remedy =
      error.fault() == Fault::Denied
          ? fmt::format(
                "Run GRANT SELECT ON {}{} TO Apply's role. Under row-level security that needs "
                "BYPASSRLS too.",
                source, registration.is_captured() ? ", " + to_string(registration.cd) : "")
          : "If a --column expression or --where is the cause, subscribe again with another; "
            "otherwise run "
            "'synchpoint-apply refresh'.";
  return fmt::format("cannot read {}: {}. {}", source, error.what(), remedy);
}

Select select_rows(const SourceEngine& engine, const TableShape& source, const Mapping& mapping,
                   const std::optional<std::string>& filter) {
  return {map_to(mapping,
                 [](const MappedColumn& mapped) {
                   if (mapped.is_plain()) return quote(*mapped.source_name);
                   return fmt::format("CAST(({}\n) AS {})", mapped.expression, mapped.type.base);
                 }),
          rows_where(engine.own_rows(source), filter.value_or("1 = 1"))};
}

Select narrowed(Select rows, const std::string& condition) {
  rows.from += fmt::format(" AND ({}\n)", condition);
  return rows;
}

Select select_changes(const Connection& source, const Registration& registration,
                      const BoundMember& member, const ChangeRange& range) {
  const Image after(registration, &RegisteredColumn::cd_column);
  const Image before(registration, &RegisteredColumn::before_column);
  Select select{change_columns(after, before, member)};

  const auto within = [&range](std::string_view table) {
    return fmt::format("{0}.ibmsnap_commitseq > {1} AND {0}.ibmsnap_commitseq <= {2}", table,
                       range.after.value, range.through.value);
  };
  const std::string with_uow =
      range.uow_condition
          ? fmt::format(
                "JOIN {} AS uow ON uow.ibmsnap_commitseq = cd.ibmsnap_commitseq AND {} AND {}",
                quote(source.dialect().control_table("uow")), within("uow"), *range.uow_condition)
          : "";
  // OFFSET keeps the planner from working the operation out again wherever it is used.
  const std::string with_filter = member.filter ? fmt::format(
                                                      "JOIN LATERAL (SELECT {} AS operation OFFSET "
                                                      "0) AS seen ON seen.operation IS NOT NULL",
                                                      filtered_operation(after, before, member))
                                                : "";
  select.from =
      fmt::format("{} AS cd {} {} WHERE {} ORDER BY cd.ibmsnap_commitseq, cd.ibmsnap_intentseq",
                  quote(registration.cd), with_uow, with_filter, within("cd"));
  return select;
}

}  // namespace synchpoint::apply
