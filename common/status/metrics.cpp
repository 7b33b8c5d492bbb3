#include "common/status/metrics.hpp"

#include <fmt/core.h>

#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint {
namespace {

std::string spell_label(const KeyValues::value_type& label) {
  std::string value = replace_all(label.second, "\\", "\\\\");
  value = replace_all(replace_all(value, "\"", "\\\""), "\n", "\\n");
  return fmt::format("{}=\"{}\"", label.first, value);
}

}  // namespace

void Metrics::add(std::string_view name, std::string_view help, const Labels& labels,
                  std::optional<double> value) {
  if (!value) return;
  auto* gauge = find_by(gauges_, &KeyValues::value_type::first, name);
  if (gauge == nullptr) {
    gauge = &gauges_.emplace_back(
        name, fmt::format("# HELP synchpoint_{0} {1}\n# TYPE synchpoint_{0} gauge\n", name, help));
  }
  gauge->second +=
      fmt::format("synchpoint_{}{{{}}} {}\n", name, join(labels, ",", spell_label), *value);
}

std::string Metrics::to_text() const { return join(gauges_, "", &KeyValues::value_type::second); }

}  // namespace synchpoint
