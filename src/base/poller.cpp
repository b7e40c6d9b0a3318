#include "base/poller.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <utility>

namespace sluice {

void Poller::watch(int descriptor, short events, std::function<void()> handler) {
  watched_.push_back({.fd = descriptor, .events = events});
  handlers_.push_back(std::move(handler));
}

void Poller::wait() {
  using namespace std::chrono_literals;
  // The clock is looked at now and then in case it has been set.
  const Instant deadline = std::exchange(deadline_, kNever);
  const auto delay = deadline >= kNever ? -1ms : std::clamp<Instant::duration>(deadline - wall_clock(), 0s, 10s);
  const auto milliseconds = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(delay).count());
  if (::poll(watched_.data(), watched_.size(), milliseconds) > 0) {
    for (std::size_t index = 0; index < watched_.size(); ++index) {
      if (watched_[index].revents != 0) handlers_[index]();
    }
  }
  watched_.clear();
  handlers_.clear();
}

void set_non_blocking(int descriptor) {
  int on = 1;
  ::ioctl(descriptor, FIONBIO, &on);
}

}  // namespace sluice
