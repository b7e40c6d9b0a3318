// One turn of a small program's event loop: say what to wait for, then wait. The daemons have Asio instead.
#pragma once

#include <poll.h>

#include <functional>
#include <vector>

#include "base/time.h"

namespace sluice {

class Poller {
 public:
  // The handler is also called if the descriptor hangs up or fails. What it uses must outlast the next `wait`.
  void watch(int descriptor, short events, std::function<void()> handler);
  void wake_at(Instant time) { deadline_ = std::min(deadline_, time); }

  // Calls the handlers of what is ready, in the order in which they were given, and then forgets everything.
  void wait();

 private:
  std::vector<pollfd> watched_;
  std::vector<std::function<void()>> handlers_;
  Instant deadline_ = kNever;
};

void set_non_blocking(int descriptor);

}  // namespace sluice
