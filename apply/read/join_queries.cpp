#include "apply/read/join_queries.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/model/view_basis.hpp"
#include "apply/read/source_queries.hpp"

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
        within_(fmt::format("ibmsnap_commitseq > {} AND ibmsnap_commitseq <= {}", range.after.value,
                            through_)) {}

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
      queries.push_back(fmt::format("SELECT {} FROM {} WHERE ({}) IN ({})", quote_list(table.key()),
                                    quote(table.source), quote_list(link.columns),
                                    "SELECT * FROM (" + affected_keys(link.to) + ") AS linked"));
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

}  // namespace

std::vector<Select> select_join_changes(const Source& source, const Registration& view,
                                        const BoundMember& member, const ChangeRange& range) {
  return JoinQuery(source, view, member, range).selects();
}

}  // namespace synchpoint::apply
