// Finds a step its place within its job, beside the job's other steps.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/result.h"
#include "model/job.h"
#include "model/step_calls.pb.h"
#include "schedule/inventory.h"

namespace sluice {

struct StepLayout {
  std::vector<pb::Share> shares;
  std::vector<std::uint32_t> share_of_task;  // For -m arbitrary.
  bool shares_memory = false;
};

// Which step holds what it needs.
struct StepObstacle {
  std::string explanation;
};

// Fails if the step would not fit even with the job to itself.
Result<std::variant<StepLayout, StepObstacle>> place_step(const Inventory& inventory, const Job& job,
                                                          std::span<const pb::Step* const> others,
                                                          const pb::StepRequest& asked);

}  // namespace sluice
