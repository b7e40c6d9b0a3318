#include "core/job_variables.h"

#include "base/format.h"
#include "model/gres.h"
#include "model/gres_text.h"
#include "model/variables.h"
#include "schedule/ledger.h"

namespace sluice {
namespace {

// A job that gives no task count has a task for each CPU, or for each --cpus-per-task of them. mpirun reads this.
std::uint32_t tasks_on(const Inventory& inventory, const pb::Share& share, const pb::Request& request) {
  if (request.tasks() > 0 || request.tasks_per_node() > 0) return share.tasks();
  std::uint32_t threads = share.cpus();
  if (request.threads_per_core() > 0) {
    const std::uint32_t per_core = inventory.hardware()[raw(inventory.find_node(share.node()).value())].cpus_per_core;
    threads = threads / per_core * std::min(per_core, request.threads_per_core());
  }
  return std::max(threads / std::max(request.cpus_per_task(), 1U), 1U);
}

void describe_shape(Variables& variables, const Job& job, const Inventory& inventory) {
  const pb::Run& run = job.record.run();
  const pb::Request& request = *job.request;
  std::uint64_t tasks = 0;
  std::vector<std::uint32_t> cpus_by_node;
  std::vector<std::uint32_t> tasks_by_node;
  for (const pb::Share& share : run.shares()) {
    tasks += share.tasks();
    cpus_by_node.push_back(share.cpus());
    tasks_by_node.push_back(tasks_on(inventory, share, request));
  }
  const bool counts_tasks = request.tasks() > 0 || request.tasks_per_node() > 0;

  for (const auto* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"}) variables.set(name, run.node_list());
  for (const auto* name : {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}) variables.set(name, job.node_count());
  for (const auto* name : {"SLURM_NTASKS", "SLURM_NPROCS"}) variables.set_if(counts_tasks, name, tasks);
  variables.set("SLURM_JOB_CPUS_PER_NODE", fold_counts(cpus_by_node));
  variables.set("SLURM_TASKS_PER_NODE", fold_counts(tasks_by_node));

  variables.set_if(request.tasks_per_node() > 0, "SLURM_NTASKS_PER_NODE", request.tasks_per_node());
  variables.set_if(request.cpus_per_task() > 0, "SLURM_CPUS_PER_TASK", request.cpus_per_task());
  variables.set_if(request.memory_per_cpu() > 0, "SLURM_MEM_PER_CPU", request.memory_per_cpu());
  variables.set_if(request.memory_per_node() > 0, "SLURM_MEM_PER_NODE", request.memory_per_node());
  variables.set_if(!request.licenses().empty(), "SLURM_JOB_LICENSES", request.licenses());
}

void describe_gres(Variables& variables, const pb::Request& request, const pb::Details& details) {
  const auto set_if_any = [&](std::string_view name, const std::string& text) {
    variables.set_if(!text.empty(), name, text);
  };
  set_if_any("SLURM_TRES_PER_TASK", tres_per_task_text(request));
  set_if_any("SLURM_GPUS", requested_gpus_text(request, pb::GresRequest::JOB));
  set_if_any("SLURM_GPUS_PER_SOCKET", requested_gpus_text(request, pb::GresRequest::SOCKET));
  set_if_any("SLURM_GPUS_PER_TASK", requested_gpus_text(request, pb::GresRequest::TASK));
  set_if_any("SLURM_GPU_BIND", details.gpu_binding());
  // --gpus-per-node sets it, and --gres does not. Only the submitting command knows which it was.
  if (gres_per(request, pb::GresRequest::NODE) == 0) variables.remove("SLURM_GPUS_PER_NODE");
  variables.set_if(request.tasks_per_gpu() > 0, "SLURM_NTASKS_PER_GPU", request.tasks_per_gpu());
  variables.set_if(request.cpus_per_gpu() > 0, "SLURM_CPUS_PER_GPU", request.cpus_per_gpu());
  variables.set_if(request.memory_per_gpu() > 0 && !request.memory_is_default(), "SLURM_MEM_PER_GPU",
                   request.memory_per_gpu());
}

void describe_array(Variables& variables, const Job& job, const IndexSet* array) {
  const bool applies = array != nullptr;
  variables.set_if(applies, "SLURM_ARRAY_JOB_ID", job.record.array_id());
  variables.set_if(applies, "SLURM_ARRAY_TASK_ID", job.record.array_index());
  variables.set_if(applies, "SLURM_ARRAY_TASK_MIN", applies ? array->front() : 0);
  variables.set_if(applies, "SLURM_ARRAY_TASK_MAX", applies ? array->back() : 0);
  variables.set_if(applies, "SLURM_ARRAY_TASK_COUNT", applies ? array->size() : 0);
  variables.set_if(applies, "SLURM_ARRAY_TASK_STEP", applies ? array->step() : 0);
}

}  // namespace

std::string job_variables(const Job& job, const pb::Details& details, const IndexSet* array,
                          const Inventory& inventory) {
  const pb::Run& run = job.record.run();
  const pb::Owner& owner = *job.owner;
  const Time start = to_time(run.start_time());

  Variables variables;
  for (const auto* name : {"SLURM_JOB_ID", "SLURM_JOBID"}) variables.set(name, job.record.id());
  variables.set("SLURM_JOB_NAME", job.name());
  variables.set("SLURM_JOB_USER", owner.user());
  variables.set("SLURM_JOB_UID", owner.uid());
  variables.set("SLURM_JOB_GID", owner.gid());
  variables.set_if(!owner.account().empty(), "SLURM_JOB_ACCOUNT", owner.account());
  variables.set_if(!owner.qos().empty(), "SLURM_JOB_QOS", owner.qos());
  variables.set("SLURM_JOB_PARTITION", run.partition());
  variables.set("SLURM_JOB_START_TIME", std::to_string(epoch_seconds(start)));
  variables.set("SLURM_JOB_END_TIME", std::to_string(epoch_seconds(planned_end(start, job.time_limit()))));
  variables.set_if(job.record.restarts() > 0, "SLURM_RESTART_COUNT", job.record.restarts());
  variables.set_if(!details.wckey().empty(), "SLURM_WCKEY", details.wckey());
  variables.set("SLURM_CLUSTER_NAME", inventory.config().cluster_name);
  variables.set("SLURM_SUBMIT_DIR", details.has_submit_dir() ? details.submit_dir() : details.work_dir());
  variables.set("SLURM_SUBMIT_HOST", details.submit_host());
  for (const auto* name : {"OMPI_MCA_plm_slurm_args", "PRTE_MCA_plm_slurm_args", "HYDRA_LAUNCHER_EXTRA_ARGS",
                           "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS"})
    variables.set(name, "--external-launcher");
  // So that sbatch, inside the job, can tell our OMP_NUM_THREADS from one that the user has set.
  variables.set_if(job.request->cpus_per_task() > 0, "SLUICE_OMP_NUM_THREADS", job.request->cpus_per_task());

  describe_shape(variables, job, inventory);
  describe_gres(variables, *job.request, details);
  describe_array(variables, job, array);
  return variables.take();
}

std::string script_variables(const Job& job) {
  const pb::Share& share = job.record.run().shares(0);
  Variables variables;
  variables.set("ENVIRONMENT", "BATCH");
  variables.set("HOSTNAME", share.node());
  describe_node(variables, share);
  for (const auto* name : {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_GTIDS"}) variables.set(name, "0");
  // The job may have been submitted from a step, whose MPI servers are not its own.
  for (const auto* name : {"SLURM_STEP_ID", "SLURM_STEPID", "SLURM_STEP_NODELIST", "SLURM_STEP_NUM_NODES",
                           "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"})
    variables.remove(name);
  remove_mpi_variables(variables);
  return variables.take();
}

std::string default_variables(const Job& job) {
  Variables variables;
  variables.set("TMPDIR", "/tmp");
  if (job.request->cpus_per_task() > 0) variables.set("OMP_NUM_THREADS", job.request->cpus_per_task());
  return variables.take();
}

}  // namespace sluice
