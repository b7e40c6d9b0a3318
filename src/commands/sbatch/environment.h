#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "model/job_options.h"

namespace sluice {

// What the script starts with: the variables that --export and its kin choose, its arguments, and this process's
// umask and resource limits. Serialised, and refused if that is larger than the limit.
Result<std::string> capture_environment(const JobOptions& options, std::span<const std::string> arguments);

}  // namespace sluice
