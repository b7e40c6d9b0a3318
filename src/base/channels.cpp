#include "base/channels.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace sluice {

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Result<Channel> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("cannot make a socket");
  return Channel{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

Result<Channel> make_terminal() {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Channel terminal{Descriptor{::posix_openpt(kFlags)}};
  if (terminal.ours && ::unlockpt(terminal.ours.get()) == 0)
    terminal.theirs = Descriptor{::ioctl(terminal.ours.get(), TIOCGPTPEER, kFlags)};
  if (!terminal.theirs) return fail_errno("cannot make a terminal");
  return terminal;
}

}  // namespace sluice
