#include "wire/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace sluice {
namespace {

// Makes a socket and calls bind or connect on it.
Result<Descriptor> attach(const std::string& path, int (*operation)(int, const sockaddr*, socklen_t), int flags = 0) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string reachable = path;
  Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    TRY_ASSIGN(folder, open_file(parent_folder(path), O_PATH | O_DIRECTORY));
    reachable = format("/proc/self/fd/{}/{}", folder.get(), path.substr(path.rfind('/') + 1));
  }
  reachable.copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0)};
  if (!socket || operation(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno(path);
  }
  return socket;
}

}  // namespace

Result<Descriptor> connect_to(const std::string& path, Waiting waiting) {
  return attach(path, ::connect, waiting == Waiting::kRefused ? SOCK_NONBLOCK : 0);
}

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

ssize_t send_with_descriptor(int socket, std::string_view bytes, int descriptor) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* const header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return ::sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t receive_with_descriptor(int socket, std::span<char> buffer, Descriptor& descriptor) {
  iovec data{buffer.data(), buffer.size()};
  int number = -1;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof number)> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t count = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
      header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    descriptor = Descriptor{number};
  }
  return count;
}

Result<Peer> peer_of(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return fail_errno("SO_PEERCRED");
  return Peer{.pid = credentials.pid, .uid = credentials.uid, .gid = credentials.gid};
}

}  // namespace sluice
