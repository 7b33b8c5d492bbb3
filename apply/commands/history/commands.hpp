// The questions that a history answers. None of them changes it, or holds up its set.
#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// From the one time on, and before the other.
struct Period {
  std::optional<Timestamp> from;
  std::optional<Timestamp> to;

  bool has(Timestamp time) const { return time >= from && (!to || time < *to); }
};

// `key` is as typed: COLUMN=VALUE.
void print_life(const SetChoice& choice, const Strings& key, const Period& period, bool as_json);
void print_transactions(const SetChoice& choice, const Period& period, bool as_json);

struct AsOfRequest {
  Timestamp time;
  std::optional<std::string> into;
  std::optional<std::string> folder;
  bool prints_sql = false;
};

void give_tables_as_of(const SetChoice& choice, const AsOfRequest& request);

// Of the transactions from the first position through the last.
void print_undo_script(const SetChoice& choice, Position first, Position last);

}  // namespace synchpoint::apply
