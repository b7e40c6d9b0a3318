#include "schedule/demand.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace sluice {
namespace {

// How a job sees a node's CPUs: in groups of `size`, of which it can use `usable`, and which come in whole `unit`s.
struct CpuGroups {
  std::int64_t size = 1;
  std::int64_t usable = 1;
  std::int64_t unit = 1;
};

CpuGroups groups_of(const Demand& demand, const Hardware& node) {
  if (!demand.counts_cores(node)) return {.unit = node.cpus_per_unit};
  return {.size = node.cpus_per_core,
          .usable = std::min(node.cpus_per_core, demand.max_threads_per_core),
          .unit = std::max(node.cpus_per_unit, node.cpus_per_core)};
}

// The largest number from `low` to `high` that passes. `low` does, and all that pass come before all that fail.
std::uint64_t last_that(std::uint64_t low, std::uint64_t high, auto passes) {
  while (low < high) {
    const std::uint64_t middle = high - (high - low) / 2;
    if (passes(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace

Resources Demand::need(const Hardware& node, Load load) const {
  const CpuGroups groups = groups_of(*this, node);
  const std::int64_t counted_tasks = overcommit ? 1 : static_cast<std::int64_t>(load.tasks);
  const std::int64_t gpus = gres.needs.empty() ? 0 : gres.gpus_for(load);
  const std::int64_t threads =
      std::max({counted_tasks * cpus_per_task, std::int64_t{min_cpus_per_node}, gres.cpus_for(gpus)});
  const std::int64_t group_count =
      std::max(divide_up(threads, groups.usable), divide_up<std::int64_t>(counted_tasks, max_tasks_per_core));
  const std::int64_t cpus =
      exclusive ? node.total.cpus : divide_up(group_count * groups.size, groups.unit) * groups.unit;

  if (gres.memory_per_gpu > 0) {
    const std::int64_t for_all = exclusive ? std::min(node.gpus * gres.memory_per_gpu, node.total.memory) : 0;
    return {cpus, std::max(gpus * gres.memory_per_gpu, for_all)};
  }
  if (memory_per_cpu == 0) return {cpus, memory_per_node > 0 ? memory_per_node : node.total.memory};
  const std::int64_t memory = cpus / groups.size * groups.usable * memory_per_cpu;
  return {cpus, exclusive ? std::min(memory, node.total.memory) : memory};
}

std::int64_t Demand::cpu_unit(const Hardware& node) const { return groups_of(*this, node).unit; }

GresCounts Demand::gres_taken(const Hardware& node, const GresCounts& free, Load load) const {
  if (!looks_at_gres(node)) return {};
  GresCounts taken = gres.take(node, free, load);
  for (std::size_t pool = 0; exclusive && pool < taken.size(); ++pool) {
    if (!node.pools[pool].is_shared) taken[pool] = node.pools[pool].count;
  }
  return taken;
}

Load Demand::room(const Hardware& node, const Supply& free) const {
  const std::uint32_t most_tasks = room_for_tasks(node, free.resources);
  if (most_tasks == 0 || (exclusive && !node.pools.empty() && free.gres != node.all_gres())) return {};
  if (gres.needs.empty()) return {.tasks = most_tasks};

  const auto fits = [&](Load load) {
    return gres.fits(node, free.gres, load) && free.resources.covers(need(node, load));
  };
  const Load least = least_on_node();
  if (!fits(least)) return {};
  const std::uint64_t group = gres.tasks_per_group;
  const std::uint64_t groups = last_that(least.tasks / group, most_tasks / group,
                                         [&](std::uint64_t count) { return fits({count * group, least.gpus}); });
  return {.tasks = groups * group, .gpus = last_that(least.gpus, gres.spread_gpus, [&](std::uint64_t gpus) {
                                     return fits({least.tasks, gpus});
                                   })};
}

std::uint32_t Demand::room_for_tasks(const Hardware& node, Resources free) const {
  if (free.cpus <= 0) return 0;
  if ((exclusive || memory_per_cpu == 0) && !free.covers(need(node, least_on_node()))) return 0;

  const CpuGroups groups = groups_of(*this, node);
  std::int64_t cpus = free.cpus;
  if (memory_per_cpu > 0) cpus = std::min(cpus, free.memory / (memory_per_cpu * groups.usable) * groups.size);
  const std::int64_t group_count = (exclusive ? cpus : cpus / groups.unit * groups.unit) / groups.size;
  const std::int64_t threads = group_count * groups.usable;
  if (threads < std::max(min_cpus_per_node, cpus_per_task)) return 0;

  std::int64_t most = std::min<std::int64_t>(max_tasks_per_node, std::int64_t{max_tasks_per_socket} * node.sockets);
  if (!overcommit) most = std::min({most, threads / cpus_per_task, group_count * max_tasks_per_core});
  return most < min_tasks_per_node ? 0 : static_cast<std::uint32_t>(most);
}

std::uint64_t Demand::least_gpus() const { return gres.gpus_in_all(least_load(), min_nodes); }

std::uint64_t Demand::least_cpus() const {
  return std::max({(overcommit ? min_nodes : least_load().tasks) * cpus_per_task,
                   std::uint64_t{min_nodes} * min_cpus_per_node, least_gpus() * gres.cpus_per_gpu});
}

}  // namespace sluice
