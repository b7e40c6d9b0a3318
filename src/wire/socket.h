// Unix stream sockets, and who is at the other end.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "base/files.h"
#include "base/result.h"

namespace sluice {

// Paths may be longer than a socket address holds. On failure errno is set too.
// A listener that is far behind keeps the caller waiting, unless the socket is never to block.
enum class Waiting : bool { kAllowed, kRefused };
Result<Descriptor> connect_to(const std::string& path, Waiting waiting = Waiting::kAllowed);

// Replaces a socket that is already there, without a moment at which there is none.
Result<Descriptor> listen_at(const std::string& path, mode_t mode);

// As send and recv, with at most one descriptor, which travels with the first byte.
ssize_t send_with_descriptor(int socket, std::string_view bytes, int descriptor);
ssize_t receive_with_descriptor(int socket, std::span<char> buffer, Descriptor& descriptor);

// As the kernel recorded them when the connection was made.
struct Peer {
  pid_t pid = 0;
  uid_t uid = 0;
  gid_t gid = 0;
};
Result<Peer> peer_of(int socket);

}  // namespace sluice
