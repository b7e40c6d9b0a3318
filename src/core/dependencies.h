// Jobs that wait for other jobs. A waiting job is looked at only when something that it waits for has changed.
#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "core/state.h"

namespace sluice {

// The text of --dependency. `self` is the job that is being changed, which must not come to wait for itself.
Result<pb::Dependencies> parse_dependencies(State& state, std::string_view text, std::optional<JobId> self);

struct DependencyCheck {
  pb::Dependencies open;
  bool hopeless = false;
  Time recheck = kNever;  // When a delay runs out.
};

// Drops the job's conditions that are met, marks those that have failed, and watches for the rest.
DependencyCheck check_dependencies(State& state, const Job& job);

// For aftercorr: sets apart the tasks of a range whose counterparts have succeeded, or else those whose have failed.
// Returns whether it did. The parts are then to be reviewed.
bool split_by_counterparts(State& state, const Job& range);

// Has the jobs reviewed that may care that this one has started, ended or been renamed.
void wake_dependents(State& state, const Job& job);

}  // namespace sluice
