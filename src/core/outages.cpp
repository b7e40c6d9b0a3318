#include "core/outages.h"

#include <algorithm>

#include "core/nodes.h"

namespace sluice {
namespace {

// Sites' scripts match these.
constexpr std::string_view kNotResponding = "Not responding";
constexpr std::string_view kRebooted = "Node unexpectedly rebooted";

// A reason that an administrator gave says more, and stays.
void set_down(State& state, NodeId node, std::string_view reason) {
  pb::NodeStatus& status = state.nodes[raw(node)].status;
  status.set_down(true);
  if (status.reason().empty() || status.reason() == kNotResponding)
    set_reason(status, reason, {.uid = 0, .user = "root"}, state.now);
  state.save_node(node);
  update_availability(state, node);
}

// Agents also register when the controller starts or is reconfigured, which says nothing of a node's health.
bool may_return(const State& state, const NodeState& node) {
  const ReturnToService rule = state.config.return_to_service;
  if (node.status.reason() == kNotResponding) return rule != ReturnToService::kByHand;
  return rule == ReturnToService::kAlways && node.status.has_reason_time() &&
         node.machine.agent_start_time() > node.status.reason_time();
}

}  // namespace

void begin_silence(State& state, NodeId node) {
  if (state.config.node_timeout == Seconds{0} || state.inventory().node(node).future()) return;
  const Time deadline = state.nodes[raw(node)].down_at = state.now + state.config.node_timeout;
  state.first_down_at = std::min(state.first_down_at, deadline);
}

void set_silent_nodes_down(State& state) {
  if (state.now < state.first_down_at) return;
  state.first_down_at = kNever;
  for (std::uint32_t index = 0; index < state.nodes.size(); ++index) {
    const NodeState& node = state.nodes[index];
    if (node.responding || node.status.down()) continue;
    if (node.down_at > state.now) {
      state.first_down_at = std::min(state.first_down_at, node.down_at);
      continue;
    }
    set_down(state, NodeId{index}, kNotResponding);
    fail_jobs_on(state, NodeId{index},
                 format("node {} did not respond for {} seconds", state.config.nodes[index].name(),
                        state.config.node_timeout.count()));
  }
}

void settle_service(State& state, NodeId node, bool has_rebooted) {
  NodeState& known = state.nodes[raw(node)];
  if (has_rebooted && state.config.return_to_service != ReturnToService::kAlways)
    return set_down(state, node, kRebooted);
  if (!known.status.down() || !may_return(state, known)) return;
  known.status.clear_down();
  if (!known.status.drain() && !known.status.fail()) clear_reason(known.status);
  state.save_node(node);
  update_availability(state, node);
}

}  // namespace sluice
