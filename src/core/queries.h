// Questions about jobs and nodes. They change nothing.
#pragma once

#include <vector>

#include "base/result.h"
#include "core/caller.h"
#include "core/state.h"
#include "model/listing.pb.h"

namespace sluice {

Result<std::vector<JobSnapshot>> snapshot_jobs(State& state, const Caller& caller, const pb::ListJobs& query);

pb::ClusterView view_cluster(const State& state, const Caller& caller);

}  // namespace sluice
