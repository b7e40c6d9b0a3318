// What a task's process does between fork and exec.
#pragma once

#include "base/channels.h"
#include "node/job_environment.h"
#include "node/processes.h"
#include "node/step/task_streams.h"

namespace sluice {

// A node's part of a step.
struct StepPart {
  const pb::Launch& launch;
  const Site& site;
  const Processes& processes;
  const pb::StepPlan& plan;
  std::uint32_t number = 0;

  [[nodiscard]] const pb::StepPlan::Part& part() const { return plan.parts(static_cast<int>(number)); }
  [[nodiscard]] const pb::StepPlan::Component& component() const {
    return plan.components(static_cast<int>(part().component()));
  }
  [[nodiscard]] bool has_epilog() const { return !launch.task_epilog().empty() || !component().task_epilog().empty(); }
};

// The descriptor on which a task finds its PMI server.
inline constexpr int kPmiDescriptor = 3;

struct TaskStart {
  TaskPlace place;
  TaskEnds ends;
  Descriptor pmi;
  std::string mpi_variables;
  // If the tasks may share a file that they empty: each closes its end once it has opened its files, and waits for all.
  Pipe* files_opened = nullptr;
};

[[noreturn]] void exec_task(const StepPart& step, TaskStart task);
[[noreturn]] void run_epilogs(const StepPart& step, TaskPlace place);

}  // namespace sluice
