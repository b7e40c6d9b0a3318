// Messages both ways on a socket, without ever blocking the loop.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/event_loop.h"
#include "wire/frames.h"

namespace sluice {

// It lives for as long as its owner holds it, and a handler may let go of it.
class Link : public std::enable_shared_from_this<Link> {
 public:
  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    // The other end has gone or has broken the protocol. Every frame that came before has been handled.
    std::function<void()> on_close;
  };

  Link(EventLoop& loop, Descriptor socket);

  // May call the handlers before it returns.
  void start(Handlers handlers);

  // `queue` lets several messages share a system call. A failure to write shows as a close.
  void queue(const Message& message) { append_frame(output_, message); }
  void flush();
  void send(const Message& message);
  void send(const Message& message, Descriptor enclosed);

  // No handler is called after these.
  void close() { watch_.reset(); }
  void close_when_sent();
  // Gives the socket away, in blocking mode. Nothing may be waiting to be sent.
  Descriptor detach();

 private:
  void read();
  ssize_t write_some();

  std::optional<Watch> watch_;
  Handlers handlers_;
  FrameReader reader_;
  std::string output_;
  std::size_t sent_ = 0;
  std::vector<std::pair<std::size_t, Descriptor>> enclosures_;  // Each with the place of its frame in the output.
  bool awaits_room_ = false;
  std::shared_ptr<Link> lingering_;  // Itself, between close_when_sent and the last byte.
};

// Accepts connections for as long as it lives.
class Listener {
 public:
  Listener(EventLoop& loop, Descriptor socket, std::function<void(Descriptor)> on_connection);

 private:
  void wait();
  void accept();

  Watch watch_;
  Timer pause_;
  std::function<void(Descriptor)> on_connection_;
};

}  // namespace sluice
