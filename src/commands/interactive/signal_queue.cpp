#include "commands/interactive/signal_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

namespace sluice {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a handler has nothing else.
std::array<int, 2> queue{-1, -1};
std::atomic<int> queued{0};
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void enqueue(int signal) {
  const int earlier_error = errno;
  const auto byte = static_cast<char>(signal);
  if (::write(queue[1], &byte, 1) == 1) ++queued;
  errno = earlier_error;
}

}  // namespace

Result<> queue_signals(std::initializer_list<int> signals) {
  if (queue[0] < 0 && ::pipe2(queue.data(), O_CLOEXEC | O_NONBLOCK) != 0) return fail_errno("cannot make a pipe");
  for (const int signal : signals) {
    struct sigaction action{};
    action.sa_handler = enqueue;
    struct sigaction earlier{};
    ::sigaction(signal, &action, &earlier);
    if (signal == SIGHUP && earlier.sa_handler == SIG_IGN) ::sigaction(signal, &earlier, nullptr);
  }
  return {};
}

void watch_signals(Poller& poller) {
  poller.watch(queue[0], POLLIN, [] {});
}

std::optional<int> take_signal() {
  char byte = 0;
  if (queued == 0 || ::read(queue[0], &byte, 1) != 1) return std::nullopt;
  --queued;
  return byte;
}

}  // namespace sluice
