// Keeps the components of a heterogeneous job in step while any of them waits. Since they can only start together, one
// that is back in the queue brings the others back, and ends if one of them cannot come.
#pragma once

#include "core/state.h"

namespace sluice {

// For a component that waits. False if that has ended it.
bool keep_in_step(State& state, const Job& job);

// For a job that has ended: has the components that wait look at it.
void review_components(State& state, const Job& job);

}  // namespace sluice
