#pragma once

#include <string>

#include "model/file_pattern.h"
#include "wire/relay.pb.h"

namespace sluice {

// The path that a pattern of --output or its kin comes to for one task of a step.
inline std::string task_file(const pb::StepPlan& plan, int part_number, std::uint32_t rank, std::string_view pattern) {
  const pb::StepPlan::Part& part = plan.parts(part_number);
  const pb::StepPlan::Component& component = plan.components(static_cast<int>(part.component()));
  PatternValues values{.job = part.run().job(),
                       .run = part.run().number(),
                       .step = part.run().step(),
                       .job_name = component.job_name(),
                       .user = component.user(),
                       .node = part.node(),
                       .node_number = static_cast<std::uint32_t>(part_number),
                       .task = rank};
  if (component.has_array_job()) {
    values.array_job = component.array_job();
    values.array_index = component.array_index();
  }
  return expand_pattern(pattern, values, component.work_dir());
}

}  // namespace sluice
