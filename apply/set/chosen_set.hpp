#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// A set, or with `tables` some of its members.
struct SetChoice {
  Address target;
  std::optional<Address> source;
  std::string set;
  Strings tables;  // by their source's name or their own
};

// A set under its lock, with the members that the user named: all of them if none.
struct ChosenSet {
  explicit ChosenSet(const SetChoice& choice);
  // For a set that may not exist yet. The caller locks it, and chooses.
  ChosenSet(const Address& address, IfMissing if_missing) : target(address, if_missing) {}

  Target target;
  std::unique_ptr<Lock> lock;
  SubscriptionSet set;
  std::vector<Member> chosen;
  std::vector<Member> others;

 private:
  void choose(const std::vector<Member>& all, const std::string& typed);
};

// The lock that makes an Apply the only one of its qualifier.
inline std::string qualifier_lock(const std::string& qualifier) { return "qualifier " + qualifier; }

// A target on which no Apply runs and no other command works, for as long as this lives.
struct QuietTarget {
  // Throws TryLater if one does, and UsageError if it has no control tables.
  explicit QuietTarget(const Address& address);

  Target target;
  std::vector<SubscriptionSet> sets;

 private:
  std::vector<std::unique_ptr<Lock>> locks_;
};

}  // namespace synchpoint::apply
