// Sums of what tasks have used.
#pragma once

#include "model/job.pb.h"

namespace sluice {

// Counts one task's measure in a spread. Call it before Usage.tasks counts the task.
void add_to_spread(pb::Spread& spread, std::uint64_t amount, std::uint32_t task, const std::string& node);

// Adds the usage of other tasks: those of another node, or of another step.
void add_usage(pb::Usage& total, const pb::Usage& part);

}  // namespace sluice
