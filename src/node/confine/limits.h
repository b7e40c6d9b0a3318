// What a run's share of memory and devices comes to.
#pragma once

#include "model/orders.pb.h"

namespace sluice {

// Sets the limits of the launch's confinement, if the site's rules give it any.
void limit_memory(pb::Launch& launch, const pb::Welcome& site);

// Lists the node's devices that the run was not given, and the GPUs beside them that the node does not give out.
void deny_others_devices(pb::Launch& launch, const pb::NodeSpec& node);

// A step's, or for a script the job's.
inline const pb::Share& own_share(const pb::Launch& launch) {
  return launch.has_share() ? launch.share() : launch.job_share();
}

}  // namespace sluice
