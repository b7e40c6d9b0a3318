#include "controller/callers.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/time.h"
#include "model/messages.h"
#include "model/problem.h"

namespace sluice {
namespace {

constexpr Seconds kLongestSilence{30};

// No one user can take all of the controller's descriptors.
std::size_t half_of_all_descriptors() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 2;
}

}  // namespace

Callers::Callers(EventLoop& loop, Handlers handlers)
    : loop_{loop},
      handlers_{std::move(handlers)},
      most_of_one_user_{half_of_all_descriptors()},
      sweep_{loop, [this] { drop_silent(); }} {}

void Callers::accept(Descriptor socket) {
  const Result<Peer> peer = peer_of(socket.get());
  if (!peer) return;
  const CallId id{++last_id_};
  const auto link = std::make_shared<Link>(loop_, std::move(socket));
  connections_[id] = {link, *peer};
  const std::size_t count = ++count_by_user_[peer->uid];

  // Before a byte of theirs is read.
  if (const uid_t owner = ::geteuid(); owner != 0 && peer->uid != owner) {
    return answer(
        id, refuse(message::kAccessDenied, format("this cluster serves only the user who started it (uid {})", owner)));
  }
  if (count > most_of_one_user_)
    return answer(id, fail("you have {} commands waiting already, which is the limit", count - 1));

  if (!sweep_.is_set()) sweep_.set(kLongestSilence);
  link->start({.on_frame = [this, id](std::string_view frame) { take_call(id, frame); },
               .on_close =
                   [this, id] {
                     take(id);
                     handlers_.on_gone(id);
                   }});
}

void Callers::take_call(CallId id, std::string_view frame) {
  const auto found = connections_.find(id);
  if (found == connections_.end() || std::exchange(found->second.has_called, true)) return;
  const Peer peer = found->second.peer;
  pb::Call call;
  if (!parse_frame(frame, call)) return answer(id, fail("the request is malformed"));
  handlers_.on_call(id, peer, std::move(call));
}

std::shared_ptr<Link> Callers::take(CallId id) {
  const auto found = connections_.find(id);
  if (found == connections_.end()) return nullptr;
  std::shared_ptr<Link> link = std::move(found->second.link);
  if (--count_by_user_[found->second.peer.uid] == 0) count_by_user_.erase(found->second.peer.uid);
  connections_.erase(found);
  return link;
}

void Callers::tell(CallId id, const pb::Reply& part) {
  if (const auto found = connections_.find(id); found != connections_.end()) found->second.link->send(part);
}

void Callers::answer(CallId id, const Result<pb::Reply>& reply) {
  const std::shared_ptr<Link> link = take(id);
  if (!link) return;
  pb::Reply refusal;
  if (!reply) *refusal.mutable_problem() = to_problem(reply.error());
  link->queue(reply ? *reply : refusal);
  link->close_when_sent();
}

void Callers::drop_silent() {
  std::vector<CallId> silent;
  for (auto& [id, connection] : connections_) {
    if (!connection.has_called && std::exchange(connection.was_silent, true)) silent.push_back(id);
  }
  for (const CallId id : silent) answer(id, refuse(message::kTimedOut));
  if (!connections_.empty()) sweep_.set(kLongestSilence);
}

}  // namespace sluice
