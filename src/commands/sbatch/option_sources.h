// Where a batch job's options come from: its script, then SBATCH_* variables, then the command line.
#pragma once

#include <expected>
#include <vector>

#include "commands/console.h"
#include "commands/sbatch/script.h"
#include "model/job_options.h"

namespace sluice {

// The options on the command line of each component. Only a heterogeneous job has more than one.
using CommandLine = std::vector<std::vector<ParsedWords::Use>>;

// Both report a refusal on the console, and give the status to exit with.

// The variables and the command line alone, which is enough to know whether a script is wanted.
std::expected<JobOptions, int> read_outer_options(Console& console, const CommandLine& command_line);

// All three sources, with the script's lines put beneath what read_outer_options found. For each component: first
// come the options that carry over from those before it, so the last has all that bear on the command itself.
std::expected<std::vector<JobOptions>, int> read_all_options(Console& console, const CommandLine& command_line,
                                                             const JobOptions& outer, const Script& script);

}  // namespace sluice
