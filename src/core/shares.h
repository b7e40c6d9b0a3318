// Between what the scheduler books and what a job's record says that it was given.
#pragma once

#include "core/state.h"

namespace sluice {

// Fills in the shares and the node list of a run that is starting.
void give_shares(State& state, const pb::Request& request, const Allocation& allocation, pb::Run& run);

// What a job on nodes holds.
Booking booking_of(const Job& job, const Inventory& inventory);

// An entry of allocated_gres for each of the node's resources.
void view_gres_in_use(const State& state, NodeId id, pb::NodeView& view);

}  // namespace sluice
