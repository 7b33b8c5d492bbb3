#pragma once

#include <functional>
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint::apply {

// Gathers all that stands in the way of a subscription, so that one run tells it all.
class Misfits {
 public:
  bool empty() const { return problems_.empty(); }
  const Strings& problems() const { return problems_; }
  void add(const std::string& problem) {
    if (!contains(problems_, problem)) problems_.push_back(problem);
  }

  // Returns whether the check passed. An error that may pass by itself is thrown on.
  bool check(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      add(error.what());
    } catch (const Error& error) {
      if (error.code() == ExitCode::TryLater) throw;
      add(error.what());
    }
    return false;
  }

  void refuse_if_any() const {
    if (problems_.size() == 1) throw UsageError("{}", problems_.front());
    if (empty()) return;
    throw UsageError("nothing was subscribed, for {} reasons:\n  {}", problems_.size(),
                     join(problems_, "\n  "));
  }

 private:
  Strings problems_;
};

}  // namespace synchpoint::apply
