// The generic resources that a job needs on each of its nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/hardware.h"

namespace sluice {

// Of one name, and of one type or any. No two needs of a job can be met from the same pool.
struct GresNeed {
  std::uint32_t name = 0;
  std::optional<std::uint32_t> type;
  bool is_gpu = false;
  std::int64_t per_node = 0;
  std::int64_t per_group = 0;  // Of GresDemand::tasks_per_group.

  [[nodiscard]] bool is_met_by(const GresPool& pool) const {
    return name == pool.name && (!type || *type == pool.type);
  }
};

// Whether a job's CPUs are those next to its devices.
enum class Nearness : std::uint8_t { kPreferred, kRequired, kIgnored };

struct GresDemand {
  std::vector<GresNeed> needs;
  std::uint64_t spread_gpus = 0;      // Counted over the job, with at least one on each node. They are its only GPUs.
  std::uint32_t tasks_per_group = 1;  // A node has whole groups: those of --ntasks-per-gpu.
  std::uint32_t cpus_per_gpu = 0;
  std::int64_t memory_per_gpu = 0;
  std::int64_t max_gpus_per_node = INT64_MAX;
  Nearness nearness = Nearness::kPreferred;

  // A count that no node could meet is cut down to one that none can either, so that no product overflows.
  [[nodiscard]] std::int64_t count_for(const GresNeed& need, Load load) const;
  [[nodiscard]] std::int64_t gpus_for(Load load) const;
  [[nodiscard]] std::int64_t cpus_for(std::int64_t gpus) const;
  [[nodiscard]] std::uint64_t gpus_in_all(Load load, std::uint32_t nodes) const;

  [[nodiscard]] bool fits(const Hardware& node, const GresCounts& free, Load load) const;
  // For a load that fits. A need for any type is met from one pool if it can be.
  [[nodiscard]] GresCounts take(const Hardware& node, const GresCounts& free, Load load) const;
};

}  // namespace sluice
