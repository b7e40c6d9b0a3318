// What a request comes to in one partition, and how much of a node that takes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "schedule/constraint.h"
#include "schedule/gres_demand.h"
#include "schedule/hardware.h"

namespace sluice {

// The nodes that a demand may use. Demands that differ only in size share one.
struct NodeChoice {
  std::vector<std::vector<NodeId>> alternatives;  // Best first; each in order of weight. A job stays within one.
  std::vector<NodeId> all;                        // Their union.
  std::vector<NodeId> required;
  std::vector<Constraint::Quota> quotas;
};

struct LicenseUse {
  std::size_t license = 0;  // An index into the configuration's licences.
  std::uint32_t count = 0;
  friend bool operator==(LicenseUse, LicenseUse) = default;
};

struct Demand {
  PartitionId partition{};
  Seconds time_limit{};
  Seconds shortest_time_limit{};  // --time-min.
  std::shared_ptr<const NodeChoice> nodes;
  std::vector<LicenseUse> licenses;
  GresDemand gres;

  std::uint32_t min_nodes = 1;
  std::uint32_t wanted_nodes = 1;  // As many as this are taken if they are free. More only if the tasks need them.
  std::uint32_t max_nodes = 1;
  std::optional<std::uint32_t> tasks;            // Without it, every node gets min_tasks_per_node.
  std::vector<std::uint32_t> tasks_on_required;  // If it is not empty, the job has these and no others.
  std::uint32_t min_tasks_per_node = 1;
  std::uint32_t max_tasks_per_node = UINT32_MAX;
  std::uint32_t max_tasks_per_socket = UINT32_MAX;
  std::uint32_t max_tasks_per_core = UINT32_MAX;
  std::uint32_t max_threads_per_core = UINT32_MAX;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t min_cpus_per_node = 1;
  std::int64_t memory_per_cpu = 0;
  std::int64_t memory_per_node = 0;  // With both zero, and none by the GPU, all of each node's.

  bool exclusive = false;
  bool overcommit = false;
  bool contiguous = false;
  bool least_loaded_first = false;

  // What the load takes of the node.
  [[nodiscard]] Resources need(const Hardware& node, Load load) const;
  // Of each of its pools. What is free must have room for the load.
  [[nodiscard]] GresCounts gres_taken(const Hardware& node, const GresCounts& free, Load load) const;

  // The most tasks, and the most GPUs, whose need is free. Both fit at once. Zero if least_on_node does not fit.
  [[nodiscard]] Load room(const Hardware& node, const Supply& free) const;

  [[nodiscard]] bool counts_cores(const Hardware& node) const {
    return max_threads_per_core < node.cpus_per_core || max_tasks_per_core != UINT32_MAX;
  }
  // Its CPUs come in multiples of this.
  [[nodiscard]] std::int64_t cpu_unit(const Hardware& node) const;
  // If not, Supply::gres may be left empty.
  [[nodiscard]] bool looks_at_gres(const Hardware& node) const {
    return !node.pools.empty() && (exclusive || !gres.needs.empty());
  }
  [[nodiscard]] bool needs_near_cpus() const { return gres.nearness == Nearness::kRequired && !exclusive; }
  [[nodiscard]] Load least_on_node() const { return {min_tasks_per_node, gres.spread_gpus > 0 ? 1U : 0U}; }
  [[nodiscard]] Load least_load() const { return {tasks.value_or(min_nodes * min_tasks_per_node), gres.spread_gpus}; }
  [[nodiscard]] std::uint64_t least_gpus() const;
  [[nodiscard]] std::uint64_t least_cpus() const;

 private:
  [[nodiscard]] std::uint32_t room_for_tasks(const Hardware& node, Resources free) const;
};

}  // namespace sluice
