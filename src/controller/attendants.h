// The srun and salloc commands that are on the line. Each is told when its job starts, when its steps do, and when they
// have ended. Steps that wait are kept only here, and take their turns in order of arrival.
#pragma once

#include <map>
#include <set>
#include <tuple>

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
  // A job, the key of the steps that the caller has been given or else zero, and the caller.
  using Interest = std::tuple<JobId, std::uint64_t, CallId>;
  struct Attendant {
    Caller caller;
    pb::Attend call;
    Interest interest;
    pb::News::KindCase last_told = pb::News::KIND_NOT_SET;
  };

  void tell(CallId id, Result<pb::News> news);
  void listen_for(CallId id, Attendant& attendant, JobId job, std::uint64_t step_key);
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
