// Reads slurm.conf.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/config.h"

namespace sluice {

// Something in a file that loads, which its author should know.
struct Finding {
  enum class Kind : std::uint8_t {
    kNoEffect,     // Retired, or plumbing that Sluice does not need.
    kUnsupported,  // A feature that Sluice does not have.
    kNotEnforced,  // Restricts access or use, and Sluice does not enforce it. Always shown.
    kSuspect,      // Probably a mistake. Always shown.
  };
  Kind kind = Kind::kNoEffect;
  std::string file;
  int line = 0;
  std::string key;
  std::string message;
};

struct LoadedConfig {
  Config config;
  std::vector<Finding> findings;
};

// `hardware` fills in a node whose line states no CPUs or no memory. An error starts with "FILE:LINE: ".
Result<LoadedConfig> load_config(const std::string& path, const pb::NodeSpec& hardware);

// The same for text that is not in a file. Includes are relative to the folder of `name`.
Result<LoadedConfig> parse_config(std::string_view text, const std::string& name, const pb::NodeSpec& hardware);

}  // namespace sluice
