#pragma once

#include <functional>

#include "apply/ports/addition.hpp"

namespace synchpoint::apply {

// Why the two schemas are looked at.
enum class Occasion {
  Following,  // a set with --whole-schema runs
  Finishing,  // sequences are moved too
  Scripting,  // the same, but the statements are only told
  Looking,    // nothing is done, and what would be is listed
};

// The reason of a step that is only looked at.
inline constexpr const char* kNotYetMade = "it is yet to be made like the source's";

// What was done to a target's schema, and how that still differs from its source's.
class SchemaReport {
 public:
  enum class Weight {
    Due,      // it would have been made, but nothing was to be done
    Listed,   // the user must see to it, if it is wanted
    Missing,  // likewise, but without it the application would store other values
    Refused,  // it should have been made, and was not
  };

  struct Entry {
    Weight weight;
    std::string text;
    std::string name;  // by which the user can waive it
  };

  using Listener = std::function<void(const std::string&)>;

  // `tell` hears of each step once it is done, and `script` gets those that are not to be run.
  SchemaReport(Occasion occasion, Listener tell, Listener script = {})
      : occasion_(occasion), tell_(std::move(tell)), script_(std::move(script)) {}

  Occasion occasion() const { return occasion_; }
  bool changes_nothing() const {
    return occasion_ == Occasion::Scripting || occasion_ == Occasion::Looking;
  }
  bool moves_numbers() const {
    return occasion_ == Occasion::Finishing || occasion_ == Occasion::Scripting;
  }

  void added(const TableName& table, const Addition& addition);
  // "made index public.by_mail"
  void done(const std::string& line);
  void script(const std::string& statements) const { script_(statements); }

  void due(const std::string& what) { note(Weight::Due, what, kNotYetMade); }
  void left_out(const TableName& table, const std::string& what, const std::string& reason);
  void note(Weight weight, const std::string& what, const std::string& reason,
            std::string name = "");

  int64_t steps() const { return steps_; }

  const std::vector<Entry>& entries() const { return entries_; }
  int64_t count(Weight weight) const;
  // Makes the entries that have one of these names merely Listed.
  void waive(const Strings& names);

 private:
  Occasion occasion_;
  Listener tell_;
  Listener script_;
  int64_t steps_ = 0;

  std::vector<Entry> entries_;
};

}  // namespace synchpoint::apply
