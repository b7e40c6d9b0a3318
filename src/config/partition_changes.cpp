#include "config/partition_changes.h"

#include <algorithm>

#include "base/host_list.h"
#include "model/node_index.h"

namespace sluice {
namespace {

using Change = pb::PartitionChanges::Change;
using Definition = pb::PartitionChanges::Definition;

// Empty if there is no such partition.
Definition definition_in(const Config& config, const std::string& name) {
  Definition definition;
  const auto partition = std::ranges::find(config.partitions, name, &pb::Partition::name);
  if (partition == config.partitions.end()) return definition;
  std::vector<std::string> names;
  for (const std::uint32_t node : partition->nodes()) names.push_back(config.nodes[node].name());
  definition.set_nodes(fold_hosts(names));
  *definition.mutable_partition() = *partition;
  definition.mutable_partition()->clear_nodes();
  return definition;
}

bool are_equal(const Definition& left, const Definition& right) {
  return left.SerializeAsString() == right.SerializeAsString();
}

// Nodes that have left the cluster leave the partition.
pb::Partition partition_from(const Config& config, const Definition& definition) {
  pb::Partition partition = definition.partition();
  for (const std::string& name : expand_hosts(definition.nodes()).value_or(std::vector<std::string>{})) {
    if (const auto node = index_of_node(config.nodes, name)) partition.add_nodes(*node);
  }
  std::ranges::sort(*partition.mutable_nodes());
  return partition;
}

// Returns whether the whole of the change holds.
bool apply(Config& config, const Change& change, KeptChanges kept) {
  const pb::Partition& before = change.configured().partition();
  const pb::Partition& after = change.current().partition();
  const std::string& name = change.has_current() ? after.name() : before.name();
  const auto partition = std::ranges::find(config.partitions, name, &pb::Partition::name);
  const bool is_in_file = partition != config.partitions.end();

  if (kept != KeptChanges::kAll || !are_equal(change.configured(), definition_in(config, name))) {
    const bool keeps_state = kept != KeptChanges::kNone && is_in_file && change.has_current() &&
                             after.state() != before.state() && partition->state() == before.state();
    if (keeps_state) partition->set_state(after.state());
    return false;
  }
  if (change.has_current()) {
    (is_in_file ? *partition : config.partitions.emplace_back()) = partition_from(config, change.current());
  } else if (is_in_file) {
    config.partitions.erase(partition);
  }
  return true;
}

void restore_default(Config& config, const Config& configured) {
  const auto usual = std::ranges::find_if(configured.partitions, &pb::Partition::is_default);
  for (pb::Partition& partition : config.partitions) {
    partition.clear_is_default();
    if (usual != configured.partitions.end() && partition.name() == usual->name()) partition.set_is_default(true);
  }
}

}  // namespace

pb::PartitionChanges partition_changes(const Config& configured, const Config& current) {
  pb::PartitionChanges changes;
  const auto compare = [&](const std::string& name) {
    Definition before = definition_in(configured, name);
    Definition after = definition_in(current, name);
    if (are_equal(before, after)) return;
    Change& change = *changes.add_changes();
    if (before.has_partition()) *change.mutable_configured() = std::move(before);
    if (after.has_partition()) *change.mutable_current() = std::move(after);
  };
  for (const pb::Partition& partition : current.partitions) compare(partition.name());
  for (const pb::Partition& partition : configured.partitions) {
    if (std::ranges::count(current.partitions, partition.name(), &pb::Partition::name) == 0) compare(partition.name());
  }
  return changes;
}

Config with_partition_changes(const Config& configured, const pb::PartitionChanges& changes, KeptChanges kept) {
  Config config = configured;
  bool all_hold = true;
  for (const Change& change : changes.changes()) all_hold = apply(config, change, kept) && all_hold;
  // Moving the default changes two partitions, and the file may have undone one of them, or named a third.
  const auto defaults = std::ranges::count_if(config.partitions, &pb::Partition::is_default);
  if (defaults > 1 || (defaults == 0 && !all_hold)) restore_default(config, configured);
  return config;
}

}  // namespace sluice
