#pragma once

#include <string>
#include "common/base/byte_reader.hpp"

namespace synchpoint::capture::binlog {

// Each takes a value in the server's stored form from `bytes`, and appends it as the server would
// print it.
void append_decimal(ByteReader& bytes, uint32_t digits, uint32_t scale, std::string& out);
void append_date(ByteReader& bytes, std::string& out);
void append_time(ByteReader& bytes, uint32_t scale, std::string& out);
void append_datetime(ByteReader& bytes, uint32_t scale, std::string& out);
void append_timestamp(ByteReader& bytes, uint32_t scale, std::string& out);  // in UTC

// The same for the form that has 24 bits of microseconds below the other fields. All six digits are
// printed.
void append_packed_time(int64_t packed, std::string& out);
void append_packed_datetime(int64_t packed, std::string& out);

}  // namespace synchpoint::capture::binlog
