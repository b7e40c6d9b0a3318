// The variables that tell a task which GPUs are its own.
#pragma once

#include <cstdint>
#include <string>

#include "model/orders.pb.h"

namespace sluice {

struct GpuVariables {
  std::string variables;  // In the form of model/variables.h.
  std::string report;     // For the task's errors, with --gpu-bind=verbose.
};

// `local_task` counts among the run's tasks on this node.
GpuVariables gpu_variables(const pb::Launch& launch, std::uint32_t local_task);

}  // namespace sluice
