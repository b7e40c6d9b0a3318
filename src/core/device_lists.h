// A share names its devices by their places in the node's list, and that list can change between two starts.
#pragma once

#include "core/cluster.h"
#include "core/state.h"

namespace sluice {

// Stores each node's list if it has changed, and renumbers the shares of the jobs and steps that are on the node.
// A device that has gone is taken out of them.
Result<> follow_device_lists(State& state, const StoredState& stored);

}  // namespace sluice
