#pragma once

#include "tests/support/process.hpp"
#include "tests/support/session.hpp"

namespace harness {

// A private server of a database that the programs know nothing of. Like Db2 and Oracle, it has
// unquoted names in upper case.
class Virtuoso {
 public:
  Virtuoso();
  ~Virtuoso();

  std::string url() const { return "odbc:" + connection_string(); }
  // Runs one statement, and returns its rows.
  Rows run(const std::string& sql) const;

 private:
  Command control(const Words& words) const;
  std::string connection_string() const;

  Scratch folder_;
};

}  // namespace harness
