// The variables that a script starts with. Call this only as the job's user: it may run their login shell.
#pragma once

#include <string>
#include <vector>

#include "model/orders.pb.h"

namespace sluice {

// Where a job finds the cluster and its commands.
struct Site {
  std::string node;
  std::string cluster_folder;
  std::string commands_folder;
};

// Later sources win: defaults, the login environment if it is asked for, the submitted one, and the job's own.
std::vector<std::string> job_environment(const pb::Launch& launch, const pb::Environment& submitted, const Site& site,
                                         const std::string& bound);

}  // namespace sluice
