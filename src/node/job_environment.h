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
  std::string
      stand_in_folder;  // For what must not clash with other nodes', if this machine only stands in for the node.
};

// Those that the process works out for itself.
std::string own_variables(const Site& site, std::string_view work_dir);

// Later sources win: defaults, the login environment if it is asked for, the submitted one, and the job's own.
std::vector<std::string> job_environment(const pb::Launch& launch, const pb::Environment& submitted, const Site& site,
                                         const std::string& bound);

}  // namespace sluice
