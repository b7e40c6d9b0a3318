// The verbs of `sluice`. Each takes the words after its name and returns its exit status.
#pragma once

#include <optional>
#include <string>

#include "commands/command_line.h"
#include "local/setup.h"

namespace sluice {

int run_up(Console& console, Words words);
int run_down(Console& console, Words words);
int run_status(Console& console, Words words);
int run_controller_here(Console& console, Words words);
int run_agent_here(Console& console, Words words);

// What `up` and `controller` are told about how to run a cluster.
struct StartOptions {
  std::optional<std::string> config_path;
  bool runs_site_programs = false;
  int verbosity = 0;
  int report_to = -1;
};

extern const Option<StartOptions> kConfOption;
extern const Option<StartOptions> kSiteProgramsOption;
extern const Option<StartOptions> kVerboseOption;

// Prepares the folder. What the options leave open is as it was last time, or else the default.
Result<Setup> choose_setup(const ClusterFolder& folder, const StartOptions& options);

}  // namespace sluice
