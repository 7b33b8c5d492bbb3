// Changes in packs, of which the CD and UOW tables are views. While Capture keeps up, each of its
// commits is one mixed pack. A larger commit has packs for each of its tables.
#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/neighbours.hpp"
#include "common/control/pack_views.hpp"
#include "common/db/transaction.hpp"
#include "common/source/pack_pruner.hpp"

namespace synchpoint::capture {
namespace {

// Each table's view reads all of a mixed pack, and a set that lags has it written again.
constexpr size_t kMixedBytes = size_t{32} << 10;
constexpr size_t kWorthCompressing = 300;
constexpr size_t kCompressedFrom = 2048;
constexpr Duration kViewCheckInterval = std::chrono::seconds(2);

// Rows that begin with their position, and the field of a line that each further column has.
struct Section {
  int table;
  const RowBatch* rows;
  std::vector<int> fields;

  template <typename Add>
  void for_each_line(Add add) const {
    std::vector<Field> line(fields.size());
    for (const Row row : *rows) {
      for (size_t column = 0; column < fields.size(); ++column)
        line.at(fields[column]) = row[column + 1];
      add(Fields(row).position(), line);
    }
  }
};

Section section_of(const TableRows& table) {
  Section section{table.registration->id, &table.rows, {kIntentField, kOperationField}};
  for (const auto field : {&RegisteredColumn::cd_field, &RegisteredColumn::before_field}) {
    for (const RegisteredColumn& column : table.registration->columns) {
      if (column.*field != 0) section.fields.push_back(column.*field);
    }
  }
  section.fields.push_back(kUnchangedField);
  return section;
}

class PackStore final : public ChangeStore {
 public:
  explicit PackStore(Connection& source) : source_(source) {}

  void install() override {
    if (!ControlTables(source_).exists("packs")) create_pack_tables(source_);
  }
  void uninstall() override { drop_pack_tables(source_); }

  void add_table(const RegisterEngine& /*engine*/, Registration& registration) override {
    create_cd_view(source_, registration);
  }

  void alter_table(RegisterEngine& /*engine*/, const Registration& before, Registration& after,
                   const Strings& /*statements*/) override {
    Savepoint savepoint(source_);
    try {
      alter_cd_view(source_, before, after);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Contention) throw;
      throw blocked_by_reader("altering " + to_string(after.cd));
    }
    savepoint.keep();
  }

  void drop_table(const Registration& registration) override {
    source_.execute("DROP VIEW IF EXISTS " + quote(registration.cd));
    source_.execute(ControlTables(source_).in_own_schema(replace_all(
        embedded_sql("postgresql/erase_section.sql"), "{table}", std::to_string(registration.id))));
    ControlTables(source_).remove("packs", {{"registration_id", registration.id}});
  }

  // As uow_view.sql reads it.
  void add_unit(const UnitOfWork& unit) override {
    units_.add_integer(unit.position.value);
    units_.add_integer(unit.id);
    units_.add_integer(unit.commit_time.time_since_epoch().count());
    for (const Field field : {Field(unit.log_position), unit.actor, unit.login, unit.origin})
      units_.add(field);
  }

  size_t waiting_bytes() const override { return units_.memory(); }

  void write(const std::vector<TableRows>& tables, std::optional<CommitRange> whole) override {
    std::vector<Section> sections = map_to(tables, section_of);
    sections.push_back({kUowPack, &units_, {0, 1, 2, 3, 4, 5}});
    size_t bytes = 0;
    for (const Section& section : sections) bytes += section.rows->bytes().size();
    for (const TableRows& table : tables) require_view(*table.registration);
    if (whole && bytes <= kMixedBytes && whole->last.value - whole->first.value < kPackSpan) {
      write_mixed(sections, *whole);
    } else {
      for (const Section& section : sections) write_apart(section);
    }
    units_.clear();
  }

  PruneResult prune(const PruneBounds& bounds, const std::stop_token& stop) override {
    return prune_packs(source_, bounds, stop);
  }

 private:
  // Changes that nobody can see with SQL should not pile up unnoticed.
  void require_view(const Registration& registration) {
    Deadline& next_check = next_view_checks_[registration.id];
    if (!next_check.passed()) return;
    if (!source_.query_flag("SELECT to_regclass(?) IS NOT NULL", {quote(registration.cd)}))
      throw BrokenRegistration(registration,
                               DatabaseError(Fault::Undefined, "42P01", "it does not exist"));
    next_check = Deadline(kViewCheckInterval);
  }

  void write_mixed(const std::vector<Section>& sections, CommitRange range) {
    Pack pack{kMixedPack, range.first, range.last};
    for (const Section& section : sections) {
      section.for_each_line([&](Position position, std::span<const Field> line) {
        pack.add(section.table, position, line);
      });
    }
    if (pack.lines == 0) return;
    pad_for_compression(pack);
    insert_pack(source_, std::move(pack));
  }

  // The server compresses no row under 2 kB. Blanks that take it there shrink to nothing.
  void pad_for_compression(Pack& pack) {
    if (pack.body.size() < kWorthCompressing || pack.body.size() >= kCompressedFrom) return;
    if (!compresses_)
      compresses_ = source_.query_flag(
          "SELECT attcompression = 'l' FROM pg_attribute WHERE attrelid = CAST(? AS regclass) AND "
          "attname = 'body'",
          {quote(source_.control_table("packs"))});
    if (!*compresses_) return;
    const std::string blanks(kCompressedFrom - pack.body.size(), ' ');
    pack.add(kPadding, pack.first, std::array{Field(blanks)});
  }

  void write_apart(const Section& section) {
    Packer packer(section.table);
    section.for_each_line(
        [&packer](Position position, std::span<const Field> line) { packer.add(position, line); });
    for (Pack& pack : packer.packs()) insert_pack(source_, std::move(pack));
  }

  Connection& source_;
  RowBatch units_{7};
  std::optional<bool> compresses_;
  std::map<int, Deadline> next_view_checks_;
};

}  // namespace

std::unique_ptr<ChangeStore> pack_store(Connection& source) {
  return std::make_unique<PackStore>(source);
}

}  // namespace synchpoint::capture
