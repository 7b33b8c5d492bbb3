#include "common/engines/mariadb/bookmark.hpp"

#include "common/base/json.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/source/log_position.hpp"

namespace synchpoint::capture {
namespace {

// A server starts a domain that it has never seen from its beginning, and MySQL overlooks
// transactions that it lacks.
bool has_all_of(Server& server, const std::string& gtids) {
  if (!server.is_mariadb())
    return server.connection().query_flag(
        "SELECT @@global.gtid_mode = 'ON' AND GTID_SUBSET(?, @@global.gtid_executed)", {gtids});
  const auto domain_of = [](const std::string& gtid) { return gtid.substr(0, gtid.find('-')); };
  const Strings known = map_to(split(server.gtid_state().value_or(""), ','), domain_of);
  return !gtids.empty() && !any_of(split(gtids, ','), [&](const std::string& gtid) {
    return !contains(known, domain_of(gtid));
  });
}

std::unique_ptr<binlog::Stream> started(std::unique_ptr<binlog::Dump> dump) {
  auto stream = std::make_unique<binlog::Stream>(std::move(dump));
  stream->await_start();
  return stream;
}

// MySQL counts a GTID only after its commit. Those that are in the log have all ended before a
// later one does, or else once their sessions own them no more.
void await_commits_before(Server& server) {
  Connection& source = server.connection();
  if (!source.is_distributed()) {
    ControlTables(source).update("restart", {{"curr_commit_time", current_time()}}, {});
    return;
  }
  const auto owned = [&] {
    return server.is_mariadb() ? "" : source.query_value("SELECT @@global.gtid_owned").value_or("");
  };
  const std::string first = owned();
  for (const Deadline limit(std::chrono::seconds(10));
       !first.empty() && owned() == first && !limit.passed();)
    pause_for(Duration(5));
}

}  // namespace

std::string to_json(const Bookmark& bookmark) {
  nlohmann::ordered_json json{{"file", bookmark.place.file},
                              {"offset", bookmark.place.offset},
                              {"file_time", bookmark.file_time},
                              {"server_id", bookmark.server_id}};
  if (bookmark.gtids) json["gtids"] = *bookmark.gtids;
  if (!bookmark.prepared.empty()) json["prepared"] = bookmark.prepared;
  if (bookmark.replicated) json["replicated"] = *bookmark.replicated;
  if (bookmark.blind_until > bookmark.place.rank()) json["blind_until"] = bookmark.blind_until;
  if (bookmark.shows_temporary_tables) json["temporary_tables"] = true;
  return dump_json(json);
}

Bookmark parse_bookmark(const std::string& json) {
  try {
    const auto parsed = parse_json(json);
    Bookmark bookmark{
        parsed.at("server_id"), {parsed.at("file"), parsed.at("offset")}, parsed.at("file_time")};
    if (parsed.contains("gtids")) bookmark.gtids = parsed["gtids"].get<std::string>();
    if (parsed.contains("prepared")) parsed["prepared"].get_to(bookmark.prepared);
    if (parsed.contains("replicated"))
      bookmark.replicated = parsed["replicated"].get<std::string>();
    bookmark.blind_until = parsed.value("blind_until", uint64_t{0});
    bookmark.shows_temporary_tables = parsed.value("temporary_tables", false);
    return bookmark;
  } catch (const nlohmann::json::exception&) {
    throw LogLost("ibmsnap_restart holds no place in a binary log");
  }
}

Bookmark new_bookmark(Server& server) {
  Bookmark bookmark{server.id(), server.end_of_log()};
  await_commits_before(server);
  bookmark.gtids = server.gtid_state();
  bookmark.file_time =
      started(std::make_unique<binlog::Dump>(server.connection().address(), bookmark.place))
          ->file_time();
  return bookmark;
}

std::unique_ptr<binlog::Stream> open_stream(Server& server, const Bookmark& bookmark) {
  const Address& address = server.connection().address();
  if (bookmark.server_id == server.id()) {
    auto stream = started(std::make_unique<binlog::Dump>(address, bookmark.place));
    if (stream->file_time() == bookmark.file_time) return stream;
    throw LogLost(fmt::format("{} is not the file that was being read, so the binary log was reset",
                              bookmark.place.file));
  }
  if (!bookmark.gtids || !has_all_of(server, *bookmark.gtids)) {
    throw LogLost(
        fmt::format("this is server {}, and no GTID shows where the log of server {} goes on here",
                    server.id(), bookmark.server_id));
  }
  return started(std::make_unique<binlog::Dump>(
      address, binlog::GtidState(bookmark.gtids, server.is_mariadb()), server.is_mariadb()));
}

}  // namespace synchpoint::capture
