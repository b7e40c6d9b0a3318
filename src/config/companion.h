// The files that Slurm looks for beside slurm.conf, such as cgroup.conf.
#pragma once

#include <string>
#include <string_view>

#include "config/lines.h"

namespace sluice::conf {

// Hands the lines of the file to the sink, if there is such a file beside `main_file`.
Result<> read_companion(const std::string& main_file, std::string_view name, LineSink& sink);

}  // namespace sluice::conf
