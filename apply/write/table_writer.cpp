#include "apply/write/table_writer.hpp"

#include <numeric>

#include "apply/write/foreign_keys.hpp"
#include "apply/write/triggers.hpp"
#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

std::vector<size_t> indexes(size_t from, size_t to) {
  std::vector<size_t> all(to - from);
  std::iota(all.begin(), all.end(), from);
  return all;
}

// Rows that were sorted by key lie all over the memory.
[[gnu::always_inline]] inline void prefetch_after(Rows rows, size_t index) {
  constexpr size_t kAhead = 8;
  if (index + 2 * kAhead >= rows.size()) return;
  rows[index + 2 * kAhead].prefetch_bounds();
  rows[index + kAhead].prefetch_bytes();
}

}  // namespace

TableWriter::TableWriter(Target& target, const BoundMember& member, ErrorDetail detail)
    : target_(target),
      member_(member),
      // Rows that it has refused once cannot be taken back, to try the halves.
      detail_(target.versions != nullptr ? ErrorDetail::Batch : detail),
      all_(indexes(0, member.columns.size())),
      key_(indexes(0, member.key_width)),
      row_limit_(target.types.row_limit()),
      has_veto_(has_veto(target.session, member.table)) {
  require_no_unasked_triggers(target, member);
  for (const size_t index : all_) {
    const auto& [column, rule] = member.columns[index];
    checked_.push_back(!rule.takes_all_as_is());
    if (column.sequence) numbers_[index];
    if (rule.empty_needs_laxity) may_be_lax_.push_back(index);
  }
}

template <typename Refusal>
void TableWriter::pass_on(const DatabaseError& error, const std::string& place) const {
  std::string remedy;
  if (error.fault() == Fault::ForeignKeyViolation) {
    remedy = "Make the foreign key DEFERRABLE, or keep it from being enforced: " +
             target_.session.how_to_suspend_constraints();
  } else if (error.fault() == Fault::Denied) {
    remedy = member_.definition.kind->appends()
                 ? "Grant Apply's user INSERT on it."
                 : "Grant Apply's user SELECT, INSERT, UPDATE and DELETE on it.";
  } else if (error.fault() == Fault::UniqueViolation &&
             member_.definition.key_origin == KeyOrigin::Assumed) {
    remedy =
        "Two of the source's rows may have this --key. Subscribe it again with one that is unique.";
  } else {
    remedy = "Mend the target's rows or definition, or map the value with --column, and run again.";
  }
  throw Refusal(member_.table.name, fmt::format("{}{}. {}", place, error.what(), remedy),
                error.fault(), error.sqlstate());
}

void TableWriter::note_numbers(Row row) {
  for (auto& [index, seen] : numbers_) {
    const auto number = parse_integer(row[index].value_or(""));
    if (!number) continue;
    seen = seen ? ValueRule::Range{std::min(seen->least, *number), std::max(seen->most, *number)}
                : ValueRule::Range{*number, *number};
  }
}

int64_t TableWriter::send_batch(Rows rows, const Layout& layout, const RowBatch& batch,
                                const Statement& statement) {
  try {
    if (detail_ == ErrorDetail::Batch) return statement(batch);
    Savepoint savepoint(target_.store());
    const int64_t matched = statement(batch);
    savepoint.keep();
    return matched;
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    const bool by_a_row = error.fault() == Fault::BadValue ||
                          error.fault() == Fault::UniqueViolation || error.fault() == Fault::Other;
    if (rows.size() == 1) pass_on<MemberError>(error, describe_row(rows.front()) + ": ");
    if (!by_a_row) pass_on<MemberError>(error, "");
    if (detail_ == ErrorDetail::Batch) pass_on<RefusedBatch>(error, "");
  }
  const size_t half = rows.size() / 2;
  const int64_t matched = send(rows.first(half), layout, statement);
  return matched + send(rows.subspan(half), layout, statement);
}

