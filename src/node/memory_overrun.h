// What is known of a run that had processes killed for want of memory.
#pragma once

#include <cstdint>
#include <string>

#include "model/step.pb.h"

namespace sluice {

struct MemoryOverrun {
  enum class Limit : std::uint8_t { kJob, kStep, kNode };
  Limit reached = Limit::kJob;
  std::uint64_t limit_bytes = 0;  // The job's, if it was the node that ran out.
  std::uint64_t peak_bytes = 0;
  std::uint64_t kills = 1;
};

// A line for the job's errors.
std::string describe(const MemoryOverrun& overrun, const pb::RunId& run);

}  // namespace sluice
