#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/database.hpp"

namespace harness {

// Stands between the programs and a test's database, on a loopback port.
class Proxy {
 public:
  explicit Proxy(const Database& database);
  ~Proxy();

  // `address` is one of the database's; the result leads through the proxy.
  std::string reroute(std::string address) const;

  // The present connections go dead without a word to their clients, as when a firewall forgets
  // them. The server sees them end, and new ones pass.
  void go_silent();

 private:
  struct Pair {
    int client;
    int server;
  };

  void serve();
  void relay();

  int server_port_;
  int listener_;
  int port_ = 0;
  std::vector<Pair> pairs_;
  std::vector<int> silenced_;
  std::atomic<bool> silence_wanted_ = false;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

}  // namespace harness
