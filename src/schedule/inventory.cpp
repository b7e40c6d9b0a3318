#include "schedule/inventory.h"

#include <algorithm>

#include "base/host_list.h"
#include "base/text.h"
#include "model/messages.h"
#include "model/node_index.h"

namespace sluice {
namespace {

bool has_hardware_for(const pb::NodeSpec& node, const pb::Request& request) {
  return !node.future() && node.tmp_disk() >= request.tmp_disk() && node.sockets() >= request.sockets_per_node() &&
         node.cores_per_socket() >= request.cores_per_socket() && node.threads_per_core() >= request.threads_per_core();
}

}  // namespace

Inventory::Inventory(const Config& config)
    : config_{config}, nodes_{config.nodes}, partitions_of_node_(config.nodes.size()) {
  for (const pb::NodeSpec& spec : nodes_) hardware_.push_back(hardware_of(spec, config.granularity, gres_words_));
  for (std::uint32_t id = 0; id < config.partitions.size(); ++id) {
    for (const std::uint32_t member : config.partitions[id].nodes())
      partitions_of_node_[member].push_back(PartitionId{id});
  }
}

std::optional<NodeId> Inventory::find_node(std::string_view name) const {
  const std::optional<std::uint32_t> index = index_of_node(nodes_, name);
  return index ? std::optional{NodeId{*index}} : std::nullopt;
}

std::optional<PartitionId> Inventory::find_partition(std::string_view name) const {
  const auto found = std::ranges::find(config_.partitions, name, &pb::Partition::name);
  if (found == config_.partitions.end()) return std::nullopt;
  return PartitionId{static_cast<std::uint32_t>(found - config_.partitions.begin())};
}

Result<std::vector<NodeId>> Inventory::find_nodes(std::string_view host_list) const {
  std::vector<NodeId> ids;
  if (host_list.empty()) return ids;
  const auto names = expand_hosts(host_list);
  if (!names) return refuse(message::kBadNodeName, names.error().message);
  for (const std::string& name : *names) {
    const auto id = find_node(name);
    if (!id) return refuse(message::kBadNodeName, format("there is no node {}", name));
    ids.push_back(*id);
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::string Inventory::fold(std::span<const NodeId> nodes) const {
  if (nodes.size() == 1) return node(nodes.front()).name();
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId id : nodes) names.push_back(node(id).name());
  return fold_hosts(names);
}

void Inventory::adjust_node(NodeId id, const pb::NodeStatus& status) {
  pb::NodeSpec& spec = nodes_[raw(id)];
  if (status.has_weight()) {
    spec.set_weight(status.weight());
    hardware_[raw(id)].weight = status.weight();
  }
  if (status.has_features()) {
    spec.clear_features();
    for (const std::string_view feature : split(status.features())) spec.add_features(std::string{feature});
  }
  recent_choices_.clear();
}

Result<std::vector<LicenseUse>> Inventory::licenses_of(const pb::Request& request) const {
  std::vector<LicenseUse> uses;
  for (const std::string_view item : split(request.licenses(), ",;")) {
    const std::string_view name = item.substr(0, item.find_first_of(":*"));
    const auto count = name.size() == item.size() ? 1U : parse_number<std::uint32_t>(item.substr(name.size() + 1));
    const auto license = std::ranges::find(config_.licenses, name, &pb::License::name);
    if (license == config_.licenses.end()) return refuse(message::kBadLicense, format("there is no license {}", name));
    if (!count) return refuse(message::kBadLicense, format("'{}' is not NAME or NAME:COUNT", item));

    const auto index = static_cast<std::size_t>(license - config_.licenses.begin());
    auto use = std::ranges::find(uses, index, &LicenseUse::license);
    if (use == uses.end()) use = uses.insert(use, {.license = index});
    if (*count > license->total() - use->count) {
      return refuse(message::kBadLicense, format("the cluster has only {} of {}", license->total(), name));
    }
    use->count += *count;
  }
  return uses;
}

Result<Constraint> Inventory::constraint_of(std::string_view text) const {
  return parse_constraint(text, nodes_.size(), [&](std::string_view feature) -> Result<NodeMask> {
    NodeMask mask(nodes_.size());
    for (std::size_t id = 0; id < nodes_.size(); ++id) {
      mask[id] = std::ranges::find(nodes_[id].features(), feature) != nodes_[id].features().end();
    }
    if (std::ranges::find(mask, true) != mask.end()) return mask;
    return refuse(message::kBadFeature, format("no node has the feature {}", feature));
  });
}

Result<NodeChoice> Inventory::choose_nodes(const pb::Request& request, PartitionId partition_id) const {
  NodeChoice choice;
  TRY_ASSIGN(choice.required, find_nodes(request.required_nodes()));
  TRY_ASSIGN(const std::vector<NodeId> excluded, find_nodes(request.excluded_nodes()));
  TRY_ASSIGN(Constraint constraint, constraint_of(request.constraint()));
  const pb::Partition& within = partition(partition_id);
  for (const NodeId id : choice.required) {
    if (!std::binary_search(within.nodes().begin(), within.nodes().end(), raw(id))) {
      return refuse(message::kNodesNotInPartition, format("{} is not in partition {}", node(id).name(), within.name()));
    }
    if (std::ranges::binary_search(excluded, id)) {
      return refuse(message::kBadNodeName, format("{} is both required and excluded", node(id).name()));
    }
  }

  // A list that is longer than the job is wide gives the nodes to choose among.
  std::vector<NodeId> shortlist;
  if (request.max_nodes() > 0 && choice.required.size() > request.max_nodes()) shortlist.swap(choice.required);
  const auto is_eligible = [&](NodeId id) {
    return has_hardware_for(node(id), request) && !std::ranges::binary_search(excluded, id) &&
           (shortlist.empty() || std::ranges::binary_search(shortlist, id));
  };

  // As in Slurm, a preference that can be met at once stands in for the constraint.
  if (!request.prefer().empty()) {
    TRY_ASSIGN(const Constraint preference, constraint_of(request.prefer()));
    constraint.alternatives.insert(constraint.alternatives.begin(), preference.alternatives.begin(),
                                   preference.alternatives.end());
  }
  for (const NodeMask& allowed : constraint.alternatives) {
    std::vector<NodeId> ids;
    for (const std::uint32_t member : within.nodes()) {
      if (allowed[member] && is_eligible(NodeId{member})) ids.push_back(NodeId{member});
    }
    if (!std::ranges::includes(ids, choice.required)) continue;
    choice.all.insert(choice.all.end(), ids.begin(), ids.end());
    if (!request.contiguous()) std::ranges::stable_sort(ids, {}, [&](NodeId id) { return hardware_[raw(id)].weight; });
    choice.alternatives.push_back(std::move(ids));
  }
  std::ranges::sort(choice.all);
  choice.all.erase(std::ranges::unique(choice.all).begin(), choice.all.end());
  choice.quotas = std::move(constraint.quotas);
  return choice;
}

Result<std::shared_ptr<const NodeChoice>> Inventory::node_choice(const pb::Request& request, PartitionId partition_id) {
  constexpr std::size_t kRememberedChoices = 1024;
  std::string key = format("{} {} {} {} {} {} {}", raw(partition_id), request.tmp_disk(), request.sockets_per_node(),
                           request.cores_per_socket(), request.threads_per_core(), request.contiguous(),
                           request.required_nodes().empty() ? 0 : request.max_nodes());
  for (const std::string* text :
       {&request.constraint(), &request.prefer(), &request.required_nodes(), &request.excluded_nodes()}) {
    key.append(1, '\0').append(*text);
  }
  if (const auto known = recent_choices_.find(key); known != recent_choices_.end()) return known->second;

  TRY_ASSIGN(NodeChoice choice, choose_nodes(request, partition_id));
  if (recent_choices_.size() >= kRememberedChoices) recent_choices_.clear();
  return recent_choices_[std::move(key)] = std::make_shared<const NodeChoice>(std::move(choice));
}

}  // namespace sluice
