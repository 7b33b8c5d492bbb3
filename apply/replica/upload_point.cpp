#include "apply/replica/upload_point.hpp"

#include "common/db/dialect.hpp"

namespace synchpoint::apply {

std::optional<UploadPoint> UploadPointRow::select(std::string_view tail) const {
  const RowBatch rows =
      tables_.select("uploads", "replica_id, synchpoint, synch_token, first_upload", key_, tail);
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  return UploadPoint{fields.text(), fields.position(), fields.optional(&Fields::text),
                     fields.time()};
}

void UploadPointRow::fence(const UploadPoint& expected) const {
  const auto now = select(master_.dialect().row_lock_clause());
  if (!now || now->synchpoint != expected.synchpoint)
    throw TryLater("another program has uploaded its changes meanwhile");
}

void UploadPointRow::insert(const UploadPoint& point) const {
  ControlTables::Assignments values = key_;
  values.insert(values.end(), {{"replica_id", point.replica_id},
                               {"synchpoint", point.synchpoint},
                               {"synch_token", point.token},
                               {"first_upload", point.first_upload}});
  tables_.insert("uploads", values);
}

void UploadPointRow::advance(const UploadPoint& point) const {
  tables_.update("uploads", {{"synchpoint", point.synchpoint}, {"synch_token", point.token}}, key_);
}

void UploadPointRow::remove() const {
  for (const char* table : {"uploads", "unsettled"}) tables_.remove(table, key_);
}

}  // namespace synchpoint::apply
