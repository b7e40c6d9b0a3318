#include "config/nodes.h"

#include <numeric>
#include <unordered_set>

#include "base/host_list.h"
#include "config/node_gres.h"
#include "config/values.h"
#include "model/node_index.h"

namespace sluice::conf {
namespace {

// Only a node that starts out of service has a status, and it always has a reason.
void settle_status(pb::NodeSpec& spec) {
  pb::NodeStatus& status = *spec.mutable_initial_status();
  if (!status.down() && !status.drain() && !status.fail()) {
    spec.clear_initial_status();
  } else if (status.reason().empty()) {
    status.set_reason("Set in slurm.conf");
  }
}

Result<> check_one_each(std::string_view key, std::size_t values, std::size_t nodes) {
  if (values <= 1 || values >= nodes) return {};
  return fail("there are {} nodes, but {} has only {} values", nodes, key, values);
}

// What a Gres= for the machine would say.
google::protobuf::RepeatedPtrField<pb::Gres> stated_form(const pb::NodeSpec& machine) {
  google::protobuf::RepeatedPtrField<pb::Gres> stated = machine.resources();
  for (pb::Gres& gres : stated) {
    gres.clear_devices();
    gres.clear_variables();
  }
  return stated;
}

// A list has a value for each node, or one for all.
template <class Value>
const Value& value_for(std::size_t node, const std::vector<Value>& values, const Value& otherwise) {
  return values.empty() ? otherwise : values[std::min(node, values.size() - 1)];
}

}  // namespace

bool NodeReader::has_key(std::string_view name) { return find_named(node_keys(), name) != nullptr; }

Result<> NodeReader::take_nodes(Line line) {
  const Entry& head = line.front();
  if (equals_ignoring_case(head.value, "DEFAULT")) return apply_record(node_keys(), defaults_, line, findings_);
  NodeDraft draft = defaults_;
  TRY(apply_record(node_keys(), draft, line, findings_));
  const Field names{.key = "NodeName", .value = head.value, .place = head.place, .findings = findings_};
  const Result<> added = add_nodes(std::move(draft), names);
  if (!added) return names.error(added.error().message);
  return {};
}

Result<> NodeReader::add_nodes(NodeDraft draft, const Field& names) {
  TRY_ASSIGN(const std::vector<std::string> hosts, read_hosts(names.value));
  if (hosts.empty()) return check_name("");
  if (nodes_.size() + hosts.size() > kMaxHosts) return fail("a cluster can have at most {} nodes", kMaxHosts);
  TRY(check_one_each("NodeHostname", draft.host_names.size(), hosts.size()));
  TRY(check_one_each("NodeAddr", draft.addresses.size(), hosts.size()));
  TRY(check_one_each("Port", draft.ports.size(), hosts.size()));
  TRY(complete_hardware(draft, hardware_, names));
  settle_status(draft.spec);

  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::string& name = hosts[i];
    TRY(check_name(name));
    if (equals_ignoring_case(name, "ALL")) return fail("ALL stands for every node, and cannot be the name of one");
    const auto [earlier, is_new] = definitions_.try_emplace(name, Definition{names.place, draft.takes_detected_gpus});
    if (!is_new) return fail("node {} is already defined at {}", name, earlier->second.place.to_string());
    pb::NodeSpec& node = nodes_.emplace_back(draft.spec);
    node.set_name(name);
    node.set_host_name(value_for(i, draft.host_names, name));
    node.set_address(value_for(i, draft.addresses, node.host_name()));
    if (!draft.ports.empty()) node.set_port(value_for(i, draft.ports, 0U));
  }
  return {};
}

Result<> NodeReader::take_down_nodes(Line line) {
  NodeDraft draft;
  draft.spec.mutable_initial_status()->set_down(true);
  TRY(apply_record(down_node_keys(), draft, line, findings_));
  settle_status(draft.spec);
  down_nodes_.emplace_back(NodeReference{std::string{line.front().value}, line.front().place}, std::move(draft.spec));
  return {};
}

