// What a node has, in the terms that placement needs.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <vector>

#include "model/config.h"
#include "schedule/timeline.h"

namespace sluice {

// The generic resources of one name and type on a node: an entry of NodeSpec.resources.
struct GresPool {
  std::uint32_t name = 0;  // These two are numbered by GresWords.
  std::uint32_t type = 0;
  std::int64_t count = 0;
  bool is_shared = false;
  bool has_devices = false;        // Jobs are told which ones are theirs.
  std::uint32_t first_index = 0;   // Among the node's devices of its name.
  std::uint32_t first_device = 0;  // Among all of the node's devices.
};

// A count for each of a node's pools, or empty for none of any.
using GresCounts = absl::InlinedVector<std::int64_t, 2>;

struct Hardware {
  Resources total;  // Less what is reserved for the system.
  std::uint32_t sockets = 1;
  std::uint32_t cpus_per_core = 1;
  std::uint32_t cpus_per_unit = 1;  // Jobs are given whole units: CPUs, cores or sockets.
  std::uint32_t weight = 1;
  std::int64_t gpus = 0;
  std::vector<GresPool> pools;

  [[nodiscard]] GresCounts all_gres() const;
};

// What a node has free.
struct Supply {
  Resources resources;
  GresCounts gres;
};

// What a job has of one node, or has room for.
struct Load {
  std::uint64_t tasks = 0;
  std::uint64_t gpus = 0;  // Of GresDemand::spread_gpus. Other GPUs follow from the tasks.

  friend Load operator+(Load left, Load right) { return {left.tasks + right.tasks, left.gpus + right.gpus}; }
  friend Load operator-(Load left, Load right) { return {left.tasks - right.tasks, left.gpus - right.gpus}; }
  [[nodiscard]] bool covers(Load other) const { return tasks >= other.tasks && gpus >= other.gpus; }
};

// Numbers the names and types of a cluster's generic resources.
class GresWords {
 public:
  static constexpr std::uint32_t kUnknown = UINT32_MAX;

  std::uint32_t add(const std::string& word);
  [[nodiscard]] std::uint32_t find(const std::string& word) const;

 private:
  std::vector<std::string> words_;
};

Hardware hardware_of(const pb::NodeSpec& node, Granularity granularity, GresWords& words);

}  // namespace sluice
