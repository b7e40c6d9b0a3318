// What happens to nodes: their agents come and go and report, and administrators change them.
#pragma once

#include "base/result.h"
#include "core/caller.h"
#include "core/state.h"
#include "model/calls.pb.h"

namespace sluice {

// Tells the scheduler whether the node can take jobs.
void update_availability(State& state, NodeId node);

void set_responding(State& state, NodeId node, bool responding);

// Stores what tells whether the node has restarted since.
void save_spool(State& state, NodeId node);

void set_reason(pb::NodeStatus& status, std::string_view reason, const Caller& giver, Time now);
void clear_reason(pb::NodeStatus& status);

// Nothing more is expected from the node of any job that it has.
void fail_jobs_on(State& state, NodeId node, const std::string& cause);

// Squares the node's runs with the controller's: see "Exactly once" in docs/architecture.md.
void register_node(State& state, NodeId node, const pb::Registration& registration);

void take_status(State& state, NodeId node, const pb::RunStatus& status);

Result<> update_nodes(State& state, const Caller& caller, const pb::UpdateNodes& call);

}  // namespace sluice
