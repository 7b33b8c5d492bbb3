#include "apply/read/unchanged_values.hpp"

#include <map>
#include "apply/mapping/mapping.hpp"
#include "apply/model/facts.hpp"
#include "apply/read/change.hpp"
#include "apply/read/change_image.hpp"
#include "common/control/change_tables.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

constexpr std::string_view kMarkPrefix = "\xFFu";
constexpr size_t kRowsAtOnce = 500;
constexpr size_t kUnchangedPlace = 2;  // among the finding columns

// "commitseq, intentseq"
std::string_view place_of(std::string_view mark) { return mark.substr(kMarkPrefix.size()); }

Position position_of(std::string_view mark) {
  const std::string_view place = place_of(mark);
  return {parse_integer(place.substr(0, place.find(','))).value_or(0)};
}

RowBatch read_whole(Connection& store, const Select& select) {
  std::optional<Transaction> snapshot;
  if (!store.in_transaction()) snapshot.emplace(store, Access::Snapshot);
  RowBatch all(select.columns.size());
  const auto stream = store.stream(select);
  for (RowBatch batch; stream->next(batch);) {
    for (const Row row : batch) all.add_row(row);
  }
  return all;
}

}  // namespace

Field first_mark(Row row, size_t width) {
  for (size_t column = 0; column < width; ++column) {
    if (is_unchanged(row[column])) return row[column];
  }
  return std::nullopt;
}

UnchangedColumns::UnchangedColumns(const SourceEngine& engine, const Registration& registration,
                                   const Mapping& mapping)
    : engine_(engine), registration_(registration) {
  const std::optional<LiveTable> table = engine.live_table(registration);
  live_row_ = table ? ChangeImage(engine, registration, "").live_row(*table)
                    : "(SELECT 1) AS ibmsnap_live WHERE 1 = 0";
  for (const MappedColumn& mapped : mapping) {
    Inputs& inputs = columns_.emplace_back(Inputs{.live = engine.typed("NULL", mapped.type)});
    const RegisteredColumn* column =
        mapped.is_plain() ? source_column(registration, mapped) : nullptr;
    if (column == nullptr) continue;
    if (table && table->columns.contains(column->id))
      inputs.live = "ibmsnap_live." + quote(table->columns.at(column->id));
    const auto stored =
        column->generation ? stored_inputs(*column->generation, registration) : std::set{column};
    // Away from the tables, such a member has asked for all values of which the log may omit any.
    inputs.is_mixed = stored.size() > 1 && engine.has_changes_beside_tables();
    for (const RegisteredColumn* input : stored) {
      if (input->key_position == 0) inputs.ids.push_back(input->id);
    }
  }
}

std::string UnchangedColumns::value(size_t index, const std::string& computed) const {
  const Inputs& inputs = columns_[index];
  if (!inputs.is_mixed) return computed;
  return fmt::format("CASE WHEN {} THEN (SELECT {} FROM {}) ELSE {} END", engine_.omits(inputs.ids),
                     inputs.live, live_row_, computed);
}

std::string UnchangedColumns::flags() const {
  const std::string letters = join(columns_, " || ", [this](const Inputs& inputs) -> std::string {
    if (inputs.ids.empty()) return "'-'";
    return fmt::format("CASE WHEN {}{} THEN 'U' ELSE '-' END", engine_.omits(inputs.ids),
                       inputs.is_mixed ? " AND NOT EXISTS (SELECT 1 FROM " + live_row_ + ")" : "");
  });
  return fmt::format("CASE WHEN cd.{} IS NOT NULL THEN {} END", kUnchangedColumn, letters);
}

Strings UnchangedColumns::finding_columns() const {
  Strings names{kCommitSeq, kIntentSeq, kUnchangedColumn};
  for (const RegisteredColumn& column : registration_.columns) {
    if (!column.retired() && column.key_position > 0) names.push_back(column.cd_column.value());
  }
  return names;
}

