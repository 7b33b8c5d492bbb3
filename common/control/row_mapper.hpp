// Ties a record's fields to the columns of its control row, by name. A record lists them once:
//
//   void event_columns(RowMapper& column, Event& event) {
//     column("event_time", event.time);
//     column("end_synchpoint", event.end_synchpoint);
//   }
//
// From that one function follow the SELECT list, the reading of a row, and the values to write.
#pragma once

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint {

class RowMapper {
 public:
  RowMapper() = default;  // for writing
  explicit RowMapper(Row row) : fields_(row) {}

  bool is_reading() const { return fields_.has_value(); }

  // A column that is only read may be any expression.
  template <typename Field>
  void operator()(std::string_view column, Field& field) {
    if (is_reading()) return read(field);
    values_.push_back({{std::string(column), field}, &field});
  }

  // For a field that is stored in another form, such as JSON.
  template <typename Field, typename Encode, typename Decode>
  void operator()(std::string_view column, Field& field, Encode encode, Decode decode) {
    if (!is_reading()) return values_.push_back({{std::string(column), encode(field)}, &field});
    decltype(encode(field)) stored{};
    read(stored);
    field = decode(stored);
  }

  // Of all columns, or of those that are tied to these fields or to parts of them.
  template <typename... Field>
  ControlTables::Assignments values(const Field&... fields) const {
    ControlTables::Assignments chosen;
    for (const auto& [value, field] : values_) {
      if (sizeof...(fields) == 0 || (is_within(field, fields) || ...)) chosen.push_back(value);
    }
    return chosen;
  }

 private:
  template <typename Field>
  static bool is_within(const void* part, const Field& field) {
    const std::less<const void*> before;
    return !before(part, &field) && before(part, &field + 1);
  }

  void read(std::string& text) { text = fields_->text(); }
  void read(bool& flag) { flag = fields_->flag(); }
  void read(char& code) { code = fields_->code<char>(); }
  void read(int& number) { number = fields_->small_integer(); }
  void read(int64_t& number) { number = fields_->integer(); }
  void read(Position& position) { position = fields_->position(); }
  void read(Timestamp& time) { time = fields_->time(); }

  template <typename Code>
  requires std::is_enum_v<Code>
  void read(Code& code) {
    std::underlying_type_t<Code> stored{};
    read(stored);
    code = static_cast<Code>(stored);
  }

  template <typename Value>
  void read(std::optional<Value>& value) {
    if (fields_->skip_null()) return value.reset();
    read(value.emplace());
  }

  std::optional<Fields> fields_;
  std::vector<std::pair<ControlTables::Assignment, const void*>> values_;  // with their fields
};

template <typename Record>
using RowColumns = void (*)(RowMapper&, Record&);

// The values to write: of all the columns, or of those that hold these members of the record.
template <typename Record, typename... Field>
ControlTables::Assignments values_of(RowColumns<Record> columns, const Record& record,
                                     Field Record::*... only) {
  Record copy = record;  // which the function may write to
  RowMapper mapper;
  columns(mapper, copy);
  return mapper.values(copy.*only...);
}

template <typename Record>
Strings column_names(RowColumns<Record> columns) {
  return map_to(values_of(columns, Record()), &ControlTables::Assignment::column);
}

// The rows that equal `key`, as ControlTables::select() finds them.
template <typename Record>
std::vector<Record> read_records(const ControlTables& tables, std::string_view table,
                                 RowColumns<Record> columns, const ControlTables::Assignments& key,
                                 std::string_view tail = "") {
  std::vector<Record> records;
  for (const Row row : tables.select(table, join(column_names(columns), ", "), key, tail)) {
    RowMapper mapper(row);
    columns(mapper, records.emplace_back());
  }
  return records;
}

}  // namespace synchpoint
