#pragma once

#include "common/capture/log_backlog.hpp"
#include "common/capture/mariadb/bookmark.hpp"

namespace synchpoint::capture {

LogBacklog binlog_backlog(Server& server, const Bookmark& after);

}  // namespace synchpoint::capture
