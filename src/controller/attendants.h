// The srun and salloc commands that are on the line. Each is told when its job starts, when its steps do, and when they
// have ended. Steps that wait are kept only here, and take their turns in order of arrival.
#pragma once

#include <map>
#include <set>
#include <string>

#include "controller/callers.h"
#include "controller/durable_cluster.h"

namespace sluice {

class Attendants {
 public:
  Attendants(EventLoop& loop, DurableCluster& cluster, Callers& callers);

  // The call names an existing job.
  void add(CallId id, Caller caller, pb::Attend call);
  // The caller has gone. Does nothing for one that did not attend.
  void leave(CallId id);

  // For a settled cluster that is about to be stored, so that a step starts in the commit that makes room for it.
  void review(Cluster& cluster);
  // The core is a new one.
  void begin_afresh();

 private:
  // Who is to be heard again after which Stir. Callers whose steps wait stand in a line for each shape: if the first of
  // a line cannot start, neither can the rest.
  struct Interest {
    JobId job{};
    std::uint64_t step_key = 0;  // Once the caller has been given its steps.
    std::string shape;           // While they wait.
    CallId caller{};
    friend auto operator<=>(const Interest&, const Interest&) = default;
  };
  struct Attendant {
    Caller caller;
    pb::Attend call;
    Interest interest;
    pb::News::KindCase last_told = pb::News::KIND_NOT_SET;
  };

  void tell(CallId id, Result<pb::News> news);
  void wake(const Stir& stir);
  void listen_for(Attendant& attendant, Interest interest);
  void drop(const Interest& interest);
  void dismiss(CallId id, const Result<pb::Reply>& last_word);
  void end_unheld_jobs();

  DurableCluster& cluster_;
  Callers& callers_;
  std::map<CallId, Attendant> attendants_;
  std::set<Interest> interests_;
  std::set<CallId> due_;
  Timer grace_;
};

}  // namespace sluice
