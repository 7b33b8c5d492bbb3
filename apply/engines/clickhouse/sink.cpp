#include "apply/engines/clickhouse/sink.hpp"

#include "apply/engines/clickhouse/dialect.hpp"
#include "apply/engines/clickhouse/inserter.hpp"
#include "apply/engines/clickhouse/row_binary.hpp"
#include "common/base/embedded_sql.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

constexpr size_t kRemovalBytes = size_t{4} << 20;

void append_wide(int64_t high, uint64_t low, std::string& out) {
  append_integer(low, sizeof low, out);
  append_integer(high, sizeof high, out);
}

class Sink final : public VersionSink {
 public:
  Sink(Servers& servers, const TableShape& table, WrittenColumns columns, uint64_t lineage)
      : servers_(servers),
        tables_(servers),
        name_(table.name),
        numbers_rows_(table.versioning.value().numbers_rows),
        lineage_(lineage),
        columns_(map_to(columns, [](auto& each) { return each.column; })),
        types_(map_to(columns_, [](auto& each) { return Type(each.type.declaration); })),
        inserter_(servers.hosts().front(), tables_.all_versions(name_), written_names(),
                  tables_.writer_id(name_)) {}

  void put(Row row, RowVersion version) override { insert(row, version, false); }

  void remove(Row row, RowVersion version) override {
    if (!numbers_rows_) return insert(row, version, true);
    append(row, version, removals_);
    if (removals_.size() >= kRemovalBytes) finish();
  }

  void truncate() override {
    removals_.clear();
    inserter_.finish();
    tables_.truncate(name_);
  }

  void finish() override {
    inserter_.finish();
    if (!removals_.empty()) remove_equal_rows();
  }

 private:
  Strings written_names() const {
    Strings names = map_to(columns_, [](const Column& column) { return quote(column.name); });
    names.insert(names.end(), {kVersionColumn, kDeletedColumn});
    if (numbers_rows_) names.emplace_back(kIdColumn);
    return names;
  }

  void append(Row row, RowVersion version, std::string& out) const {
    for (size_t index = 0; index < types_.size(); ++index)
      append_field(index < row.width() ? row[index] : Field(), types_[index], out);
    append_wide(version.position.value, version.step, out);
  }

  void insert(Row row, RowVersion version, bool is_deleted) {
    append(row, version, inserter_.buffer());
    inserter_.buffer() += static_cast<char>(is_deleted);
    if (numbers_rows_) {
      // A join gives all its rows one version.
      repeats_ = std::exchange(last_, version) == version ? repeats_ + 1 : 0;
      append_wide(version.position.value, lineage_ + version.step + (repeats_ << 32),
                  inserter_.buffer());
    }
    inserter_.end_row();
  }

  void remove_equal_rows() {
    std::string digits;
    append_hex(std::exchange(removals_, {}), digits);
    const std::string structure = join(columns_, "", [](const Column& column) {
      return fmt::format("`{}` {}, ",
                         replace_all(replace_all(column.name, "\\", "\\\\"), "`", "\\`"),
                         column.type.declaration);
    });
    Servers::ask(
        servers_.hosts().front(),
        fmt::format(fmt::runtime(embedded_sql("clickhouse/remove_equal_rows.sql")),
                    fmt::arg("table", tables_.all_versions(name_)),
                    fmt::arg("columns", quote_list(map_to(columns_, &Column::name))),
                    fmt::arg("structure", enquote(structure + kVersionColumn + " UInt128", '\'')),
                    fmt::arg("removals", digits)),
        tables_.writer_id(name_));
  }

  Servers& servers_;
  Tables tables_;
  TableName name_;
  bool numbers_rows_;
  uint64_t lineage_;
  std::vector<Column> columns_;
  std::vector<Type> types_;
  Inserter inserter_;
  std::string removals_;  // of rows without a key, in RowBinary
  RowVersion last_;
  uint64_t repeats_ = 0;
};

}  // namespace

std::unique_ptr<VersionSink> open_sink(Servers& servers, const TableShape& table,
                                       WrittenColumns columns, uint64_t lineage) {
  return std::make_unique<Sink>(servers, table, columns, lineage);
}

}  // namespace synchpoint::apply::clickhouse
