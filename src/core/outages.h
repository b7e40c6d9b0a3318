// When the controller itself takes a node out of service, and puts it back: SlurmdTimeout and ReturnToService.
#pragma once

#include "core/state.h"

namespace sluice {

// The node has SlurmdTimeout from now to register.
void begin_silence(State& state, NodeId node);

void set_silent_nodes_down(State& state);

// For a node that has just registered.
void settle_service(State& state, NodeId node, bool has_rebooted);

}  // namespace sluice
