// Whether a job may be in the queue as it asks. Submission and `scontrol update` share these checks.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "core/caller.h"
#include "core/state.h"

namespace sluice {

// Refuses options that are too large, malformed or only for operators, and clears those that are the controller's to
// set.
Result<> vet_options(pb::JobSpec& spec, const Caller& caller);

struct Admitted {
  pb::Request request;          // With its defaults and least amounts, and only the partitions that it may use.
  std::vector<Demand> demands;  // One for each partition in which it could run.
  std::vector<std::string> hints;
};

// Fills in the owner's account and QOS.
Result<Admitted> admit(State& state, pb::Request request, pb::Owner& owner, const Caller& caller);

}  // namespace sluice
