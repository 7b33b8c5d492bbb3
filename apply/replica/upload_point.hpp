#pragma once

#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

// A set's row of ibmsnap_uploads: how far its replica's changes have reached the master.
struct UploadPoint {
  std::string replica_id;
  Position synchpoint;
  std::optional<std::string> token;  // of the replica's Capture commit that holds it
  Timestamp first_upload;            // earlier conflicts have positions of another count
};

class UploadPointRow {
 public:
  UploadPointRow(Connection& master, const Reader& reader)
      : master_(master),
        tables_(master),
        key_{{"target_server", reader.target_id}, {"set_name", reader.set_name}} {}

  std::optional<UploadPoint> read() const { return select(""); }
  // Locks it for this transaction. Throws TryLater unless it is still as `expected`.
  void fence(const UploadPoint& expected) const;
  void insert(const UploadPoint& point) const;
  void advance(const UploadPoint& point) const;
  // With the set's unsettled rows.
  void remove() const;

 private:
  std::optional<UploadPoint> select(std::string_view tail) const;

  Connection& master_;
  ControlTables tables_;
  ControlTables::Assignments key_;
};

}  // namespace synchpoint::apply
