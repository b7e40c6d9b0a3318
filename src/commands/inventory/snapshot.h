// The cluster's nodes and partitions at one moment, as sinfo and scontrol list them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "commands/console.h"
#include "model/cluster.pb.h"
#include "model/node_condition.h"

namespace sluice::inventory {

struct Node {
  const pb::NodeView* view = &pb::NodeView::default_instance();
  NodeCondition state;
  std::string partitions;  // Their names, separated by commas.
  bool listed = true;      // False if it is only in partitions that are not listed.
  const pb::ClusterView* cluster = &pb::ClusterView::default_instance();

  [[nodiscard]] const pb::NodeSpec& spec() const { return view->spec(); }
  [[nodiscard]] const pb::NodeStatus& status() const { return view->status(); }
  [[nodiscard]] const pb::Machine& machine() const { return view->machine(); }
};

struct Partition {
  const pb::Partition* spec = nullptr;
  std::vector<const Node*> nodes;
  bool listed = true;  // False if it is shown only on request.
};

class Snapshot {
 public:
  // One call to the controller.
  static Result<Snapshot> fetch();
  explicit Snapshot(pb::ClusterView view);

  [[nodiscard]] const std::string& cluster() const { return view_->cluster(); }
  [[nodiscard]] const auto& licenses() const { return view_->licenses(); }
  [[nodiscard]] std::span<const Partition> partitions() const { return partitions_; }
  // In host_less order, so pointers to nodes compare as their names do.
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }

 private:
  std::unique_ptr<const pb::ClusterView> view_;
  std::vector<Node> nodes_;
  std::vector<Partition> partitions_;
};

// n[01-04].
std::string fold_names(std::span<const Node* const> nodes);

// Prints "LEAD_IN: MESSAGE", as Slurm's commands do when they cannot load something, and returns the exit status.
int report_load_failure(Console& console, std::string_view lead_in, const Error& failure);

}  // namespace sluice::inventory
