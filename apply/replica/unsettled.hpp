#pragma once

#include <unordered_map>

#include "apply/replica/image.hpp"
#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

// Why the replica's row under some key may differ from the master's, in a way that no download
// will repair.
struct Doubt {
  enum class Rejection : char {
    None = 'N',
    Update = 'U',  // changes that build on the replica's row are rejected too
    Insert = 'I',  // and so are rows that refer to it
    Undone = 'X',  // only those, and only if they are from before the tracer
  };

  Rejection rejection = Rejection::None;
  std::optional<Digest> replica;  // the row as the replica's last uploaded change left it
  std::optional<Digest> master;   // what the master made of that row, if there was no conflict
  // The replica's row before the tracer was sent. Once that is passed, it is no unseen write.
  std::optional<Digest> seen;
  std::optional<std::string> tracer;

  bool operator==(const Doubt&) const = default;
};
using Doubts = std::unordered_map<Digest, Doubt>;

// A set's rows of ibmsnap_unsettled, at its master.
class UnsettledRows {
 public:
  struct Entry {
    Digest key = 0;
    TableName table;  // the replica's
    std::string key_values;
    Doubt doubt;
  };

  UnsettledRows(Connection& master, Reader reader)
      : master_(master), tables_(master), reader_(std::move(reader)) {}

  bool any() const;
  Doubts find(const std::vector<Digest>& keys) const;
  // Some of those that follow a key, in order.
  std::vector<Entry> page_after(Digest key) const;
  Strings tracers() const;

  static Entry entry_for(const Image& key, Doubt doubt);
  void insert(const std::vector<Entry>& entries) const;
  void erase(const std::vector<Digest>& keys) const;
  void erase_table(const TableName& table) const;

 private:
  std::vector<Entry> select(const std::string& condition) const;

  Connection& master_;
  ControlTables tables_;
  Reader reader_;
};

// Conditions on key_hash of which each key meets one.
Strings among_keys(std::span<const Digest> keys);

}  // namespace synchpoint::apply
