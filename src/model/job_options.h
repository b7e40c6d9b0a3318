// The options that describe a job. One row serves the command line, #SBATCH, SBATCH_* variables, `scontrol update`
// and --help. Nothing here reads a file, a clock or the environment.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/options.h"
#include "base/time.h"
#include "model/job.pb.h"
#include "model/step.pb.h"

namespace sluice {

// In the order in which they are applied: each overrides those before it.
enum class OptionSource : std::uint8_t { kScript, kForeignDirectives, kEnvironment, kCommandLine };

struct JobOptions {
  Time now;  // What relative times count from.
  OptionSource source = OptionSource::kCommandLine;

  pb::JobSpec spec;
  pb::Binding binding;
  std::vector<std::pair<std::string, std::string>> variables;  // For the job's steps. A later one wins.
  std::vector<std::string> warnings;                           // Ours, for a terminal.

  // For the submitting command.
  std::optional<std::string> wrap;
  std::optional<std::string> clusters;
  std::optional<std::string> export_list;
  std::optional<std::string> export_file;
  std::optional<std::uint32_t> propagated_limits;  // As in resource_limits.h.
  bool get_user_env = false;
  bool ignore_pbs = false;
  bool lists_gres = false;  // --gres=help.
  bool parsable = false;
  bool quiet = false;
  bool verbose = false;
  bool test_only = false;
  bool wait = false;

  // For settle_job_options.
  std::string reservation;
  std::optional<OptionSource> memory_source;
  bool memory_clash = false;
  std::optional<OptionSource> cpus_source;
  bool cpus_clash = false;
  bool has_gpus_per_node = false;
};

// From settle_job_options. In Slurm it is the controller that refuses.
inline constexpr std::string_view kBadReservation = "Requested reservation is invalid";

struct OptionValue {
  std::string_view name;
  std::string_view text;
};

// What Slurm's sbatch exits with for a misused option, except where a row says otherwise.
inline constexpr int kMisuseStatus = 255;

struct JobOption {
  OptionSpec spec;
  Result<> (*read)(JobOptions& options, OptionValue value) = nullptr;  // Null: Slurm has it, and we refuse it.
  std::string_view update_keys;                                        // Separated by spaces.
  int misuse_status = kMisuseStatus;

  // The error's message is Slurm's, and its hint the cause.
  Result<> apply(JobOptions& options, std::string_view text) const;
};

std::span<const JobOption> job_options();

// The option's place in the table. It must be there.
std::size_t job_option_place(std::string_view name);

// Applies the rules that join several options, once all of a new job's have been read. Gives Slurm's warning, if any.
Result<std::optional<std::string>> settle_job_options(JobOptions& options);

}  // namespace sluice
