// The orders that start and steer a run.
#pragma once

#include "core/state.h"

namespace sluice {

pb::RunId run_id_of(const Job& job);

void send_launch(State& state, const Job& job);

// Tells the job's node how the run should stand.
void send_control(State& state, const Job& job, Seconds kill_wait);

}  // namespace sluice
