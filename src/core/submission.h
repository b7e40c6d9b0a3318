#pragma once

#include "base/result.h"
#include "core/caller.h"
#include "core/state.h"
#include "model/calls.pb.h"

namespace sluice {

// Queues a new job, or for --test-only says when it would start. A refusal changes nothing.
Result<pb::Submitted> submit(State& state, const Caller& caller, pb::Submit call);

}  // namespace sluice
