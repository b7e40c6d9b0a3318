#include "schedule/demand.h"

#include <algorithm>

namespace sluice {
namespace {

std::int64_t divide_up(std::int64_t amount, std::int64_t unit) { return (amount + unit - 1) / unit; }

// How a job sees a node's CPUs: in groups of `size`, of which it can use `usable`, and which come in whole `unit`s.
struct CpuGroups {
  std::int64_t size = 1;
  std::int64_t usable = 1;
  std::int64_t unit = 1;
};

CpuGroups groups_of(const Demand& demand, const Hardware& node) {
  const bool counts_cores = demand.max_threads_per_core < node.cpus_per_core || demand.max_tasks_per_core != UINT32_MAX;
  if (!counts_cores) return {.unit = node.cpus_per_unit};
  return {.size = node.cpus_per_core,
          .usable = std::min(node.cpus_per_core, demand.max_threads_per_core),
          .unit = std::max(node.cpus_per_unit, node.cpus_per_core)};
}

}  // namespace

Resources Demand::need(const Hardware& node, std::uint32_t task_count) const {
  const CpuGroups groups = groups_of(*this, node);
  const std::int64_t counted_tasks = overcommit ? 1 : task_count;
  const std::int64_t threads = std::max<std::int64_t>(counted_tasks * cpus_per_task, min_cpus_per_node);
  const std::int64_t group_count =
      std::max(divide_up(threads, groups.usable), divide_up(counted_tasks, max_tasks_per_core));
  const std::int64_t cpus =
      exclusive ? node.total.cpus : divide_up(group_count * groups.size, groups.unit) * groups.unit;

  if (memory_per_cpu == 0) return {cpus, memory_per_node > 0 ? memory_per_node : node.total.memory};
  const std::int64_t memory = cpus / groups.size * groups.usable * memory_per_cpu;
  return {cpus, exclusive ? std::min(memory, node.total.memory) : memory};
}

std::uint32_t Demand::room(const Hardware& node, Resources free) const {
  if (free.cpus <= 0) return 0;
  if ((exclusive || memory_per_cpu == 0) && !free.covers(need(node, min_tasks_per_node))) return 0;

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

std::uint64_t Demand::least_cpus() const {
  return std::max((overcommit ? min_nodes : least_tasks()) * cpus_per_task,
                  std::uint64_t{min_nodes} * min_cpus_per_node);
}

}  // namespace sluice
