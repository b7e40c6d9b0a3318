// What srun tells the nodes, once the controller has said where the tasks go.
#pragma once

#include "model/step_calls.pb.h"
#include "wire/relay.pb.h"

namespace sluice {

// Adds a component and its parts, with ranks that follow those before.
pb::StepPlan::Component& add_component(pb::StepPlan& plan, const pb::Step& step);

std::uint32_t task_count(const pb::StepPlan& plan);

// The variables that describe a whole step. With `preserves_shape`, those that also describe a job are left alone.
std::string step_variables(const pb::StepPlan& plan, bool preserves_shape);

}  // namespace sluice
