#pragma once

#include <string>

#include "base/result.h"
#include "wire/cluster_folder.h"

namespace sluice {

// Serves one node until SIGTERM or SIGINT, or until the controller says that there is no such node. Its jobs go on.
Result<> run_agent(const ClusterFolder& folder, const std::string& node, int verbosity);

}  // namespace sluice
