#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "model/job_options.h"

namespace sluice {

// What a script or a task starts with: the variables that --export and its kin choose, its arguments, and this
// process's umask and resource limits. Refused if that is larger than the limit.
Result<pb::Environment> capture_environment(const JobOptions& options, std::span<const std::string> arguments);

}  // namespace sluice