Select UnchangedColumns::select_marked(const Strings& marks) const {
  std::set<Position> positions;
  for (const std::string& mark : marks) positions.insert(position_of(mark));
  return {map_to(finding_columns(), [](auto& name) { return quote(name); }),
          fmt::format("{} WHERE {} AND (ibmsnap_commitseq, ibmsnap_intentseq) IN (VALUES {})",
                      quote(registration_.cd),
                      may_hold(kPackFirstColumn, kPackLastColumn, positions.begin()->previous(),
                               *positions.rbegin()),
                      join(marks, ", ", [](const std::string& mark) {
                        return fmt::format("({})", place_of(mark));
                      }))};
}

Select UnchangedColumns::select_again(const RowBatch& marked) const {
  Select select{{"cd.ibmsnap_commitseq || ', ' || cd.ibmsnap_intentseq"}};
  Strings values;
  for (const Inputs& inputs : columns_) {
    select.columns.push_back(fmt::format("ibmsnap_value{}", values.size()));
    values.push_back(fmt::format("CASE WHEN {} THEN {} END AS {}", engine_.omits(inputs.ids),
                                 inputs.live, select.columns.back()));
  }
  const std::string rows = join(marked, ", ", [](Row row) {
    Strings fields;
    for (size_t column = 0; column < row.width(); ++column) {
      const std::string text = row[column] ? enquote(*row[column], '\'') : "NULL";
      fields.push_back(column == kUnchangedPlace ? "CAST(" + text + " AS smallint[])" : text);
    }
    return "(" + join(fields, ", ") + ")";
  });
  select.from = fmt::format(
      "(VALUES {}) AS cd ({}) CROSS JOIN LATERAL (SELECT {} FROM {} OFFSET 0) AS ibmsnap_row", rows,
      quote_list(finding_columns()), join(values, ", "), live_row_);
  return select;
}

RowBatch with_marks(const RowBatch& changes, size_t value_count) {
  const size_t width = changes.width() - 1;
  RowBatch marked(width);
  for (const Row row : changes) {
    const Field flags = row[width];
    if (!flags) {
      marked.add_row(row);
      continue;
    }
    const auto [position, intent] = Change(row, value_count).order();
    const std::string mark = fmt::format("{}{}, {}", kMarkPrefix, position, intent);
    for (size_t column = 0; column < width; ++column) {
      const size_t index = column - Change::kHeaderWidth;
      marked.add(column >= Change::kHeaderWidth && index < value_count && flags->at(index) == 'U'
                     ? Field(mark)
                     : row[column]);
    }
  }
  return marked;
}

void Rereader::fill(std::span<const Row> rows,
                    const std::function<void(std::span<const Row>)>& write) {
  if (rows.empty()) return;
  await_connection_();
  has_read_ = true;
  Connection& connection = *source_.connection;
  std::optional<Transaction> snapshot;
  if (!connection.in_transaction()) snapshot.emplace(connection, Access::Snapshot);
  const UnchangedColumns columns(*source_.engine, registration_, member_.mapping);
  const size_t width = member_.mapping.size();
  for (; !rows.empty(); rows = rows.subspan(std::min(rows.size(), kRowsAtOnce))) {
    Strings marks;
    std::map<std::string_view, Row> by_place;
    for (const Row row : rows.first(std::min(rows.size(), kRowsAtOnce))) {
      const std::string_view mark = first_mark(row, width).value();
      marks.emplace_back(mark);
      by_place[place_of(mark)] = row;
    }
    const RowBatch marked = read_whole(source_.store(), columns.select_marked(marks));
    if (marked.empty()) continue;
    const auto stream = connection.stream(columns.select_again(marked));
    for (RowBatch found; stream->next(found);) {
      RowBatch filled(width);
      for (const Row again : found) {
        const Row row = by_place.at(again[0].value());
        for (size_t column = 0; column < width; ++column)
          filled.add(is_unchanged(row[column]) ? again[column + 1] : row[column]);
      }
      write(map_to(filled, std::identity()));
    }
  }
  // The values may be newer than the block.
  connection.dialect().await_standbys(connection);
}

bool Rereader::doubts(std::string_view mark, bool moves_key) const {
  const std::optional<Position>& limit = member_.definition.reread_synchpoint;
  if (moves_key) return has_read_ || limit;
  return limit && position_of(mark) <= limit;
}

bool Rereader::note_in(Member& member) const {
  if (!has_read_ || member.reread_synchpoint) return false;
  member.reread_synchpoint = Position();
  return true;
}

}  // namespace synchpoint::apply
