#pragma once

#include "apply/model/facts.hpp"
#include "apply/ports/source_engine.hpp"

namespace synchpoint::apply {

// Spells what a row of a CD table or a CCD says: its new values or its old ones, and its facts.
class ChangeImage {
 public:
  // `operation` is the expression that stands for that fact.
  ChangeImage(const SourceEngine& engine, const Registration& registration, std::string operation)
      : engine_(&engine), registration_(&registration), operation_(std::move(operation)) {}

  ChangeImage before() const;
  ChangeImage as(std::string operation) const;

  // The table that has the changes, and what follows FROM to call it so.
  const Registration& changes() const;
  std::string from() const;
  std::string header(std::string_view column) const;

  // `wanted` says which changes have this image. An expression need not be fit for the NULLs of the
  // others, nor for rows outside the filter.
  std::string value(const MappedColumn& mapped, const std::string& wanted) const;
  std::string meets(const std::string& predicate) const;
  // The same for a view's own filter and then the member's; empty if there is neither.
  std::optional<std::string> passes(const std::optional<std::string>& filter) const;
  // What follows FROM to give the change's row as the source has it now, called ibmsnap_live.
  std::string live_row(const LiveTable& live) const;
  // Whether the changes' own rows have the source's names, as a complete CCD's do, and are so used.
  bool is_read_in_place() const;
  // Otherwise: a table, under the source's name, of what is read of the changes that meet a
  // condition. `tables` is from(), joined as that needs.
  std::string rows(const Reads& reads, const std::string& tables,
                   const std::string& condition) const;

 private:
  using Stored = std::optional<std::string> RegisteredColumn::*;

  std::string stored(const std::vector<const RegisteredColumn*>& versions,
                     const ColumnType& type) const;
  std::string fact(const Fact& fact) const;
  std::string evaluate(const std::string& expression) const;
  std::string evaluate_in_place(const std::string& expression) const;
  std::string evaluate_by_lookup(const std::string& expression) const;
  Strings fact_columns(const Reads& reads) const;
  // The same as rows(), beneath any view and without lateral rows.
  std::string table_rows(const Reads& reads, const std::string& tables,
                         const std::string& condition, const std::string& alias) const;
  std::string generated(const RegisteredColumn& column, const std::string& expression) const;
  std::string table_row(const std::string& alias) const;
  std::string source_row(const std::string& alias) const;
  std::string facts_row(const Reads& reads) const;

  const SourceEngine* engine_;
  const Registration* registration_;
  std::string operation_;
  Stored stored_ = &RegisteredColumn::cd_column;
};

}  // namespace synchpoint::apply
