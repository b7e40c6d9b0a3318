#include "commands/inventory/snapshot.h"

#include "base/host_list.h"
#include "wire/client.h"

namespace sluice::inventory {

Result<Snapshot> Snapshot::fetch() {
  pb::Call call;
  call.mutable_get_cluster();
  pb::ClusterView view;
  TRY(call_controller(call, [&](pb::Reply& part) -> Result<> {
    if (view.has_cluster()) {
      view.MergeFrom(part.cluster());
    } else {
      view = std::move(*part.mutable_cluster());
    }
    return {};
  }));
  return Snapshot{std::move(view)};
}

Snapshot::Snapshot(pb::ClusterView view) : view_{std::make_unique<const pb::ClusterView>(std::move(view))} {
  nodes_.reserve(view_->nodes().size());
  for (const pb::NodeView& node : view_->nodes())
    nodes_.push_back({.view = &node, .state = NodeCondition::of(node), .cluster = view_.get()});
  for (const pb::Partition& partition : view_->partitions()) partitions_.push_back({&partition});
  for (const std::uint32_t index : view_->unlisted_partitions()) partitions_.at(index).listed = false;

  for (Partition& partition : partitions_) {
    for (const std::uint32_t index : partition.spec->nodes()) {
      Node& node = nodes_.at(index);
      const bool is_first = node.partitions.empty();
      node.listed = partition.listed || (node.listed && !is_first);
      node.partitions.append(is_first ? "" : ",").append(partition.spec->name());
      partition.nodes.push_back(&node);
    }
  }
}

std::string fold_names(std::span<const Node* const> nodes) {
  if (nodes.size() == 1) return nodes.front()->spec().name();
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const Node* const node : nodes) names.push_back(node->spec().name());
  return fold_hosts(names);
}

int report_load_failure(Console& console, std::string_view lead_in, const Error& failure) {
  if (!failure.hint.empty()) console.hint(failure.hint);
  console.complain(format("{}: {}", lead_in, failure.message));
  return 1;
}

}  // namespace sluice::inventory
