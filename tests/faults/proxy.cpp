#include "tests/faults/proxy.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace harness {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr* generic(sockaddr_in& address) { return reinterpret_cast<sockaddr*>(&address); }

int open_socket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

// Passes on what has arrived. False once either end has closed.
bool forward(int from, int to) {
  std::array<char, 65536> buffer;
  const ssize_t size = recv(from, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size < 0) return errno == EAGAIN;
  return size > 0 && send(to, buffer.data(), size, MSG_NOSIGNAL) == size;
}

}  // namespace

Proxy::Proxy(const Database& database) : server_port_(database.port()), listener_(open_socket()) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (bind(listener_, generic(address), size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic(address), &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "proxy");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { serve(); });
}

Proxy::~Proxy() {
  ending_ = true;
  thread_.join();
  for (const Pair& pair : pairs_) close(pair.client), close(pair.server);
  for (const int client : silenced_) close(client);
  close(listener_);
}

std::string Proxy::reroute(std::string address) const {
  const std::string port = std::to_string(server_port_);
  return address.replace(address.find(port), port.size(), std::to_string(port_));
}

void Proxy::go_silent() {
  silence_wanted_ = true;
  require(eventually([&] { return !silence_wanted_; }));
}

void Proxy::serve() {
  while (!ending_) {
    relay();
    if (!silence_wanted_) continue;
    for (const Pair& pair : std::exchange(pairs_, {})) {
      close(pair.server);
      silenced_.push_back(pair.client);
    }
    silence_wanted_ = false;
  }
}

void Proxy::relay() {
  constexpr int kPollMilliseconds = 20;
  std::vector<pollfd> watched{{listener_, POLLIN}};
  for (const Pair& pair : pairs_) {
    watched.insert(watched.end(), {{pair.client, POLLIN}, {pair.server, POLLIN}});
  }
  poll(watched.data(), watched.size(), kPollMilliseconds);
  if (watched.front().revents != 0) {
    const Pair pair{accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), open_socket()};
    sockaddr_in server = loopback(server_port_);
    if (connect(pair.server, generic(server), sizeof server) != 0) shutdown(pair.client, SHUT_RDWR);
    pairs_.push_back(pair);
  }
  std::erase_if(pairs_, [](const Pair& pair) {
    if (forward(pair.client, pair.server) && forward(pair.server, pair.client)) return false;
    close(pair.client), close(pair.server);
    return true;
  });
}

}  // namespace harness
