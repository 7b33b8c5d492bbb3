#include "common/db/connection.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// A server's error may quote the value that it stumbled over.
template <typename Read>
auto without_values(const Read& read) {
  try {
    return read();
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::BadValue && error.fault() != Fault::Other) throw;
    throw DatabaseError(error.fault(), error.sqlstate(),
                        "SQLSTATE " + error.sqlstate() +
                            ". The server's message may quote a masked value, so it is left out. "
                            "To see it, try the table's filters and expressions at the source");
  }
}

}  // namespace

Connection& Connection::store() {
  if (!is_distributed()) return *this;
  if (!store_) {
    store_ = open_store_(*this);
    address_.set_distribution(&store_->address());
  }
  return *store_;
}

TableName Connection::control_table(std::string_view short_name) const {
  const ControlTableWords words = dialect_->control_table_words();
  TableName name{std::string(words.schema.substr(0, words.schema.find('.'))), "ibmsnap_"};
  if (const int number = address_.store_number(); number > 1) {
    name.schema.empty() ? name.table = fmt::format("ibmsnap_{}_", number)
                        : name.schema = fmt::format("ibmsnap_{}", number);
  }
  name.table += short_name;
  if (words.upper_case) name.table = to_upper(name.table);
  return name;
}

std::optional<std::string> Connection::query_value(const std::string& sql, const Params& params) {
  const RowBatch rows = query(sql, params);
  if (rows.empty()) return std::nullopt;
  return Fields(rows[0]).optional(&Fields::text);
}

std::unique_ptr<RowStream> Connection::stream(const Select& select) {
  struct Reworked final : RowStream {
    bool next(RowBatch& batch) override {
      if (!without_values([&] { return rows->next(batch); })) return false;
      batch = rework(batch);
      return true;
    }

    std::unique_ptr<RowStream> rows;
    decltype(Select::rework) rework;
  };
  if (!select.rework) return open_stream(select);
  auto reworked = std::make_unique<Reworked>();
  reworked->rows = without_values([&] { return open_stream(select); });
  reworked->rework = select.rework;
  return reworked;
}

Strings Connection::query_column(const std::string& sql, const Params& params) {
  Strings values;
  for (const Row row : query(sql, params)) values.push_back(Fields(row).text());
  return values;
}

bool Connection::query_flag(const std::string& sql, const Params& params) {
  const RowBatch rows = query(sql, params);
  return !rows.empty() && Fields(rows[0]).flag();
}

void Connection::insert(const BulkInsert& into, const RowBatch& rows) {
  if (rows.empty()) return;
  const auto loader = load(into);
  loader->add(rows);
  loader->finish();
}

std::string replace_markers(std::string_view sql,
                            const std::function<std::string(size_t)>& text_for) {
  std::string replaced;
  char closer = 0;  // of the quote or comment that is open
  size_t count = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const char c = sql[at];
    if (closer != 0) {
      if (c == closer) closer = 0;
    } else if (c == '?') {
      replaced += text_for(count++);
      continue;
    } else if (c == '\'' || c == '"') {
      closer = c;
    } else if (sql.substr(at).starts_with("--")) {
      closer = '\n';
    }
    replaced += c;
  }
  return replaced;
}

bool Connection::table_exists(const TableName& name) { return dialect_->table_exists(*this, name); }

bool Connection::name_is_taken(const TableName& name) {
  return dialect_->name_is_taken(*this, name);
}

Strings Connection::tables_beside_control() { return dialect_->tables_beside_control(*this); }

std::optional<TableShape> Connection::describe(const TableName& name) {
  return dialect_->describe(*this, name);
}

std::optional<TableShape> Connection::describe_source(const TableName& name) {
  return dialect_->describe_source(*this, name);
}

std::unique_ptr<Lock> Connection::try_lock(const std::string& name) {
  const int number = address_.store_number();
  return dialect_->try_lock(*this, number > 1 ? fmt::format("{} {}", name, number) : name);
}

}  // namespace synchpoint