int64_t TableWriter::send(Rows rows, const Layout& layout, const Statement& statement) {
  int64_t matched = 0;
  RowBatch batch(std::max<size_t>(layout.size(), 1));
  // Halving a refused batch needs savepoints.
  const bool singly =
      detail_ == ErrorDetail::Row && !target_.connection->dialect().has_savepoints();
  while (!rows.empty()) {
    size_t count = 0;
    batch.clear();
    // A server lists only so many warnings.
    constexpr size_t kMostLaxValues = 32;
    const Strings lax = lax_columns(rows.front(), layout);
    const size_t most = singly        ? 1
                        : lax.empty() ? rows.size()
                                      : std::min(rows.size(), kMostLaxValues / lax.size() + 1);
    while (count < most && batch.memory() < kBatchBytes &&
           lax_columns(rows[count], layout) == lax) {
      prefetch_after(rows, count);
      convert(rows[count++], layout, batch);
    }
    const auto write = [&] { return send_batch(rows.first(count), layout, batch, statement); };
    matched += lax.empty() ? write() : target_.writes.write_laxly(lax, write);
    rows = rows.subspan(count);
    fault_point("apply-rows");
    throw_if_stop_overdue();
  }
  return matched;
}

Strings TableWriter::lax_columns(Row row, const Layout& layout) const {
  Strings names;
  for (const size_t index : may_be_lax_) {
    if (contains(layout, index) && row[index] == "")
      names.push_back(member_.columns[index].column.name);
  }
  return names;
}

BulkInsert TableWriter::bulk_insert(const TableName& into) const {
  return {quote(into),
          map_to(member_.columns, [](auto& written) { return quote(written.column.name); }),
          map_to(member_.columns, [](auto& written) { return written.rule.binding; }),
          "",
          false,
          has_veto_};
}

std::vector<Row> TableWriter::take_partial(Rows& rows, std::vector<Row>& storage) const {
  std::vector<Row> partial;
  if (rereader_ == nullptr) return partial;
  for (const Row row : rows) (first_mark(row, all_.size()) ? partial : storage).push_back(row);
  rows = storage;
  return partial;
}

TableWriter::Layout TableWriter::known_columns(Row row, size_t first) const {
  Layout known = indexes(first, all_.size());
  if (rereader_ != nullptr)
    std::erase_if(known, [row](size_t index) { return is_unchanged(row[index]); });
  return known;
}

std::vector<WrittenColumn> TableWriter::written(const Layout& layout) const {
  return map_to(layout, [this](size_t index) { return member_.columns[index]; });
}

void TableWriter::insert(Rows rows, const TableName& into) {
  std::vector<Row> whole;
  if (const std::vector<Row> partial = take_partial(rows, whole); !partial.empty()) {
    insert(rows, into);
    return rereader_->fill(partial, [&](Rows filled) { insert(filled, into); });
  }
  for (const Row row : rows) note_numbers(row);
  // One loader for all batches, so that the server takes each while the next is made.
  const bool is_one_load = detail_ == ErrorDetail::Batch && may_be_lax_.empty();
  std::unique_ptr<RowLoader> loader;
  size_t left = rows.size();
  try {
    send(rows, all_, [&](const RowBatch& batch) {
      if (!loader) loader = target_.connection->load(bulk_insert(into));
      loader->add(batch);
      left -= batch.size();
      if (!is_one_load || left == 0) std::exchange(loader, nullptr)->finish();
      return 0;
    });
  } catch (const MemberError&) {
    if (loader) loader->give_up();
    throw;
  }
}

int64_t TableWriter::load(Connection& source, Select select, const TableName& into,
                          Progress& progress, const std::function<void()>& before_writing) {
  select.packed = !select.rework && can_pass_packed(source);
  return load(*source.stream(select), into, progress, select.packed, before_writing);
}

