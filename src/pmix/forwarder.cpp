#include "pmix/forwarder.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace sluice {
namespace {

bool is_closed(const auto& connection) { return !connection[0].socket || !connection[1].socket; }

}  // namespace

void Forwarder::accept() {
  if (listener_ < 0) return;
  Connection connection{{{Descriptor{::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)}},
                         {Descriptor{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)}}}};
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (is_closed(connection) ||
      ::connect(connection[1].socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return;
  const int on = 1;
  for (const End& end : connection) ::setsockopt(end.socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  connections_.push_back(std::move(connection));
}

// Reads only when all that was read before has been sent.
void Forwarder::carry(End& from, End& to) {
  if (!from.socket || !to.socket) return;
  if (to.unsent.empty()) {
    std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled by recv.
    const ssize_t count = ::recv(from.socket.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) from.socket.close();
    if (count <= 0) return;
    to.unsent.assign(buffer.data(), static_cast<std::size_t>(count));
  }
  const ssize_t sent = ::send(to.socket.get(), to.unsent.data(), to.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) to.socket.close();
  if (sent > 0) to.unsent.erase(0, static_cast<std::size_t>(sent));
}

void Forwarder::watch(Poller& poller) {
  std::erase_if(connections_, [](const Connection& each) { return is_closed(each); });
  if (listener_ >= 0) poller.watch(listener_, POLLIN, [this] { accept(); });
  for (auto& [client, library] : connections_) {
    for (const auto& [from, to] : {std::pair{&client, &library}, {&library, &client}}) {
      const bool is_sending = !to->unsent.empty();
      poller.watch((is_sending ? to : from)->socket.get(), is_sending ? POLLOUT : POLLIN,
                   [source = from, target = to] { carry(*source, *target); });
    }
  }
}

bool Forwarder::is_done() const {
  return listener_ < 0 && std::ranges::all_of(connections_, [](const Connection& each) { return is_closed(each); });
}

}  // namespace sluice
