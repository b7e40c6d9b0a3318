// What scancel and scontrol do to jobs.
#pragma once

#include "base/result.h"
#include "core/caller.h"
#include "core/state.h"
#include "model/calls.pb.h"

namespace sluice {

Result<pb::JobsChanged> change_jobs(State& state, const Caller& caller, const pb::ChangeJobs& call);

// Applies `scontrol update` to an unsaved copy of a job. A refusal changes nothing.
Result<> apply_update(State& state, const Caller& caller, pb::JobUpdate update, Job& job);

}  // namespace sluice