int64_t TableWriter::load(RowStream& rows, const TableName& into, Progress& progress, bool packed,
                          const std::function<void()>& before_writing) {
  BulkInsert bulk = bulk_insert(into);
  bulk.packed = packed;
  const auto guarded = [this](auto step) {
    try {
      step();
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      pass_on<RefusedBatch>(error, "");
    }
  };
  std::unique_ptr<RowLoader> loader;
  if (detail_ == ErrorDetail::Batch && may_be_lax_.empty())
    guarded([&] { loader = target_.connection->load(bulk); });
  int64_t loaded = 0;
  RowBatch converted(all_.size());
  for (RowBatch batch; rows.next(batch); loaded += static_cast<int64_t>(batch.size())) {
    if (before_writing) before_writing();
    if (bulk.packed) {
      // In text, as Capture has it, a row can be twice as large.
      if (batch.memory() > row_limit_.first / 2)
        throw RefusedBatch(member_.table.name, "a row may be too large");
      guarded([&] { loader->add(batch); });
    } else if (loader && passes_as_is(batch)) {
      guarded([&] { loader->add(batch); });
    } else if (loader) {
      converted.clear();
      for (const Row row : batch) convert(row, all_, converted);
      guarded([&] { loader->add(converted); });
    } else {
      send(map_to(batch, std::identity()), all_, [&](const RowBatch& some) {
        target_.connection->insert(bulk, some);
        return 0;
      });
    }
    progress.add(batch.size());
    fault_point("refresh-batch");
    throw_if_stop_requested();
  }
  if (loader) guarded([&] { loader->finish(); });
  return loaded;
}

void TableWriter::upsert(Rows rows, size_t width) {
  std::vector<Row> whole;
  std::vector<Row> partial = take_partial(rows, whole);
  if (update_partial(partial) < std::ssize(partial)) {
    std::erase_if(partial, [this](const Row& row) { return update_partial({&row, 1}) > 0; });
    rereader_->fill(partial, [&](Rows filled) { upsert(filled, width); });
  }
  for (const Row row : width == all_.size() ? rows : Rows()) note_numbers(row);
  send(rows, indexes(0, width), [&](const RowBatch& batch) {
    target_.writes.upsert_rows(member_.table, WrittenColumns(member_.columns).first(width),
                               member_.key_width, batch);
    return 0;
  });
}

void TableWriter::stamp_all(Row row) {
  const size_t first = member_.key_width;
  send({&row, 1}, indexes(first, first + member_.stamp_width), [&](const RowBatch& batch) {
    return target_.writes.update_where(
        member_.table, WrittenColumns(member_.columns).subspan(first, member_.stamp_width), batch,
        member_.live_rows().value());
  });
}

void TableWriter::require_own_keys(Rows keys, std::string_view objection) {
  const std::string& own = member_.definition.target_filter.value();
  const auto count_strays = [&](Rows some) {
    const Savepoint undone(target_.store());
    return send(some, key_, [&](const RowBatch& batch) {
      return target_.writes.delete_rows(member_.table, member_.key(), batch,
                                        "(" + own + "\n) IS NOT TRUE");
    });
  };
  if (keys.empty() || count_strays(keys) == 0) return;
  while (keys.size() > 1) {
    const Rows half = keys.first(keys.size() / 2);
    keys = count_strays(half) > 0 ? half : keys.subspan(half.size());
  }
  throw MemberError(member_.table.name,
                    fmt::format("{} of {}: {} --target-where {}. Give each source keys of its own, "
                                "as with a constant --column that the predicate names.",
                                describe_row(keys.front()), to_string(member_.definition.source),
                                objection, own));
}

int64_t TableWriter::update_columns(Rows rows, Layout columns) {
  // A row with nothing else to set has its key set, which tells whether it is there.
  if (columns.empty()) columns = key_;
  const std::vector<WrittenColumn> values = written(columns);
  columns.insert(columns.end(), key_.begin(), key_.end());
  return send(rows, columns, [&](const RowBatch& batch) {
    return target_.writes.update_rows(member_.table, values, member_.key(), batch);
  });
}

