// Pairs of descriptors between a process and its children. All close on exec.
#pragma once

#include "base/files.h"

namespace sluice {

struct Pipe {
  Descriptor read_end, write_end;
};
Result<Pipe> make_pipe();

// Two connected stream sockets, or the two sides of a pseudo-terminal.
struct Channel {
  Descriptor ours, theirs;
};
Result<Channel> make_socket_pair();
Result<Channel> make_terminal();

}  // namespace sluice
