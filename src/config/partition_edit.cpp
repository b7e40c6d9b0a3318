#include "config/partition_edit.h"

#include <algorithm>

#include "config/partitions.h"
#include "config/values.h"
#include "model/messages.h"

namespace sluice {
namespace {

// Any start of a key will do if it is the start of no other.
std::string_view in_full(std::string_view word) {
  std::vector<std::string_view> keys = conf::partition_key_names();
  std::erase_if(keys, [&](std::string_view key) { return !starts_with_ignoring_case(key, word); });
  const auto whole = std::ranges::find(keys, word.size(), &std::string_view::size);
  if (whole != keys.end()) return *whole;
  return keys.size() == 1 ? keys.front() : word;
}

// A list replaces the nodes. With signs, as in +n[1-2],-n5, its parts are added and removed in turn.
Result<> edit_nodes(const Config& config, pb::Partition& partition, std::string_view list) {
  const auto has_sign = [](std::string_view part) { return part.starts_with('+') || part.starts_with('-'); };
  NodeIndices nodes;
  if (has_sign(list)) nodes.assign(partition.nodes().begin(), partition.nodes().end());
  while (!list.empty()) {
    const std::string_view part = list.substr(0, std::min(list.find(",+"), list.find(",-")));
    list.remove_prefix(std::min(part.size() + 1, list.size()));
    const Result<NodeIndices> named =
        conf::find_nodes(config.nodes, config.node_sets, part.substr(has_sign(part) ? 1 : 0));
    if (!named) return refuse(message::kBadNodeName, named.error().message);
    NodeIndices result;
    if (part.starts_with('-')) {
      std::ranges::set_difference(nodes, *named, std::back_inserter(result));
    } else {
      std::ranges::set_union(nodes, *named, std::back_inserter(result));
    }
    nodes = std::move(result);
  }
  partition.mutable_nodes()->Assign(nodes.begin(), nodes.end());
  return {};
}

Result<pb::PartitionEdited> apply_settings(const Config& config, pb::Partition& partition,
                                           const pb::EditPartition& edit) {
  std::vector<conf::Entry> line{{.key = "PartitionName", .value = edit.name()}};
  for (const pb::Setting& setting : edit.settings()) {
    // Nodes+=LIST is Nodes=+LIST.
    const std::string_view written = setting.key();
    const std::size_t sign = written.size() - (written.ends_with('+') || written.ends_with('-') ? 1 : 0);
    if (in_full(written.substr(0, sign)) == "Nodes") {
      TRY(edit_nodes(config, partition, format("{}{}", written.substr(sign), setting.value())));
    } else {
      line.push_back({.key = in_full(written), .value = setting.value()});
    }
  }
  conf::Findings findings;
  TRY(conf::amend_partition(partition, line, findings));
  pb::PartitionEdited reply;
  for (Finding& finding : findings) {
    if (finding.kind == Finding::Kind::kUnsupported || finding.kind == Finding::Kind::kNotEnforced)
      return refuse(finding.message);
    reply.add_warnings(std::move(finding.message));
  }
  return reply;
}

Result<pb::Partition> new_partition(const Config& config, const std::string& name) {
  if (equals_ignoring_case(name, "DEFAULT"))
    return refuse(message::kBadPartition, "in slurm.conf, DEFAULT stands for the values of later lines");
  if (const Result<> checked = conf::check_name(name); !checked)
    return refuse(message::kBadPartition, checked.error().message);
  pb::Partition partition;
  partition.set_name(name);
  if (config.disable_root_jobs) partition.set_disable_root_jobs(true);
  return partition;
}

}  // namespace

Result<pb::PartitionEdited> edit_partition(Config& config, const pb::EditPartition& edit) {
  std::vector<pb::Partition>& partitions = config.partitions;
  const auto existing = std::ranges::find(partitions, edit.name(), &pb::Partition::name);
  const bool creates = edit.verb() == pb::EditPartition::CREATE;
  if (creates != (existing == partitions.end()))
    return refuse(message::kBadPartition, creates ? "there is one of that name already" : "");
  if (edit.verb() == pb::EditPartition::DELETE) {
    partitions.erase(existing);
    return pb::PartitionEdited{};
  }

  TRY_ASSIGN(pb::Partition partition, creates ? new_partition(config, edit.name()) : *existing);
  TRY_ASSIGN(pb::PartitionEdited reply, apply_settings(config, partition, edit));
  if (partition.is_default()) std::ranges::for_each(partitions, &pb::Partition::clear_is_default);
  (creates ? partitions.emplace_back() : *existing) = std::move(partition);
  return reply;
}

}  // namespace sluice
