#include "commands/interactive/step_launch.h"

#include <fcntl.h>

#include "base/random.h"
#include "base/text.h"
#include "commands/environment.h"
#include "commands/interactive/allocation.h"
#include "commands/interactive/step_plan.h"
#include "model/file_pattern.h"
#include "model/step.h"
#include "model/variables.h"
#include "wire/task_files.h"

namespace sluice {
namespace {

bool is_all_tasks(std::string_view stream) {
  return stream.empty() || stream == "-" || equals_ignoring_case(stream, "all");
}

std::optional<std::string_view> value_in(std::string_view variables, std::string_view name) {
  for (const std::string_view entry : split(variables, {"\0", 1})) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::string own_variables(const Component& component) {
  const pb::Request& request = component.job.spec.request();
  Variables variables;
  if (request.has_cpus_per_task()) variables.set("SLURM_CPUS_PER_TASK", request.cpus_per_task());
  if (request.has_tasks_per_node()) variables.set("SLURM_NTASKS_PER_NODE", request.tasks_per_node());
  variables.append(thread_variables(request.cpus_per_task()));
  return variables.take();
}

}  // namespace

Result<StepLaunch> StepLaunch::prepare(Console& console, std::span<const Component> components) {
  StepLaunch launch;
  launch.components_ = components;
  for (const Component& component : components) {
    Prepared& prepared = launch.prepared_.emplace_back();
    TRY_ASSIGN(prepared.environment, capture_environment(component.job, component.command));
    if (component.multi_prog) {
      TRY_ASSIGN(prepared.programs, read_programs(component.command));
    }
  }
  const Component& first = components.front();
  pb::StepPlan& plan = launch.plan_;

  plan.set_unbuffered(first.unbuffered);
  launch.conduct_.survives_losses = first.job.spec.terms().survives_node_failure();
  // In a tree, a node that fails takes those below it along.
  if (first.fan_out || launch.conduct_.survives_losses) plan.set_fan_out(first.fan_out.value_or(UINT32_MAX));
  if (const auto size = first.pty ? window_size() : std::nullopt) {
    *plan.mutable_terminal() = *size;
  } else if (first.pty) {
    console.error("Not using a pseudo-terminal, disregarding --pty option");
  }
  return launch;
}

Result<> StepLaunch::fill_component(std::size_t index, const pb::Granted& granted) {
  const Component& options = components_[index];
  const pb::Details& details = options.job.spec.details();
  const pb::Granted::Component& job = granted.components(static_cast<int>(index));
  pb::StepPlan::Component& component = *plan_.mutable_components(static_cast<int>(index));
  pb::Environment& environment = *component.mutable_environment() = std::move(prepared_[index].environment);

  // Within the job, its variables are there already, and stay as the script has left them.
  std::string& variables = *environment.mutable_variables();
  if (surrounding_job() != job.job()) variables += job.variables();
  variables += step_variables(plan_, options.preserve_env);
  if (!options.preserve_env) variables += own_variables(options);

  component.set_work_dir(details.work_dir());
  component.set_search_path(std::string{environment_variable("PATH").value_or("")});
  component.set_append_output(details.has_append_output() ? details.append_output() : granted.rules().append_output());
  component.set_task_prolog(options.task_prolog.value_or(""));
  component.set_task_epilog(options.task_epilog.value_or(""));
  const auto of_job = [&](std::string_view name) { return value_in(job.variables(), name).value_or(""); };
  component.set_job_name(std::string{of_job("SLURM_JOB_NAME")});
  component.set_user(std::string{of_job("SLURM_JOB_USER")});
  if (const auto array = parse_number<std::uint32_t>(of_job("SLURM_ARRAY_JOB_ID"))) {
    component.set_array_job(*array);
    component.set_array_index(parse_number<std::uint32_t>(of_job("SLURM_ARRAY_TASK_ID")).value_or(0));
  }
  if (options.multi_prog) TRY(assign_programs(prepared_[index].programs, task_count(job.step()), component));
  return {};
}

// A stream goes to ours, from all tasks or from one, or to files. Each node opens those that differ by task or node,
// since they may be on its own disk, unless their lines are to be labelled.
Result<> StepLaunch::direct_output(std::size_t index, Lane lane) {
  const pb::Details& details = components_[index].job.spec.details();
  const bool follows_output =
      lane == Lane::kError && details.error().empty() && !parse_number<std::uint32_t>(details.output());
  const std::string& stream = lane == Lane::kOutput || follows_output ? details.output() : details.error();
  pb::StepPlan::Component& component = *plan_.mutable_components(static_cast<int>(index));
  if (is_all_tasks(stream) || plan_.has_terminal()) return {};
  if (stream == "/dev/null" || (differs_by_task(stream) && !components_.front().label)) {
    *(lane == Lane::kOutput ? component.mutable_output() : component.mutable_error()) = stream;
    return {};
  }
  const std::optional<std::uint32_t> only_task = parse_number<std::uint32_t>(stream);
  for (int part = 0; part < plan_.parts_size(); ++part) {
    if (plan_.parts(part).component() != index) continue;
    for (const std::uint32_t rank : plan_.parts(part).ranks()) {
      if (only_task && rank != *only_task) output_->discard(rank, lane);
      if (!only_task)
        TRY(output_->send_to_file(rank, lane, task_file(plan_, part, rank, stream), component.append_output()));
    }
  }
  return {};
}

Result<> StepLaunch::direct_input() {
  const std::string& stream = components_.front().job.spec.details().input();
  if (is_all_tasks(stream) || plan_.has_terminal()) return {};
  if (const auto task = parse_number<std::uint32_t>(stream)) {
    if (*task >= task_count(plan_)) return fail("--input={}: the step has no such task", stream);
    plan_.set_input_task(*task);
  } else if (stream == "/dev/null" || differs_by_task(stream)) {
    for (pb::StepPlan::Component& component : *plan_.mutable_components()) component.set_input(stream);
    conduct_.input = -1;
  } else {
    TRY_ASSIGN(input_file_, open_file(task_file(plan_, 0, 0, stream), O_RDONLY));
    conduct_.input = input_file_.get();
  }
  return {};
}

Result<> StepLaunch::lay_out(const pb::Granted& granted) {
  const Component& first = components_.front();
  for (const pb::Granted::Component& component : granted.components()) add_component(plan_, component.step());
  plan_.set_offers_pmix(first.mpi != "none");
  // MPICH is a world of one without PMI, and then a task may run any number of its programs. A PMI socket serves only
  // one.
  plan_.set_offers_pmi(plan_.offers_pmix() && (task_count(plan_) > 1 || !first.mpi.empty()));
  plan_.set_mpi_name(format("sluice.{}.{:016x}", step_label(plan_.parts(0).run()), random_number()));
  output_.emplace(task_count(plan_), first.label && !plan_.has_terminal());
  for (std::size_t index = 0; index < components_.size(); ++index) {
    TRY(fill_component(index, granted));
    for (const Lane lane : {Lane::kOutput, Lane::kError}) TRY(direct_output(index, lane));
  }
  TRY(direct_input());

  const pb::StepRules& rules = granted.rules();
  conduct_.quiet = first.job.quiet;
  conduct_.is_raw = plan_.has_terminal();
  conduct_.kill_on_bad_exit = first.kill_on_bad_exit.value_or(rules.kill_on_bad_exit());
  conduct_.wait = first.wait.value_or(Seconds{rules.wait_time()});
  conduct_.terminates_gently = first.job_id && environment_variable("SLURMD_NODENAME");
  if (first.disable_status) conduct_.on_interrupt = StepConduct::Interrupt::kPassOn;
  if (first.quit_on_interrupt) conduct_.on_interrupt = StepConduct::Interrupt::kQuit;
  return {};
}

}  // namespace sluice
