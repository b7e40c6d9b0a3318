// Job arrays: tasks split off their range as they are needed, and the throttle is shared out among those that wait.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "core/state.h"

namespace sluice {

struct ArraySpec {
  IndexSet indices;
  std::uint32_t throttle = 0;
};
Result<ArraySpec> parse_array(std::string_view text, const Config& config);

// Makes a job that has just been numbered stand for all tasks of a new array.
void begin_array(State& state, Job& job, ArraySpec spec);

// Gives an unsaved job for one task of a pending range, and saves the rest. The last task is the range's own record.
Job split_off(State& state, const Job& range, std::uint32_t index);

// Makes these tasks of a pending range a saved record of their own, and has both records reviewed.
JobPtr set_apart(State& state, JobId range, const IndexSet& indices);

// The tasks that are pending or on nodes.
IndexSet unfinished_tasks(const State& state, const ArrayState& array);

// A record's place among those of its array: single tasks go by index, and before the range.
std::uint32_t queue_index(const Job& job);

// How many of its tasks a pending record may start. It asks for `wanted`; zero gives back what it was promised.
std::uint32_t claim_starts(State& state, const Job& job, std::uint32_t wanted);
// One of the promised starts has happened.
void use_start(ArrayState& array, JobId record);

void set_throttle(State& state, ArrayState& array, std::uint32_t throttle);

// Notes the result of tasks that have ended, or that they are to run again.
void count_ending(State& state, ArrayState& array, const Job& job);
void count_return(State& state, ArrayState& array, const Job& job);

}  // namespace sluice
