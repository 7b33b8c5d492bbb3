#pragma once

#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

// A feed is some CCDs of one database that move on together, as those of one set do. To the sets
// that read them it is a source, and its id is that source's.
constexpr std::string_view kFeedPrefix = "ccd-";
constexpr std::string_view kExternalFeedPrefix = "ccd-external-";  // no set feeds them

std::unique_ptr<SourceControl> feed_control(Connection& source, std::string feed);

}  // namespace synchpoint::apply
