#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "model/config.h"
#include "wire/cluster_folder.h"

namespace sluice {

struct ControllerOptions {
  ClusterFolder folder;
  // Called at the start, and for `scontrol reconfigure`.
  std::function<Result<std::shared_ptr<const Config>>()> load_config;
  std::function<void()> on_config_in_force;  // The one that was loaded last has been accepted.
  int verbosity = 0;
  std::function<void()> on_ready;  // It is listening.
};

// Returns after SIGTERM or SIGINT, with everything stored. Running jobs go on.
Result<> run_controller(const ControllerOptions& options);

}  // namespace sluice
