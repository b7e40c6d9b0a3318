// What sbatch, srun and salloc all do on the way to a submission.
#pragma once

#include "commands/command_line.h"
#include "model/calls.pb.h"
#include "model/job_options.h"

namespace sluice {

// The value that a variable gives its option, if it is set. That of an option which needs no value turns it on if it is
// empty, "yes" or a number other than 0.
std::optional<std::string> value_of_variable(const OptionSpec& option, const char* variable);

// Reads host files, and applies the rules that join options. Slurm's warning is always shown, and ours if wanted.
Result<> settle_and_warn(Console& console, JobOptions& options, bool shows_hints = true);

// Where and how the job was submitted.
Result<> describe_origin(pb::Details& details, std::string_view program, Words words);

// The two ends of --test-only.
void print_estimate(Console& console, const pb::Submitted& job);
int report_failed_test(Console& console, const Error& error);

// What a command exits with for a failure of its own. A variable may say, so that a caller can tell it from the job's.
int failure_status(const char* variable = "SLURM_EXIT_ERROR");
// Prints the error, and returns that status.
int report_failure(Console& console, const Error& error, std::string_view lead_in = {});

}  // namespace sluice