int64_t TableWriter::update_partial(Rows rows) {
  std::map<Layout, std::vector<Row>> alike;
  std::vector<Row> doubtful;
  for (const Row row : rows) {
    note_numbers(row);
    alike[known_columns(row, key_.size())].push_back(row);
    if (rereader_->doubts(first_mark(row, all_.size()).value(), false)) doubtful.push_back(row);
  }
  int64_t found = 0;
  for (const auto& [columns, some] : alike) found += update_columns(some, columns);
  if (!doubtful.empty()) rereader_->fill(doubtful, [this](Rows filled) { update(filled); });
  return found;
}

int64_t TableWriter::update(Rows rows, size_t width) {
  std::vector<Row> whole;
  const int64_t found = update_partial(take_partial(rows, whole));
  for (const Row row : width == all_.size() ? rows : Rows()) note_numbers(row);
  return found + update_columns(rows, indexes(key_.size(), width));
}

int64_t TableWriter::move(Row old_key, Row values) {
  note_numbers(values);
  const Layout known = known_columns(values, 0);
  RowBatch batch(known.size() + key_.size());
  convert(values, known, batch);
  convert(old_key, key_, batch);
  const int64_t found = send_batch({&old_key, 1}, {}, batch, [&](const RowBatch& row) {
    return target_.writes.update_rows(member_.table, written(known), member_.key(), row);
  });
  if (found > 0 && known != all_ &&
      rereader_->doubts(first_mark(values, all_.size()).value(), true))
    rereader_->fill({&values, 1}, [this](Rows filled) { update(filled); });
  return found;
}

int64_t TableWriter::count_keys(Rows keys) {
  return send(keys, key_, [this](const RowBatch& batch) {
    int64_t found = 0;
    for (const Select& select :
         target_.queries.select_by_keys(member_.table, member_.key(), batch, false))
      found +=
          Fields(target_.connection->query("SELECT count(*) FROM " + select.from)[0]).integer();
    return found;
  });
}

int64_t TableWriter::erase_keys(Rows keys) {
  return send(keys, key_, [this](const RowBatch& batch) {
    return target_.writes.delete_rows(member_.table, member_.key(), batch,
                                      member_.definition.target_filter);
  });
}

int64_t TableWriter::erase_matching(Rows rows) {
  return send(rows, all_, [this](const RowBatch& batch) {
    return target_.writes.delete_matching(member_.table, member_.columns, member_.key_width, batch);
  });
}

int64_t TableWriter::erase_all() {
  try {
    return ForeignKeys({}).empty_tables(target_, {&member_});
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    pass_on<MemberError>(error, "");
  }
}

void TableWriter::copy_aside(Rows keys, const std::string& into, const Strings& columns) {
  send(keys, key_, [&](const RowBatch& batch) {
    return target_.writes.copy_rows(member_.table, member_.key(), batch, into, columns);
  });
}

void TableWriter::advance_sequences() {
  for (auto& [index, seen] : numbers_) {
    const RowBatch bounds = target_.connection->query(
        fmt::format("SELECT min({0}), max({0}) FROM {1}", quote(member_.columns[index].column.name),
                    target_.queries.own_rows(member_.table)));
    const auto least = parse_integer(bounds[0][0].value_or(""));
    const auto most = parse_integer(bounds[0][1].value_or(""));
    if (least && most) seen = {*least, *most};
  }
  finish();
}

void TableWriter::finish() {
  for (auto& [index, seen] : numbers_) {
    if (!seen) continue;
    const Column& column = member_.columns[index].column;
    try {
      target_.writes.advance_sequence(column, *std::exchange(seen, {}));
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      throw MemberError(member_.table.name,
                        fmt::format("{}. Grant Apply's user SELECT and UPDATE on the sequence {}.",
                                    error.what(), column.sequence.value_or("")));
    }
  }
}

}  // namespace synchpoint::apply
