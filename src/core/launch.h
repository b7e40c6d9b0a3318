// The orders that start and steer a run's script and its steps.
#pragma once

#include "core/state.h"

namespace sluice {

pb::RunId run_id_of(const Job& job);

// All that describes a started job to a script, a step or salloc's command.
std::string allocation_variables(State& state, const Job& job);

void send_launch(State& state, const Job& job);
// To all of the step's nodes, or to one.
void send_step_launch(State& state, const Job& job, const pb::Step& step, std::optional<int> only_share = std::nullopt);

// Tell the nodes how the script, or the step, should stand.
void send_control(State& state, const Job& job, Seconds kill_wait);
void send_step_control(State& state, const Job& job, const pb::Step& step, Seconds kill_wait);
pb::Control step_control(const State& state, const Job& job, const pb::Step& step, Seconds kill_wait);

// When the nodes stop a running job for its time limit. kNever if it has none.
Time stop_time(const State& state, const Job& job);

}  // namespace sluice
