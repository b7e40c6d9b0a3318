#include "controller/welcome.h"

#include <algorithm>

namespace sluice {
namespace {

// Agents come by a Unix socket, so all nodes are on one machine.
pb::Tenancy tenancy_of(const Config& config, const pb::NodeSpec& tenant) {
  const auto add = [](std::uint32_t sum, std::uint32_t more) { return sum + std::min(more, UINT32_MAX - sum); };
  pb::Tenancy tenancy;
  for (const pb::NodeSpec& node : config.nodes) {
    if (&node == &tenant) {
      tenancy.set_cores_before(tenancy.cores());
      tenancy.set_threads_before(tenancy.threads());
    } else if (node.future()) {
      continue;
    }
    const std::uint32_t cores = node.sockets() * node.cores_per_socket();
    tenancy.set_cores(add(tenancy.cores(), cores));
    tenancy.set_threads(add(tenancy.threads(), cores * node.threads_per_core()));
    tenancy.set_most_threads_per_core(std::max(tenancy.most_threads_per_core(), node.threads_per_core()));
  }
  return tenancy;
}

}  // namespace

pb::Welcome welcome_for(const Config& config, NodeId node) {
  const pb::NodeSpec& spec = config.nodes[raw(node)];
  pb::Welcome welcome;
  welcome.set_log_level(static_cast<std::uint32_t>(config.agent_log_level));
  *welcome.mutable_node() = spec;
  *welcome.mutable_rules() = config.confinement;
  *welcome.mutable_rules()->mutable_tenancy() = tenancy_of(config, spec);
  return welcome;
}

}  // namespace sluice
