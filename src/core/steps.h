// The life of a step: it starts within a job, is told to stop, and ends when all of its nodes have reported.
#pragma once

#include <span>
#include <vector>

#include "core/caller.h"
#include "core/state.h"
#include "core/step_placement.h"

namespace sluice {

// A job's steps that have not ended, by number.
std::vector<pb::Step*> live_steps(State& state, JobId job);
pb::Step* find_live_step(State& state, const pb::RunId& id);

// The components of a heterogeneous job count their steps together.
std::uint32_t next_step_number(const State& state, const Job& job, bool is_unlisted);
void start_step(State& state, JobId id, std::uint32_t number, const pb::StepRequest& asked, StepLayout layout,
                std::uint64_t key);

// One whose tasks all end by themselves first ends as they did.
void stop_step(State& state, pb::Step& step, Seconds kill_wait);

// The place of the node's share in the step, if the node has yet to report its end.
std::optional<int> open_share(const pb::Step& step, std::string_view node);
// The step may be gone afterwards, and its job ended.
void end_share(State& state, pb::Step& step, int share, const pb::Outcome& outcome);

// Sends the order to each node that has yet to report.
void order_step(State& state, const pb::Step& step, const pb::Order& order);

}  // namespace sluice
