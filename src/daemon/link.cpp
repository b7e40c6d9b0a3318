#include "daemon/link.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>

#include "daemon/log.h"
#include "wire/socket.h"

namespace sluice {
namespace {

Descriptor with_blocking(Descriptor socket, bool blocking) {
  int non_blocking = blocking ? 0 : 1;
  ::ioctl(socket.get(), FIONBIO, &non_blocking);
  return socket;
}

}  // namespace

Link::Link(EventLoop& loop, Descriptor socket) : watch_{std::in_place, loop, with_blocking(std::move(socket), false)} {}

void Link::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  read();
}

void Link::read() {
  const auto self = shared_from_this();
  const auto is_open = [&] { return watch_ && !lingering_; };
  if (!is_open()) return;
  bool is_broken = reader_.fill(watch_->descriptor()) == FrameReader::Status::kClosed;
  while (is_open() && !is_broken) {
    const auto frame = reader_.next();
    if (!frame) log_error("closing a connection: {}", frame.error().message);
    is_broken = !frame;
    if (!frame || !*frame) break;
    handlers_.on_frame(**frame);
  }
  if (!is_open()) return;
  if (!is_broken) return watch_->wait(Watch::For::kReading, [this] { read(); });
  close();
  handlers_.on_close();
}

void Link::send(const Message& message) {
  queue(message);
  flush();
}

void Link::send(const Message& message, Descriptor enclosed) {
  enclosures_.emplace_back(output_.size(), std::move(enclosed));
  send(message);
}

ssize_t Link::write_some() {
  const bool encloses = !enclosures_.empty() && enclosures_.front().first == sent_;
  const std::size_t next = encloses ? 1 : 0;
  const std::size_t end = next < enclosures_.size() ? enclosures_[next].first : output_.size();
  if (!encloses) return ::send(watch_->descriptor(), &output_[sent_], end - sent_, MSG_NOSIGNAL);
  const ssize_t count =
      send_with_descriptor(watch_->descriptor(), {&output_[sent_], end - sent_}, enclosures_.front().second.get());
  if (count > 0) enclosures_.erase(enclosures_.begin());
  return count;
}

void Link::flush() {
  if (awaits_room_) return;
  while (watch_ && sent_ < output_.size()) {
    const ssize_t count = write_some();
    if (count < 0 && errno == EAGAIN) {
      awaits_room_ = true;
      return watch_->wait(Watch::For::kWriting, [this] {
        const auto self = shared_from_this();
        awaits_room_ = false;
        flush();
      });
    }
    if (count < 0 && errno != EINTR) {
      // What has already arrived is still read, and then comes the end.
      ::shutdown(watch_->descriptor(), SHUT_RDWR);
      break;
    }
    sent_ += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  output_ = {};
  enclosures_.clear();
  sent_ = 0;
  if (const auto self = std::exchange(lingering_, nullptr)) close();
}

void Link::close_when_sent() {
  lingering_ = shared_from_this();
  flush();
}

Descriptor Link::detach() {
  Descriptor socket = watch_ ? with_blocking(watch_->release(), true) : Descriptor{};
  close();
  return socket;
}

Listener::Listener(EventLoop& loop, Descriptor socket, std::function<void(Descriptor)> on_connection)
    : watch_{loop, with_blocking(std::move(socket), false)},
      pause_{loop, [this] { accept(); }},
      on_connection_{std::move(on_connection)} {
  wait();
}

void Listener::wait() {
  watch_.wait(Watch::For::kReading, [this] { accept(); });
}

// One at a time, so that a stream of connections cannot keep other events waiting.
void Listener::accept() {
  Descriptor socket{::accept4(watch_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)};
  if (!socket && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
    log_error("{}", fail_errno("cannot accept a connection").error().message);
    return pause_.set(std::chrono::milliseconds{200});
  }
  wait();
  if (socket) on_connection_(std::move(socket));
}

}  // namespace sluice
