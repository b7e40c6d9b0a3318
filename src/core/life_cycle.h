// The steps of a job's life. docs/architecture.md has the state machine.
#pragma once

#include <string_view>

#include "core/state.h"

namespace sluice {

// Brings a job up to date with its holds, dependencies and times, and puts it into the queue or takes it out.
void review(State& state, JobId id);

// The last moment at which the job can start and still end by its deadline.
[[nodiscard]] Time latest_start(const Job& job);

// All the components of its heterogeneous job that are in memory, or else itself.
std::vector<JobPtr> components_of(const State& state, const Job& job);

void start(State& state, Start start);

// Ends a job that is not on nodes, or whose run is over.
void finish(State& state, Job job, pb::JobState final_state, pb::Reason reason = pb::REASON_NONE);

// Tells a job on nodes to stop. It ends, or goes back to the queue, when its node reports.
struct Stop {
  pb::JobState as = pb::JOB_CANCELLED;
  bool requeue = false;
  bool yields_to_own_end = false;  // Nobody has asked for this job to end or to run again.
  Seconds kill_wait{};
};
void stop(State& state, Job job, const Stop& how);

// The job's script or command is over. The run ends now, or once its steps have been stopped.
void conclude(State& state, Job job, pb::Outcome outcome);

// The run's node has failed, or has lost it.
void give_up(State& state, Job job, std::string cause);

[[nodiscard]] bool can_requeue(const Job& job);

// Starts a new run's record for a job whose last run has ended and is stored.
void return_to_queue(State& state, Job job);

// Saves a change to a job on nodes, and tells its node.
void save_and_control(State& state, Job job);

}  // namespace sluice
