// An agent's supervisors, and the runs that they have. A run is known from its launch until the controller says to
// forget it, through any number of restarts of the agent, which is what keeps it from being started twice.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "daemon/link.h"
#include "daemon/users.h"
#include "node/job_environment.h"
#include "node/slot.h"

namespace sluice {

class Supervisors {
 public:
  struct Handlers {
    std::function<void()> on_ready;  // Every supervisor from before has been heard, so `runs` is complete.
    std::function<void(const pb::RunStatus&)> on_status;  // An outcome, or the usage that was asked for.
    std::function<void()> on_step_started;
  };
  Supervisors(EventLoop& loop, std::string spool, std::string program, Site site, Handlers handlers);

  // Takes over the slots that an earlier agent left.
  void adopt();

  [[nodiscard]] std::vector<pb::RunStatus> runs() const;
  void obey(pb::Order order);
  // As StepDoor::Offer.
  Result<bool> attach(const pb::Attach& request, Descriptor& socket);

  // Removes the slots that hold nothing.
  void dismiss_idle();

 private:
  using RunKey = std::tuple<std::uint32_t, std::uint32_t, std::optional<std::uint32_t>>;
  static RunKey key_of(const pb::RunId& run) {
    return {run.job(), run.number(), run.has_step() ? std::optional{run.step()} : std::nullopt};
  }

  struct Supervisor {
    Slot slot;
    std::shared_ptr<Link> link;  // Null once it has gone.
    bool has_greeted = false;
    bool is_adopted = false;
  };
  struct Run {
    pb::RunStatus status;
    Supervisor* supervisor = nullptr;
    Time ordered_at;
    std::optional<pb::Launch> unstarted;  // While the node lacks the disk space or processes to start it.
  };

  void launch(pb::Launch order);
  void control(const pb::Control& wanted);
  void forget(const pb::RunId& id);
  void start_unstarted();
  Result<> start(Run& run);
  Result<Supervisor*> hire();
  void connect(Supervisor& supervisor, Descriptor socket);
  void take_status(Supervisor& supervisor, pb::RunStatus status);
  void lose(Supervisor& supervisor);
  void dismiss(Supervisor& supervisor);
  void end(Run& run, pb::Outcome outcome) const;
  void reap();

  EventLoop& loop_;
  std::string spool_;
  std::string program_;
  Site site_;
  Handlers handlers_;
  Users users_;

  std::map<Supervisor*, std::unique_ptr<Supervisor>> supervisors_;
  std::vector<Supervisor*> idle_;  // The most recently used last.
  std::size_t fewest_idle_ = 0;    // Since the last trimming: so many were not needed.
  std::set<pid_t> children_;
  std::uint64_t last_slot_ = 0;
  std::size_t unheard_ = 0;

  std::map<RunKey, Run> runs_;
  std::deque<RunKey> unstarted_;
  Timer retry_;
  Timer trim_;
};

}  // namespace sluice
