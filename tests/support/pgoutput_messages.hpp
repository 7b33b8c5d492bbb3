// Builds the messages of pgoutput's protocol 1.
#pragma once

#include <cstdint>
#include <string>

namespace pgoutput {

inline std::string number(uint64_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

inline std::string begin(uint64_t commit_record, uint32_t xid, int64_t microseconds = 0) {
  return "B" + number(commit_record, 8) + number(microseconds, 8) + number(xid, 4);
}

inline std::string commit(uint64_t end) {
  return "C" + number(0, 1) + number(end - 1, 8) + number(end, 8) + number(0, 8);
}

// public.item (id int, name text), identified by id.
inline std::string relation(uint32_t oid) {
  const auto column = [](int flags, const std::string& name, uint32_t type) {
    return number(flags, 1) + name + '\0' + number(type, 4) + number(-1, 4);
  };
  return "R" + number(oid, 4) + "public" + '\0' + "item" + '\0' + "d" + number(2, 2) +
         column(1, "id", 23) + column(0, "name", 25);
}

inline std::string text(const std::string& value) { return "t" + number(value.size(), 4) + value; }

// Each value is text(), "n" for NULL or "u" for one that was left out.
inline std::string image(char kind, const std::string& id, const std::string& name) {
  return kind + number(2, 2) + id + name;
}

inline std::string change(char operation, uint32_t oid, const std::string& images) {
  return operation + number(oid, 4) + images;
}

inline std::string truncation(uint32_t first, uint32_t second) {
  return "T" + number(2, 4) + number(0, 1) + number(first, 4) + number(second, 4);
}

}  // namespace pgoutput
