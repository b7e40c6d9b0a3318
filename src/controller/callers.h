// The connections of commands: who is at the other end, their one call, and the answer to it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "daemon/link.h"
#include "wire/command.pb.h"
#include "wire/socket.h"

namespace sluice {

enum class CallId : std::uint64_t {};

class Callers {
 public:
  struct Handlers {
    std::function<void(CallId, const Peer&, pb::Call)> on_call;
    std::function<void(CallId)> on_gone;  // It has left without its answer.
  };
  Callers(EventLoop& loop, Handlers handlers);

  void accept(Descriptor socket);

  // All do nothing if the caller has gone.
  void tell(CallId id, const pb::Reply& part);
  void answer(CallId id, const Result<pb::Reply>& reply);
  // Hands the link over to something that will answer on it.
  std::shared_ptr<Link> take(CallId id);

 private:
  struct Connection {
    std::shared_ptr<Link> link;
    Peer peer;
    bool has_called = false;
    bool was_silent = false;  // At the last sweep.
  };

  void take_call(CallId id, std::string_view frame);
  void drop_silent();

  EventLoop& loop_;
  Handlers handlers_;
  std::unordered_map<CallId, Connection> connections_;
  std::map<uid_t, std::size_t> count_by_user_;
  std::size_t most_of_one_user_;
  std::uint64_t last_id_ = 0;
  Timer sweep_;
};

}  // namespace sluice
