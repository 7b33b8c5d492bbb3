// The kinds of table that a member can feed; docs/subscribing.md describes them. Each is a class
// in target_kind.cpp, with one instance for each of its variants. Other code asks a kind what it
// does, and never which one it is.
#pragma once

#include "apply/model/mapped_column.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// The defaults are those of a plain copy.
class TargetKind {
 public:
  // How ibmsnap_subs_membr tells the kinds apart.
  struct Code {
    int structure = 0;
    bool condensed = true;
    bool complete = true;
  };

  // Which ChangeWriter takes its changes, in the order in which they write.
  enum class Writer { Copy, Condensed, Appending, Replica };

  TargetKind(const char* name, Code code) : name_(name), code_(code) {}
  virtual ~TargetKind() = default;
  TargetKind(const TargetKind&) = delete;
  TargetKind& operator=(const TargetKind&) = delete;

  // How users ask for it.
  const std::string& name() const { return name_; }  // what --as takes
  const Code& code() const { return code_; }
  // Whether an option that only some kinds have, such as "resolver", is one of its own.
  virtual bool takes(std::string_view option) const { return option == "key"; }
  bool has_complete_flag() const { return takes("complete") && code_.complete; }
  bool has_condensed_flag() const { return takes("condensed") && code_.condensed; }
  std::string flags() const;  // "--as ccd --complete"

  // What its table holds.
  // It begins with the rows that the source has. Otherwise it begins empty, and is never refreshed.
  bool starts_full() const { return code_.complete; }
  // It only ever gets new rows, and so needs no key.
  bool appends() const { return !code_.condensed; }
  // Its rows are the source's, and nothing else is done with them.
  virtual bool is_plain() const { return false; }
  // A row that the source deletes goes from it too; or it stays, marked as deleted.
  virtual bool deletes_rows() const { return true; }
  virtual bool marks_deletes() const { return false; }
  // Each row says which change it stands for, so other sets can read the table as a source.
  virtual bool labels_changes() const { return false; }
  // A refresh adds its rows at one place in the order of the changes, after a truncation.
  virtual bool logs_refreshes() const { return false; }
  // A row stands for a group of the source's rows or changes.
  virtual bool groups_rows() const { return false; }
  // What others write to its table goes back to the source.
  virtual bool uploads() const { return false; }
  virtual Writer writer() const { return Writer::Copy; }

  // What it needs of its source and its target.
  virtual bool needs_changes() const { return true; }     // so it cannot be refresh-only
  virtual bool ignores_changes() const { return false; }  // so it is always refresh-only
  // It must be known whether a row met the filter before a change; a guess will not do.
  virtual bool needs_old_rows() const { return false; }
  virtual bool fits_standard_sql() const { return true; }
  // A warning for one that reads these expressions of this source.
  virtual std::optional<std::string> advice(const Registration& /*source*/,
                                            const std::string& /*expressions*/) const {
    return std::nullopt;
  }

  // Its columns.
  // Those that it has besides the source's; and all that a new member has.
  virtual Mapping own_columns() const { return {}; }
  virtual Mapping first_mapping(Mapping of_source) const;
  bool is_own_column(const MappedColumn& mapped) const;
  // Whether changes find their rows by this column; or by all columns, for lack of a usable key.
  bool is_key(const MappedColumn& mapped) const { return mapped.is_key && !appends(); }
  bool finds_whole_rows(const Mapping& mapping, const Registration& source) const;
  // Whether the column tells of the change and not of the row, so that a delete sets it too.
  virtual bool is_stamp(const MappedColumn& /*mapped*/, const Registration& /*source*/) const {
    return false;
  }
  // The operations for which the column gets a value, as their letters.
  virtual std::string_view operations_with(const MappedColumn& mapped, const Registration& source,
                                           bool identifies_row) const;

  // Its table.
  virtual ColumnType stored_type(const ColumnType& of_source) const { return of_source; }
  NewColumn new_column(const MappedColumn& mapped) const;
  virtual bool needs_order_index(bool /*is_registered*/) const { return false; }
  // Why the table cannot have a unique index on these columns, if it cannot. `key` is the member's.
  virtual std::optional<std::string> objection_to(const Strings& /*index*/,
                                                  const Strings& /*key*/) const {
    return std::nullopt;
  }
  // Of the rows that meet `condition`, the condition for those that the source still has.
  virtual std::optional<std::string> live_rows(const std::optional<std::string>& condition) const {
    return condition;
  }

 private:
  std::string name_;
  Code code_;
};

// The registry of kinds.
const TargetKind& plain_copy();
const TargetKind& change_history();  // --as ccd
Strings kind_names();
// `condensed` and `complete` count only for a kind that takes them. Null for an unknown name.
const TargetKind* kind_named(std::string_view name, bool condensed, bool complete);
// Throws Failure for an unknown code.
const TargetKind& kind_coded(const TargetKind::Code& code);

}  // namespace synchpoint::apply
