// What a request comes to in one partition, and how much of a node that takes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "schedule/constraint.h"
#include "schedule/timeline.h"

namespace sluice {

// The counts of a node that placement needs.
struct Hardware {
  Resources total;  // Less what is reserved for the system.
  std::uint32_t sockets = 1;
  std::uint32_t cpus_per_core = 1;
  std::uint32_t cpus_per_unit = 1;  // Jobs are given whole units: CPUs, cores or sockets.
  std::uint32_t weight = 1;
};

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

  std::uint32_t min_nodes = 1;
  std::uint32_t wanted_nodes = 1;  // As many as this are taken if they are free. More only if the tasks need them.
  std::uint32_t max_nodes = 1;
  std::optional<std::uint32_t> tasks;  // Without it, every node gets min_tasks_per_node.
  std::uint32_t min_tasks_per_node = 1;
  std::uint32_t max_tasks_per_node = UINT32_MAX;
  std::uint32_t max_tasks_per_socket = UINT32_MAX;
  std::uint32_t max_tasks_per_core = UINT32_MAX;
  std::uint32_t max_threads_per_core = UINT32_MAX;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t min_cpus_per_node = 1;
  std::int64_t memory_per_cpu = 0;
  std::int64_t memory_per_node = 0;  // With both zero, all of each node's.

  bool exclusive = false;
  bool overcommit = false;
  bool contiguous = false;
  bool least_loaded_first = false;

  // What this many tasks take of the node.
  [[nodiscard]] Resources need(const Hardware& node, std::uint32_t task_count) const;

  // The most tasks whose need the free resources cover. Zero if that is below min_tasks_per_node.
  [[nodiscard]] std::uint32_t room(const Hardware& node, Resources free) const;

  [[nodiscard]] std::uint64_t least_tasks() const { return tasks.value_or(min_nodes * min_tasks_per_node); }
  [[nodiscard]] std::uint64_t least_cpus() const;
};

}  // namespace sluice
