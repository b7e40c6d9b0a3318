// Where a batch job's options come from: its script, then SBATCH_* variables, then the command line.
#pragma once

#include <expected>
#include <span>

#include "commands/console.h"
#include "commands/sbatch/script.h"
#include "model/job_options.h"

namespace sluice {

// Both report a refusal on the console, and give the status to exit with.

// The variables and the command line alone, which is enough to know whether a script is wanted.
std::expected<JobOptions, int> read_outer_options(Console& console, std::span<const ParsedWords::Use> command_line);

// All three sources, with the script's lines put beneath what read_outer_options found.
std::expected<JobOptions, int> read_all_options(Console& console, std::span<const ParsedWords::Use> command_line,
                                                const JobOptions& outer, const Script& script);

}  // namespace sluice
