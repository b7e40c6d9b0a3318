#include "commands/interactive/step_plan.h"

#include "base/host_list.h"
#include "model/step.h"
#include "model/variables.h"

namespace sluice {

std::uint32_t task_count(const pb::StepPlan& plan) {
  std::uint32_t tasks = 0;
  for (const pb::StepPlan::Part& part : plan.parts()) tasks += static_cast<std::uint32_t>(part.ranks_size());
  return tasks;
}

pb::StepPlan::Component& add_component(pb::StepPlan& plan, const pb::Step& step) {
  const std::uint32_t first_rank = task_count(plan);
  for (int share = 0; const std::vector<std::uint32_t>& ranks : ranks_by_share(step)) {
    pb::StepPlan::Part& part = *plan.add_parts();
    part.set_node(step.shares(share++).node());
    *part.mutable_run() = step.id();
    part.set_component(static_cast<std::uint32_t>(plan.components_size()));
    for (const std::uint32_t rank : ranks) part.add_ranks(first_rank + rank);
  }
  pb::StepPlan::Component& component = *plan.add_components();
  component.set_first_rank(first_rank);
  return component;
}

std::string step_variables(const pb::StepPlan& plan, bool preserves_shape) {
  std::vector<std::string> nodes;
  std::vector<std::uint32_t> counts;
  for (const pb::StepPlan::Part& part : plan.parts()) {
    nodes.push_back(part.node());
    counts.push_back(static_cast<std::uint32_t>(part.ranks_size()));
  }
  const std::string node_list = fold_hosts(nodes);
  const std::string tasks_by_node = fold_counts(counts);
  Variables variables;
  remove_mpi_variables(variables);
  for (const auto* name : {"SLURM_STEP_ID", "SLURM_STEPID"}) variables.set(name, plan.parts(0).run().step());
  variables.set("SLURM_STEP_NODELIST", node_list);
  variables.set("SLURM_STEP_NUM_NODES", nodes.size());
  variables.set("SLURM_STEP_NUM_TASKS", task_count(plan));
  variables.set("SLURM_STEP_TASKS_PER_NODE", tasks_by_node);
  for (const auto* name : {"SLURM_LAUNCH_NODE_IPADDR", "SLURM_SRUN_COMM_HOST"}) variables.set(name, "127.0.0.1");
  if (preserves_shape) return variables.take();

  for (const auto* name : {"SLURM_NTASKS", "SLURM_NPROCS"}) variables.set(name, task_count(plan));
  variables.set("SLURM_NNODES", nodes.size());
  variables.set("SLURM_TASKS_PER_NODE", tasks_by_node);
  if (plan.components_size() > 1) {
    for (const auto* name : {"SLURM_JOB_ID", "SLURM_JOBID"}) variables.set(name, plan.parts(0).run().job());
    for (const auto* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) variables.set(name, node_list);
  }
  return variables.take();
}

}  // namespace sluice
