#pragma once

#include "apply/model/subscription.hpp"
#include "common/base/stop.hpp"
#include "common/base/table_finder.hpp"
#include "common/db/address.hpp"

namespace synchpoint::apply {

// A member as a snapshot's manifest defines it.
struct Preset {
  Member member;
  Mapping mapping;
};

// Which tables and columns the user wants. Names and expressions are as typed.
struct TableRequest {
  TableSelection selection;
  bool refresh_only = false;
  std::optional<std::string> listed_columns;  // A,B
  Strings excluded_columns;                   // TABLE.COLUMN
  Strings columns;                            // NAME=EXPRESSION
  std::optional<std::string> filter;
  std::vector<Preset> presets;  // in place of the selection
  Strings column_types;         // TABLE.COLUMN=TYPE
  Strings masks;                // TABLE.COLUMN=RULE
};

// What kind of target the user wants. Whatever is not given stays as a member has it.
struct KindRequest {
  std::optional<std::string> as;
  bool complete = false;
  bool condensed = false;
  bool uow_columns = false;
  bool before_images = false;
  std::optional<std::string> key;
  std::optional<std::string> group_by;
  std::optional<std::string> change_filter;
  std::optional<std::string> target_filter;
  std::optional<std::string> resolver;
  bool keys_apart = false;
  // Set by choose_kind() from `as`, `complete` and `condensed`; null without --as.
  const TargetKind* chosen = nullptr;
};

// What `subscribe` was asked for.
struct SubscribeRequest {
  Address source;
  Address target;
  std::string set;
  std::optional<std::string> qualifier;
  TableRequest tables;
  bool replace = false;
  bool already_loaded = false;
  bool await_load = false;
  std::optional<std::string> as_of;  // the snapshot in which the user's dump was made
  Duration wait{};                   // for Capture's answer, with await_load
  std::optional<int64_t> refresh_order;
  std::optional<int64_t> sleep_minutes;  // either one replaces the set's timing
  std::optional<std::string> event_name;
  std::optional<std::string> into;
  std::optional<std::string> target_schema;
  std::string target_prefix;
  bool lowercase_names = false;
  bool keep_dropped_columns = false;
  bool exact_text = false;
  TableLayout layout;
  KindRequest kind;
  bool allow_expiry = false;
  bool coerce_values = false;
  bool fire_triggers = false;
  bool whole_schema = false;
  bool is_way_back = false;  // of a cut-over, which activates the set once its own has ended
  // It says all that there is to its member, so what it does not give goes back to the default.
  bool is_whole = false;
  // A rule takes its table in, which may have been written already. A kind of target that starts
  // empty then begins at a gap.
  bool is_late = false;
};

}  // namespace synchpoint::apply
