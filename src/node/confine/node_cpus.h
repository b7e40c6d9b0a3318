// Where a node's CPUs, as slurm.conf states them, lie on the real machine.
//
// Nodes that share a machine get parts of it that do not overlap. Where they state more than it has, any fixed map
// would put busy jobs on one core while another idles, so the machine is called crowded and every share is all of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/cluster.pb.h"
#include "model/confinement.pb.h"
#include "model/job.h"
#include "node/confine/topology.h"

namespace sluice {

using Cpus = std::vector<Cpu>;

// Rising.
std::vector<std::uint32_t> ids_of(std::span<const Cpu> cpus);

// Those that are alike in the given part, in order.
std::vector<Cpus> group_by(std::span<const Cpu> cpus, std::uint32_t Cpu::* part);

class NodeCpus {
 public:
  NodeCpus(Topology machine, const pb::NodeSpec& node, const pb::Tenancy& tenancy);

  [[nodiscard]] const Topology& machine() const { return machine_; }
  [[nodiscard]] bool is_crowded() const { return is_crowded_; }
  // The node stands for the machine, so the kernel's numbers mean something to its users.
  [[nodiscard]] bool is_alone() const { return is_alone_; }

  [[nodiscard]] const Cpus& all() const { return threads_; }
  // For CPUs by the node's numbers. None stands for all.
  [[nodiscard]] Cpus of(const PackedIndices& ids) const;

 private:
  Topology machine_;
  Cpus threads_;  // One for each that the node states.
  std::size_t threads_per_cpu_ = 1;
  bool is_crowded_;
  bool is_alone_;
};

}  // namespace sluice
