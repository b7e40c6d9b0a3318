// What a supervisor's child does between fork and exec. It becomes the job's user before it touches anything of theirs.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "node/job_environment.h"
#include "node/processes.h"

namespace sluice {

// Returns only if the script could not be started.
Error exec_script(const pb::Launch& launch, const std::string& script_path, const Site& site,
                  const Processes& processes);

// Adds a line to the job's errors, if the file is there.
void append_to_errors(const pb::Launch& launch, std::string_view line);

}  // namespace sluice
