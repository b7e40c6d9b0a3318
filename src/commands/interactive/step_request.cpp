#include "commands/interactive/step_request.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/host_list.h"
#include "base/limits.h"
#include "base/text.h"
#include "commands/host_file.h"
#include "commands/interactive/allocation.h"
#include "commands/submitting.h"

namespace sluice {
namespace {

// For -m arbitrary, which SLURM_HOSTFILE implies: the node of each task. The request is made to match.
Result<std::vector<std::string>> take_task_nodes(Component& component) {
  pb::Request& request = *component.job.spec.mutable_request();
  const auto file = request.has_required_nodes() ? std::nullopt : environment_variable("SLURM_HOSTFILE");
  const std::string& distribution = component.job.binding.distribution();
  if (!distribution.starts_with("arbitrary") && !(file && distribution.empty())) return std::vector<std::string>{};
  if (!file && !request.has_required_nodes())
    return fail("--distribution=arbitrary needs a list of nodes, from SLURM_HOSTFILE or --nodelist");

  TRY_ASSIGN(std::vector<std::string> nodes,
             hosts_in_order(file ? format("{}{}", file->contains('/') ? "" : "./", *file) : request.required_nodes()));
  if (component.typed.contains("ntasks") && request.tasks() > nodes.size())
    return fail("the list of nodes has {} entries, too few for {} tasks", nodes.size(), request.tasks());
  if (component.typed.contains("ntasks")) nodes.resize(request.tasks());

  std::map<std::string, std::uint32_t, decltype(&host_less)> counts{host_less};
  for (const std::string& node : nodes) ++counts[node];
  std::vector<std::string> names;
  for (const auto& [node, count] : counts) {
    names.push_back(node);
    request.add_tasks_by_node(count);
  }
  request.set_required_nodes(fold_hosts(names));
  request.set_tasks(static_cast<std::uint32_t>(nodes.size()));
  request.set_min_nodes(static_cast<std::uint32_t>(names.size()));
  request.set_max_nodes(request.min_nodes());
  request.clear_tasks_per_node();
  return nodes;
}

// What the command line says of a step's shape goes before what its job's variables say.
void settle_shape_in_job(Console& console, Component& component, bool shares_job) {
  pb::Request& request = *component.job.spec.mutable_request();
  const auto typed = [&](std::string_view name) { return component.typed.contains(name); };
  const bool is_a_look = component.is_interactive || (component.pty && typed("jobid"));
  component.overlap = component.overlap || is_a_look || component.is_launcher;
  if (!typed("ntasks") && request.has_tasks_per_node() &&
      (typed("nodes") || typed("ntasks-per-node") || typed("tasks-per-node")))
    request.clear_tasks();
  if (is_a_look && !typed("ntasks") && !typed("nodes")) {
    request.set_tasks(1);
    component.inherited_nodes = 0;
    component.is_launcher = true;
  }
  if (request.no_gres()) request.clear_gres();
  if (component.is_launcher) {
    // All that the job has, whatever its variables say of one task.
    if (!typed("cpus-per-task")) request.clear_cpus_per_task();
    if (!typed("gres") && !typed("gpus") && !typed("gpus-per-task")) request.clear_gres();
    request.clear_cpus_per_gpu();
    request.clear_tasks_per_gpu();
    request.clear_memory();
  }
  // Components that share one job get nodes of their own, and so no more than they need.
  if (shares_job && !request.has_min_nodes()) {
    request.set_min_nodes(1);
    request.set_max_nodes(kMaxHosts);
    request.set_use_min_nodes(true);
  }
  if (!request.has_min_nodes() && request.has_tasks() && request.tasks() < component.inherited_nodes &&
      !component.job.quiet)
    console.complain(format("srun: warning: can't run {0} processes on {1} nodes, setting nnodes to {0}",
                            request.tasks(), component.inherited_nodes));
}

Result<pb::StepRequest> request_step(Console& console, Component& component, bool shares_job, Words words) {
  TRY_ASSIGN(const std::vector<std::string> task_nodes, take_task_nodes(component));
  if (component.job_id) settle_shape_in_job(console, component, shares_job);
  TRY(settle_component(console, component));
  pb::JobSpec& spec = component.job.spec;
  const std::string& program = component.command.front();
  if (spec.terms().name().empty())
    spec.mutable_terms()->set_name(program.substr(program.rfind('/') + 1).substr(0, kMaxJobNameBytes));
  pb::Details& details = *spec.mutable_details();
  TRY(describe_origin(details, "srun", words));

  pb::StepRequest asked;
  pb::Step& step = *asked.mutable_step();
  step.set_name(component.is_interactive ? "interactive" : spec.terms().name());
  step.set_submit_host(details.submit_host());
  step.set_submit_line(details.submit_line());
  step.set_submit_pid(static_cast<std::uint32_t>(::getpid()));
  *step.mutable_binding() = component.job.binding;
  if (details.has_gpu_binding()) step.mutable_binding()->set_gpus(details.gpu_binding());
  if (details.has_sample_interval()) step.set_sample_interval(details.sample_interval());
  if (details.has_warning()) *step.mutable_warning() = details.warning();
  for (const std::string& node : task_nodes) asked.add_node_of_task(node);
  step.set_overlaps(component.overlap);
  if (!component.job_id) return asked;

  const pb::Request& request = *asked.mutable_request() = spec.request();
  asked.set_exact(
      !component.is_launcher &&
      component.exact.value_or(request.exclusive() || request.has_cpus_per_task() || request.has_cpus_per_gpu()));
  asked.set_is_launcher(component.is_launcher);
  asked.set_inherited_nodes(component.inherited_nodes);
  if (component.relative) asked.set_relative(*component.relative);
  if (component.het_group) asked.set_het_offset(*component.het_group);
  return asked;
}

}  // namespace

Result<pb::Attend> request_steps(Console& console, std::span<Component> components, Words words) {
  pb::Attend call;
  const std::optional<pb::JobRef>& job = components.front().job_id;
  for (Component& component : components) {
    if (component.job_id.has_value() != job.has_value()) return fail("--jobid must come before the first colon");
    if (!job && (component.het_group || component.relative))
      return fail("--het-group and --relative are for a step in a job that exists");
    pb::StepRequest& asked = *call.add_steps();
    TRY_ASSIGN(asked, request_step(console, component, components.size() > 1 && !component.het_group, words));
    if (!job && components.size() > 1) asked.set_het_offset(static_cast<std::uint32_t>(call.steps_size() - 1));
  }
  if (job) {
    *call.mutable_existing() = *job;
    return call;
  }
  TRY_ASSIGN(*call.mutable_submit(), submission_of(console, components, pb::Terms::FIRST_STEP, words));
  call.set_holds_job(true);
  return call;
}

}  // namespace sluice
