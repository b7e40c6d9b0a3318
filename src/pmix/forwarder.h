// The tasks were given the address of a socket before the library had started, and the library cannot take a socket
// over. So their connections are carried on to the one that it has opened.
#pragma once

#include <array>
#include <list>

#include "base/files.h"
#include "base/poller.h"

namespace sluice {

class Forwarder {
 public:
  Forwarder(int listener, std::uint16_t library_port) : listener_{listener}, port_{library_port} {}

  void watch(Poller& poller);
  // Later connections wait for the next server.
  void stop_accepting() { listener_ = -1; }
  [[nodiscard]] bool is_done() const;

 private:
  struct End {
    Descriptor socket;
    std::string unsent;  // To it.
  };
  using Connection = std::array<End, 2>;

  void accept();
  static void carry(End& from, End& to);

  int listener_;
  std::uint16_t port_;
  std::list<Connection> connections_;
};

}  // namespace sluice
