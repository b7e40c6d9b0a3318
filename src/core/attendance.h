// What srun and salloc ask of the core while they attend a job.
#pragma once

#include "core/caller.h"
#include "core/state.h"
#include "model/step_calls.pb.h"

namespace sluice {

// How things stand for the caller of an existing job. It starts their steps if that is due and possible, so it is to be
// asked again after each Stir of the job.
Result<pb::News> attend(State& state, const Caller& caller, const pb::Attend& call);
// The caller has gone: stops their steps, and ends a job that they held.
void leave(State& state, const Caller& caller, const pb::Attend& call);
// The job by whose Stirs a caller is to be heard again.
JobId attended_job(State& state, const pb::JobRef& ref);
// The jobs that live only while someone attends them.
std::vector<JobId> jobs_to_be_held(State& state);
void abandon(State& state, JobId id);

Result<> give_back(State& state, const Caller& caller, const pb::GiveBack& call);
Result<pb::Step> find_step(State& state, const Caller& caller, const pb::JobRef& ref);

}  // namespace sluice
