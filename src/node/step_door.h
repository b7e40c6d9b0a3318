// An agent's socket for srun, sattach and the supervisors of other nodes. It learns which step a connection is for and
// who makes it, and offers it to that step. One that comes before the controller's order waits for it.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "daemon/link.h"
#include "model/orders.pb.h"

namespace sluice {

class StepDoor {
 public:
  // Takes the socket and returns true, or returns false if the step has not come yet. The uid is the kernel's word.
  using Offer = std::function<Result<bool>(const pb::Attach&, Descriptor& socket)>;

  StepDoor(EventLoop& loop, Descriptor listener, Offer offer);

  // A step may have come.
  void offer_again();

 private:
  struct Visitor {
    std::uint32_t uid = 0;
    std::optional<Watch> silent;  // Until it has spoken.
    Descriptor socket;
    pb::Attach request;
    bool is_old = false;
  };
  using Place = std::list<Visitor>::iterator;

  void admit(Descriptor socket);
  void hear(Place visitor);
  void offer(Place visitor);
  void dismiss(Place visitor);
  void dismiss_old();

  EventLoop& loop_;
  Offer offer_;
  std::list<Visitor> visitors_;
  std::map<std::uint32_t, std::size_t> count_by_user_;
  Timer sweep_;
  Listener listener_;
};

}  // namespace sluice