Result<> NodeReader::take_node_set(Line line) {
  const Entry& head = line.front();
  if (const Result<> named = check_name(head.value); !named) {
    return head.place.error(format("NodeSet={}: {}", excerpt(head.value), named.error().message));
  }
  NodeSetDraft draft{.nodes = {.place = head.place}};
  TRY(apply_record(node_set_keys(), draft, line, findings_));
  set_drafts_.emplace_back(head.value, std::move(draft));
  return {};
}

Result<> NodeReader::finish() {
  sort_nodes();
  TRY(resolve_sets());
  for (const auto& [reference, state] : down_nodes_) {
    TRY_ASSIGN(const std::vector<std::uint32_t> indices, find(reference));
    for (const std::uint32_t index : indices) nodes_[index].MergeFrom(state);
  }
  return {};
}

Result<> NodeReader::complete_gres(const GresFile& file) {
  GresMatcher matcher{file, hardware_, findings_};
  for (pb::NodeSpec& node : nodes_) {
    const Definition& definition = definitions_.at(node.name());
    const bool is_this_machine = nodes_.size() == 1 || node.name() == hardware_.name();
    if (is_this_machine && definition.takes_detected_gpus) *node.mutable_resources() = stated_form(hardware_);
    TRY(matcher.complete(node, definition.place, is_this_machine));
  }
  return {};
}

void NodeReader::sort_nodes() {
  if (!std::ranges::is_sorted(nodes_, host_less, &pb::NodeSpec::name))
    std::ranges::stable_sort(nodes_, host_less, &pb::NodeSpec::name);
}

Result<> NodeReader::resolve_sets() {
  if (set_drafts_.empty()) return {};
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> with_feature;
  for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
    for (const std::string& feature : nodes_[index].features()) with_feature[feature].push_back(index);
  }
  for (const auto& [name, draft] : set_drafts_) {
    if (definitions_.contains(name) || sets_.contains(name)) {
      return draft.nodes.place.error(format("NodeSet={}: a node or another set has that name", name));
    }
    TRY_ASSIGN(std::vector<std::uint32_t> members, find(draft.nodes));
    const std::vector<std::uint32_t>& featured = with_feature[draft.feature];
    members.insert(members.end(), featured.begin(), featured.end());
    sets_.emplace(name, std::move(members));
  }
  return {};
}

Result<NodeIndices> NodeReader::find(const NodeReference& reference) const {
  Result<NodeIndices> indices = find_nodes(nodes_, sets_, reference.list);
  if (!indices) return reference.place.error(indices.error().message);
  return indices;
}

void NodeReader::move_into(Config& config) && {
  config.nodes = std::move(nodes_);
  config.node_sets = std::move(sets_);
}

Result<NodeIndices> find_nodes(std::span<const pb::NodeSpec> nodes, const NodeSets& sets, std::string_view list) {
  Result<std::vector<std::string>> names = read_hosts(list);
  if (!names) return fail("{}: {}", excerpt(list), names.error().message);

  NodeIndices indices;
  std::unordered_set<std::string_view> sets_taken;
  bool all = false;
  for (const std::string& name : *names) {
    if (const auto node = index_of_node(nodes, name)) {
      indices.push_back(*node);
    } else if (const auto set = sets.find(name); set != sets.end()) {
      if (sets_taken.insert(name).second) indices.insert(indices.end(), set->second.begin(), set->second.end());
    } else if (equals_ignoring_case(name, "ALL")) {
      all = true;
    } else {
      return fail("no NodeName or NodeSet line defines '{}'", excerpt(name));
    }
  }
  if (all) {
    indices.resize(nodes.size());
    std::iota(indices.begin(), indices.end(), 0);
  }
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return indices;
}

}  // namespace sluice::conf
