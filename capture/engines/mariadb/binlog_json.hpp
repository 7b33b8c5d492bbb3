#pragma once

#include <string>

namespace synchpoint::capture::binlog {

// Appends a value in MySQL's binary JSON, to the letter as the server prints it.
void append_json(std::string_view binary, std::string& out);

}  // namespace synchpoint::capture::binlog
