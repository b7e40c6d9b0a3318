// Reads slurm.conf, and the files that go with it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/finding.h"
#include "model/config.h"

namespace sluice {

struct LoadedConfig {
  Config config;
  std::vector<Finding> findings;
};

// `hardware` fills in a node whose line states no CPUs or no memory, and has the GPUs that were detected.
// An error starts with "FILE:LINE: ".
Result<LoadedConfig> load_config(const std::string& path, const pb::NodeSpec& hardware);

// The same for text that is not in a file. Includes are relative to the folder of `name`.
Result<LoadedConfig> parse_config(std::string_view text, const std::string& name, const pb::NodeSpec& hardware);

}  // namespace sluice
