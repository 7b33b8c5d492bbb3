#pragma once

#include <optional>

#include "common/db/address.hpp"

namespace synchpoint {

// Gauges in Prometheus's text format, which wants the samples of each together.
class Metrics {
 public:
  using Labels = KeyValues;

  // `name` follows "synchpoint_". A value that is not known gives no sample.
  void add(std::string_view name, std::string_view help, const Labels& labels,
           std::optional<double> value);
  std::string to_text() const;

 private:
  KeyValues gauges_;  // each one's name, and its lines
};

}  // namespace synchpoint
