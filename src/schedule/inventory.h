// The cluster's nodes, partitions and licences, arranged for look-up, and what a request means among them.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/config.h"
#include "model/job.pb.h"
#include "schedule/demand.h"

namespace sluice {

// Refuses counts so large that their products could overflow.
Result<> check_magnitudes(const pb::Request& request);

class Inventory {
 public:
  // The configuration must outlive this.
  explicit Inventory(const Config& config);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] std::size_t node_count() const { return nodes_.size(); }
  [[nodiscard]] const pb::NodeSpec& node(NodeId id) const { return nodes_[raw(id)]; }
  [[nodiscard]] std::span<const Hardware> hardware() const { return hardware_; }
  [[nodiscard]] const pb::Partition& partition(PartitionId id) const { return config_.partitions[raw(id)]; }
  [[nodiscard]] std::span<const PartitionId> partitions_of(NodeId id) const { return partitions_of_node_[raw(id)]; }

  [[nodiscard]] std::optional<NodeId> find_node(std::string_view name) const;
  [[nodiscard]] std::optional<PartitionId> find_partition(std::string_view name) const;
  [[nodiscard]] Result<std::vector<NodeId>> find_nodes(std::string_view host_list) const;  // Sorted, without repeats.
  [[nodiscard]] std::string fold(std::span<const NodeId> nodes) const;

  // Takes the weight and features that an administrator has set. Demands made before are out of date.
  void adjust_node(NodeId id, const pb::NodeStatus& status);

  // With the partition's default time limit and memory where the request has none of its own.
  [[nodiscard]] pb::Request with_defaults(pb::Request request, PartitionId partition) const;
  // The same, for a job that will run in no other partition: with the CPUs that MaxMemPerCPU adds to each task.
  pb::Request as_granted(const pb::Request& request, PartitionId partition);

  // Fails if the request contradicts itself or names what does not exist. It may still be too large to ever fit.
  Result<Demand> demand_of(const pb::Request& request, PartitionId partition);

  [[nodiscard]] Result<std::vector<LicenseUse>> licenses_of(const pb::Request& request) const;
  [[nodiscard]] Result<Constraint> constraint_of(std::string_view text) const;

 private:
  Result<std::shared_ptr<const NodeChoice>> node_choice(const pb::Request& request, PartitionId partition);
  [[nodiscard]] Result<NodeChoice> choose_nodes(const pb::Request& request, PartitionId partition) const;
  [[nodiscard]] Result<> add_gres(const pb::Request& request, Demand& demand) const;

  const Config& config_;
  std::vector<pb::NodeSpec> nodes_;
  GresWords gres_words_;
  std::vector<Hardware> hardware_;
  std::vector<std::vector<PartitionId>> partitions_of_node_;
  absl::flat_hash_map<std::string, std::shared_ptr<const NodeChoice>> recent_choices_;
};

}  // namespace sluice
