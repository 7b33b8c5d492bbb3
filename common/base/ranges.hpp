#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

namespace synchpoint {

// The first item whose projection equals `value`, or null.
template <typename Range, typename Projection, typename Value>
auto* find_by(Range& items, Projection projection, const Value& value) {
  const auto found = std::find_if(items.begin(), items.end(), [&](const auto& item) {
    return std::invoke(projection, item) == value;
  });
  return found == items.end() ? nullptr : &*found;
}

template <typename Range, typename Value>
bool contains(const Range& items, const Value& value) {
  return std::find(items.begin(), items.end(), value) != items.end();
}

template <typename Range, typename Predicate>
bool any_of(const Range& items, Predicate predicate) {
  return std::any_of(items.begin(), items.end(),
                     [&](const auto& item) { return std::invoke(predicate, item); });
}

template <typename Range, typename Function>
auto map_to(const Range& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> mapped;
  mapped.reserve(items.size());
  for (const auto& item : items) mapped.push_back(std::invoke(function, item));
  return mapped;
}

}  // namespace synchpoint
