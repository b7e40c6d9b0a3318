#include "wire/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace sluice {
namespace {

// Makes a socket and calls bind or connect on it.
Result<Descriptor> attach(const std::string& path, int (*operation)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string reachable = path;
  Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    TRY_ASSIGN(folder, open_file(parent_folder(path), O_PATH | O_DIRECTORY));
    reachable = format("/proc/self/fd/{}/{}", folder.get(), path.substr(path.rfind('/') + 1));
  }
  reachable.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket || operation(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno(path);
  }
  return socket;
}

}  // namespace

Result<Descriptor> connect_to(const std::string& path) { return attach(path, ::connect); }

Result<Descriptor> listen_at(const std::string& path, mode_t mode) {
  const std::string draft = path + ".new";
  ::unlink(draft.c_str());
  TRY_ASSIGN(Descriptor socket, attach(draft, ::bind));
  if (::chmod(draft.c_str(), mode) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    return fail_errno(path);
  }
  return socket;
}

Result<Peer> peer_of(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return fail_errno("SO_PEERCRED");
  return Peer{.pid = credentials.pid, .uid = credentials.uid, .gid = credentials.gid};
}

}  // namespace sluice
