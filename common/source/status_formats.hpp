// A source's status in each format. docs/monitoring.md describes them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/source/status.hpp"
#include "common/status/metrics.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::capture {

Sheet source_sheet(const std::vector<SourceStatus>& sources);
Sheet reader_sheet(const SourceStatus& source);
// Which set holds up pruning, and what failed last.
Strings source_notes(const SourceStatus& source);
// Which sets have failed.
Strings reader_notes(const SourceStatus& source);

nlohmann::ordered_json to_json(const SourceStatus& source);

void add_health_metric(const std::string& source, bool is_healthy, Metrics& metrics);
void add_source_metrics(const SourceStatus& source, Metrics& metrics);
void add_reader_metrics(const SourceStatus& source, Metrics& metrics);

}  // namespace synchpoint::capture
