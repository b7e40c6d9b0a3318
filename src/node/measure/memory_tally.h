// Limits memory without a cgroup. A job's runs on a node have different supervisors, so each keeps what its own
// processes hold in a file named after its run, and reads those of the others.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/files.h"
#include "model/confinement.pb.h"
#include "node/memory_overrun.h"

namespace sluice {

class MemoryTally {
 public:
  explicit MemoryTally(const pb::Confinement& confinement);

  // Takes a sample. Gives an overrun if this run must die: of a job's runs, that is the one that holds most.
  std::optional<MemoryOverrun> record(std::uint64_t bytes);
  void remove();

  // The most that this run may hold, beside what the others held at the last sample.
  [[nodiscard]] std::uint64_t allowance() const { return allowance_; }
  // How soon a fast program could use up the rest.
  [[nodiscard]] std::chrono::microseconds safe_time() const;

 private:
  const pb::Confinement& confinement_;
  Descriptor file_;
  std::uint64_t held_ = 0;
  std::uint64_t allowance_;
};

}  // namespace sluice
