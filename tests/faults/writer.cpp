#include "tests/faults/writer.hpp"

#include "tests/faults/ledger.hpp"

namespace harness {

Writer::Writer(const Database& source) {
  work_ = std::async(std::launch::async, [this, &source, ended = end_.get_future()] {
    const auto session = source.connect();
    while (ended.wait_for(3ms) == std::future_status::timeout) {
      session->run(posting(source.engine()));
      ++posted_;
    }
  });
}

// A broken promise ends the work as a kept one does.
Writer::~Writer() { end_ = {}; }

void Writer::await_postings(int count) {
  const long goal = posted_ + count;
  const auto failed = [&] { return work_.wait_for(0ms) == std::future_status::ready; };
  require(eventually([&] { return posted_ >= goal || failed(); }));
  if (failed()) work_.get();
}

void Writer::stop() {
  end_.set_value();
  work_.get();
}

}  // namespace harness
