// Sums of what tasks have used, and how often that is sampled.
#pragma once

#include <optional>
#include <string_view>

#include "model/job.pb.h"

namespace sluice {

// Counts one task's measure in a spread. Call it before Usage.tasks counts the task.
void add_to_spread(pb::Spread& spread, std::uint64_t amount, std::uint32_t task, const std::string& node);

// Adds the usage of other tasks: those of another node, or of another step.
void add_usage(pb::Usage& total, const pb::Usage& part);

// Keeps only the longest, so that a record stays small.
void add_waits(pb::Usage& total, const pb::Usage& part);

// --acctg-freq and JobAcctGatherFrequency: seconds, or a list such as task=30,energy=0.
struct SampleIntervals {
  std::optional<std::uint32_t> task;
  bool asks_for_profiles = false;  // Of energy, the network or file systems.
};
std::optional<SampleIntervals> parse_sample_intervals(std::string_view text);

}  // namespace sluice
