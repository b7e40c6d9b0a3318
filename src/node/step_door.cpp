#include "node/step_door.h"

#include <endian.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "wire/relay_link.h"
#include "wire/socket.h"

namespace sluice {
namespace {

// One more is turned away, and tries again.
constexpr std::size_t kMostOfOneUser = 512;

// Reads the first frame and not a byte more, since the rest is for the supervisor. It is sent in one piece.
bool take_request(int socket, pb::Attach& request) {
  std::array<char, 128> buffer{};
  std::uint32_t size = 0;
  const ssize_t count = ::recv(socket, buffer.data(), buffer.size(), MSG_PEEK | MSG_DONTWAIT);
  if (count < static_cast<ssize_t>(sizeof size)) return false;
  std::memcpy(&size, buffer.data(), sizeof size);
  const auto whole = static_cast<ssize_t>(sizeof size + le32toh(size));
  return whole <= count && ::recv(socket, buffer.data(), static_cast<std::size_t>(whole), MSG_DONTWAIT) == whole &&
         parse_frame({buffer.data() + sizeof size, le32toh(size)}, request);
}

}  // namespace

StepDoor::StepDoor(EventLoop& loop, Descriptor listener, Offer offer)
    : loop_{loop},
      offer_{std::move(offer)},
      sweep_{loop, [this] { dismiss_old(); }},
      listener_{loop, std::move(listener), [this](Descriptor socket) { admit(std::move(socket)); }} {}

void StepDoor::admit(Descriptor socket) {
  const Result<Peer> peer = peer_of(socket.get());
  if (!peer || count_by_user_[peer->uid] >= kMostOfOneUser) return;
  ++count_by_user_[peer->uid];
  const auto visitor = visitors_.emplace(visitors_.end());
  visitor->uid = peer->uid;
  visitor->silent.emplace(loop_, std::move(socket));
  if (!sweep_.is_set()) sweep_.set(kStepStartPatience);
  hear(visitor);
}

void StepDoor::hear(Place visitor) {
  errno = 0;
  if (!take_request(visitor->silent->descriptor(), visitor->request)) {
    if (errno != EAGAIN) return dismiss(visitor);
    return visitor->silent->wait(Watch::For::kReading, [this, visitor] { hear(visitor); });
  }
  visitor->socket = visitor->silent->release();
  visitor->silent.reset();
  if (visitor->uid != ::geteuid() || !visitor->request.has_uid()) visitor->request.set_uid(visitor->uid);
  // A supervisor's connection counts against the user whose step it serves.
  --count_by_user_[std::exchange(visitor->uid, visitor->request.uid())];
  ++count_by_user_[visitor->uid] > kMostOfOneUser ? dismiss(visitor) : offer(visitor);
}

void StepDoor::offer(Place visitor) {
  const Result<bool> taken = offer_(visitor->request, visitor->socket);
  if (!taken) RelayLink{std::move(visitor->socket)}.refuse(taken.error().message);
  if (!taken || *taken) dismiss(visitor);
}

void StepDoor::offer_again() {
  for (auto next = visitors_.begin(); next != visitors_.end();) {
    if (const auto visitor = next++; visitor->socket) offer(visitor);
  }
}

void StepDoor::dismiss(Place visitor) {
  if (--count_by_user_[visitor->uid] == 0) count_by_user_.erase(visitor->uid);
  visitors_.erase(visitor);
}

void StepDoor::dismiss_old() {
  for (auto next = visitors_.begin(); next != visitors_.end();) {
    if (const auto visitor = next++; std::exchange(visitor->is_old, true)) dismiss(visitor);
  }
  if (!visitors_.empty()) sweep_.set(kStepStartPatience);
}

}  // namespace sluice
