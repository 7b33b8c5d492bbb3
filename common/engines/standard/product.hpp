#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/db/table_shape.hpp"

namespace synchpoint::standard {

// A row of SQLGetTypeInfo.
struct DriverType {
  std::string name;
  int code = 0;  // such as SQL_VARCHAR
  bool takes_size = false;
  std::optional<int64_t> max_scale;
};

// The part of a row of SQLColumns that is about the type.
struct ReportedType {
  int code = 0;
  std::string name;
  std::optional<int64_t> size;
  std::optional<int64_t> scale;
};

// What a driver says of its database.
struct Product {
  std::string name;
  std::string database;
  std::string user;
  bool upper_case = false;        // of unquoted names
  std::vector<DriverType> types;  // for each code, the nearest first

  // Null if it has none.
  const DriverType* type_with(int code) const;
  // The declaration for text that has no limit.
  std::string long_text() const;
  // One that holds the values of a source's type, as far as the driver's word goes.
  std::string declaration_for(const ColumnType& source, bool is_key) const;
  // Of kind Other unless ODBC says exactly what the column does with a value.
  ColumnType column_type(const ReportedType& reported) const;
};

}  // namespace synchpoint::standard
