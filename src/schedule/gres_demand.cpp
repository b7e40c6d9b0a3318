#include "schedule/gres_demand.h"

#include <algorithm>

#include "model/gres.h"

namespace sluice {
namespace {

constexpr std::int64_t kTooMany = (kMostGresCount * kMostGresKinds) + 1;
constexpr std::int64_t kTooManyGpus = kMostDevices + 1;
constexpr std::int64_t kTooManyCpus = 1 << 16;

}  // namespace

std::int64_t GresDemand::count_for(const GresNeed& need, Load load) const {
  const auto groups = static_cast<std::int64_t>(load.tasks / tasks_per_group);
  const std::int64_t for_tasks =
      need.per_group > 0 && groups > kTooMany / need.per_group ? kTooMany : groups * need.per_group;
  const std::int64_t count = std::max(need.per_node, for_tasks);
  return need.is_gpu ? std::min(std::max(count, static_cast<std::int64_t>(load.gpus)), kTooManyGpus) : count;
}

std::int64_t GresDemand::gpus_for(Load load) const {
  std::int64_t gpus = 0;
  for (const GresNeed& need : needs) gpus += need.is_gpu ? count_for(need, load) : 0;
  return gpus;
}

std::int64_t GresDemand::cpus_for(std::int64_t gpus) const { return std::min(gpus * cpus_per_gpu, kTooManyCpus); }

std::uint64_t GresDemand::gpus_in_all(Load load, std::uint32_t nodes) const {
  std::uint64_t gpus = load.gpus;
  for (const GresNeed& need : needs) {
    if (!need.is_gpu) continue;
    gpus += std::max(static_cast<std::uint64_t>(need.per_node) * nodes,
                     static_cast<std::uint64_t>(need.per_group) * (load.tasks / tasks_per_group));
  }
  return std::min<std::uint64_t>(gpus, UINT32_MAX);
}

bool GresDemand::fits(const Hardware& node, const GresCounts& free, Load load) const {
  return gpus_for(load) <= max_gpus_per_node && std::ranges::all_of(needs, [&](const GresNeed& need) {
           std::int64_t count = 0;
           for (std::size_t pool = 0; pool < free.size(); ++pool)
             count += need.is_met_by(node.pools[pool]) ? free[pool] : 0;
           return count >= count_for(need, load);
         });
}

GresCounts GresDemand::take(const Hardware& node, const GresCounts& free, Load load) const {
  GresCounts taken(free.size());
  for (const GresNeed& need : needs) {
    std::int64_t left = count_for(need, load);
    for (const bool only_if_whole : {true, false}) {
      for (std::size_t pool = 0; pool < free.size() && left > 0; ++pool) {
        if (!need.is_met_by(node.pools[pool]) || (only_if_whole && free[pool] < left)) continue;
        taken[pool] = std::clamp<std::int64_t>(free[pool], 0, left);
        left -= taken[pool];
      }
    }
  }
  return taken;
}

}  // namespace sluice
