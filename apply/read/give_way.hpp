#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// A long read of the source's tables keeps DDL waiting, and the whole application then queues
// behind that. So a thread looks for such a statement, on a connection of its own, and ends the
// reading sessions as soon as there is one. The reader then fails, and Source::gave_way() tells it
// why.
class GiveWay {
 public:
  // Before the source's transaction. The source must outlive it.
  GiveWay(Source& source, std::vector<TableName> tables);

  // Another session that reads for the same purpose.
  void add(Source& helper);

 private:
  void watch(const std::stop_token& stop);

  Source& source_;
  Address address_;
  std::vector<TableName> tables_;
  std::mutex mutex_;
  std::condition_variable_any never_;
  Strings sessions_;
  std::jthread thread_;  // last, since destroying it waits for it
};

}  // namespace synchpoint::apply
