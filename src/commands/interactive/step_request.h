// What srun asks the controller for.
#pragma once

#include "commands/interactive/options.h"
#include "model/step_calls.pb.h"

namespace sluice {

// For steps in the job that the components name, or for a new job that ends with its step. Settles their options.
Result<pb::Attend> request_steps(Console& console, std::span<Component> components, Words words);

}  // namespace sluice
