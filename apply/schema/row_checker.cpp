#include "apply/schema/row_checker.hpp"

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {
namespace {

bool forbids_null(const Addition& addition) {
  return addition.kind == Addition::Kind::NotNull ||
         (addition.kind == Addition::Kind::Numbering && addition.column.not_null);
}

std::string all_known(const Strings& columns) {
  return join(columns, " AND ", [](auto& name) { return "t." + quote(name) + " IS NOT NULL"; });
}

class RowChecker {
 public:
  RowChecker(Connection& target, const TargetTable& table, const Additions& additions)
      : target_(target), table_(quote(table.shape.name)) {
    Strings columns;
    for (const Addition& addition : additions) {
      const std::string& name = addition.column.name;
      if (forbids_null(addition) && !table.schema_of(name).not_null) columns.push_back(name);
    }
    if (!columns.empty()) count_nulls(columns);
  }

  // With its remedy.
  std::optional<std::string> objection(const Addition& addition) {
    if (forbids_null(addition)) return nulls(addition.column.name);
    switch (addition.kind) {
      case Addition::Kind::Index:
        return addition.old_name ? std::nullopt : duplicates(addition.index);
      case Addition::Kind::Check: return breaches(addition.check);
      case Addition::Kind::Reference: return orphans(addition.reference);
      default: return std::nullopt;
    }
  }

 private:
  // In one scan for all the columns.
  void count_nulls(const Strings& columns) {
    const auto count = [](auto& name) { return "count(*) - count(" + quote(name) + ")"; };
    const RowBatch counts =
        target_.query(fmt::format("SELECT {} FROM {}", join(columns, ", ", count), table_));
    Fields fields(counts[0]);
    for (const std::string& name : columns) nulls_[name] = fields.integer();
  }

  std::optional<std::string> nulls(const std::string& column) {
    if (nulls_[column] == 0) return std::nullopt;
    return fmt::format("{} is NULL in {}. Give those rows a value", spell(column),
                       count_of(nulls_[column], "row"));
  }

  std::optional<std::string> duplicates(const Index& index) {
    if (!index.unique || !index.definition.empty()) return std::nullopt;
    const Strings columns = index.columns();
    const auto found = example(columns, fmt::format("{} GROUP BY {} HAVING count(*) > 1",
                                                    all_known(columns), quote_list(columns)));
    if (!found) return std::nullopt;
    return fmt::format("several rows have {}. Change or delete the duplicates", *found);
  }

  std::optional<std::string> breaches(const Check& check) {
    if (!target_.query_flag(
            fmt::format("SELECT 1 FROM {} WHERE NOT ({}) LIMIT 1", table_, check.expression)))
      return std::nullopt;
    return "some rows do not meet it. Change or delete them";
  }

  std::optional<std::string> orphans(const Reference& key) {
    Strings matches;
    for (size_t part = 0; part < key.columns.size(); ++part) {
      matches.push_back(
          fmt::format("p.{} = t.{}", quote(key.parent_columns[part]), quote(key.columns[part])));
    }
    const auto found =
        example(key.columns,
                fmt::format("{} AND NOT EXISTS (SELECT 1 FROM {} AS p WHERE {})",
                            all_known(key.columns), quote(key.parent), join(matches, " AND ")));
    if (!found) return std::nullopt;
    return fmt::format(
        "a row with {} has no parent. Add the parents, or change or delete the orphans", *found);
  }

  // "a = 1, b = 2", from the first row that the clauses after WHERE give.
  std::optional<std::string> example(const Strings& columns, const std::string& clauses) {
    const RowBatch rows = target_.query(fmt::format("SELECT {} FROM {} AS t WHERE {} LIMIT 1",
                                                    quote_list(columns), table_, clauses));
    if (rows.empty()) return std::nullopt;
    size_t place = 0;
    return join(columns, ", ", [&](const std::string& name) {
      return fmt::format("{} = {}", spell(name), show_value(rows[0][place++]));
    });
  }

  Connection& target_;
  std::string table_;
  std::map<std::string, int64_t> nulls_;
};

}  // namespace

Additions allowed_by_rows(Connection& target, const TargetTable& table, Additions additions,
                          SchemaReport& report) {
  RowChecker checker(target, table, additions);
  std::erase_if(additions, [&](const Addition& addition) {
    std::optional<std::string> objection;
    try {
      objection = checker.objection(addition);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      objection =
          fmt::format("its values cannot be compared: {}. Change the columns' types", error.what());
    }
    if (objection) note_refusal(report, table.shape.name, addition, *objection + ".");
    return objection.has_value();
  });
  return additions;
}

void note_refusal(SchemaReport& report, const TableName& table, const Addition& addition,
                  const std::string& reason) {
  report.note(SchemaReport::Weight::Refused,
              fmt::format("{}: {}", to_string(table), to_string(addition)), reason,
              addition.alters_column() ? table.table + "." + addition.name() : addition.name());
}

}  // namespace synchpoint::apply
