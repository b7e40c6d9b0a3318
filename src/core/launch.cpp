#include "core/launch.h"

#include <algorithm>

#include "base/host_list.h"
#include "core/het_variables.h"
#include "core/job_variables.h"
#include "core/life_cycle.h"
#include "core/steps.h"

namespace sluice {
namespace {

std::string_view stop_cause(const pb::Run& run) {
  if (run.stopping_as() == pb::JOB_NODE_FAIL) return "DUE TO NODE FAILURE";
  if (run.stopping_as() == pb::JOB_TIMEOUT) return "DUE TO TIME LIMIT";
  return run.requeue_after() ? "DUE TO JOB REQUEUE" : "";
}

pb::Control control_of(const State& state, const Job& job, Seconds kill_wait) {
  const pb::Run& run = job.record.run();
  pb::Control control;
  *control.mutable_run() = run_id_of(job);
  control.set_kill_wait(static_cast<std::uint32_t>(kill_wait.count()));
  if (job.is_completing()) {
    control.set_stop(true);
    control.set_stop_cause(std::string{stop_cause(run)});
  } else if (run.has_suspended_since()) {
    control.set_suspended(true);
  } else if (const Time limit = job.limit_time(state.now); limit < kNever) {
    control.set_limit_time(epoch_seconds(limit));
    control.set_stop_time(epoch_seconds(stop_time(state, job)));
  }
  return control;
}

// What a script's launch and a step's have in common.
pb::Launch common_launch(const State& state, const Job& job, const pb::Details& details) {
  const Config& config = state.config;
  pb::Launch launch;
  *launch.mutable_owner() = *job.owner;
  launch.set_propagated_limits(config.propagated_limits);
  launch.set_sample_interval(details.has_sample_interval()
                                 ? details.sample_interval()
                                 : static_cast<std::uint32_t>(config.sample_interval.count()));
  if (!config.task_prolog.empty()) launch.set_task_prolog(config.task_prolog);
  if (!config.task_epilog.empty()) launch.set_task_epilog(config.task_epilog);
  return launch;
}

// A job's --signal is for the steps that run when it is due. One that is due from the job's start is for its first.
bool is_warned_with_job(const Job& job, const pb::Warning& warning, const pb::Step& step) {
  constexpr Seconds kFirstMoments{5};
  const Time start = to_time(step.start_time());
  return warning.has_signal() && !warning.to_batch_shell() &&
         (job.limit_time(start) - Seconds{warning.seconds_before_end()} > start ||
          start <= to_time(job.record.run().start_time()) + kFirstMoments);
}

}  // namespace

pb::RunId run_id_of(const Job& job) {
  pb::RunId id;
  id.set_job(job.record.id());
  id.set_number(job.record.restarts());
  return id;
}

Time stop_time(const State& state, const Job& job) {
  Seconds overtime = state.config.over_time_limit;
  if (const auto id = state.inventory().find_partition(job.partition())) {
    const pb::Partition& partition = state.inventory().partition(*id);
    if (partition.has_over_time_limit()) overtime = Seconds{partition.over_time_limit()};
  }
  return std::min(job.limit_time(state.now) + overtime, kNever);
}

std::string allocation_variables(State& state, const Job& job) {
  const ArrayState* array = state.jobs.array_of(job);
  Variables variables;
  variables.append(job_variables(job, job.details(), array != nullptr ? &array->indices : nullptr, state.inventory()));
  add_het_variables(components_of(state, job), state.inventory(), variables);
  return variables.take();
}

void send_launch(State& state, const Job& job) {
  const pb::Details details = job.details();
  StreamPaths streams = stream_paths(job, details);

  pb::Order order;
  pb::Launch& launch = *order.mutable_launch() = common_launch(state, job, details);
  *launch.mutable_control() = control_of(state, job, state.config.kill_wait);
  *launch.mutable_job_share() = job.record.run().shares(0);
  launch.set_work_dir(details.work_dir());
  launch.set_input(std::move(streams.input));
  launch.set_output(std::move(streams.output));
  launch.set_error(std::move(streams.error));
  launch.set_append_output(details.has_append_output() ? details.append_output() : state.config.job_file_append);
  if (details.warning().to_batch_shell()) *launch.mutable_warning() = details.warning();
  launch.set_script(details.script_digest());
  launch.set_environment(details.environment_digest());
  launch.set_job_variables(allocation_variables(state, job) + script_variables(job));
  launch.set_default_variables(default_variables(job));
  state.order(state.batch_host(job), std::move(order));
}

void send_step_launch(State& state, const Job& job, const pb::Step& step, std::optional<int> only_share) {
  const pb::Details details = job.details();
  pb::Order order;
  pb::Launch& launch = *order.mutable_launch() = common_launch(state, job, details);
  *launch.mutable_control() = step_control(state, job, step, state.config.kill_wait);
  *launch.mutable_binding() = step.binding();
  if (!step.binding().has_gpus() && details.has_gpu_binding())
    launch.mutable_binding()->set_gpus(details.gpu_binding());
  if (const auto partition = state.inventory().find_partition(job.partition()))
    launch.set_partition_binding(state.inventory().partition(*partition).cpu_binding());
  if (step.has_sample_interval()) launch.set_sample_interval(step.sample_interval());
  if (is_warned_with_job(job, details.warning(), step)) *launch.mutable_warning() = details.warning();
  if (step.has_warning()) *launch.mutable_warning() = step.warning();

  for (int place = 0; place < step.shares_size(); ++place) {
    if (only_share && place != *only_share) continue;
    const pb::Share& share = *launch.mutable_share() = step.shares(place);
    *launch.mutable_job_share() =
        *std::ranges::lower_bound(job.record.run().shares(), share.node(), host_less, &pb::Share::node);
    state.order(state.inventory().find_node(share.node()).value(), order);
  }
}

void send_control(State& state, const Job& job, Seconds kill_wait) {
  if (!job.has_script() || job.record.run().awaits_steps()) return;
  pb::Order order;
  *order.mutable_control() = control_of(state, job, kill_wait);
  state.order(state.batch_host(job), std::move(order));
}

pb::Control step_control(const State& state, const Job& job, const pb::Step& step, Seconds kill_wait) {
  pb::Control control = control_of(state, job, kill_wait);
  *control.mutable_run() = step.id();
  if (step.is_stopping()) control.set_stop(true);
  if (!step.has_time_limit() || control.stop() || control.suspended()) return control;
  const std::int64_t own =
      step.start_time() + step.time_limit() + job.record.run().suspended_for() - step.suspended_for();
  control.set_limit_time(control.has_limit_time() ? std::min(own, control.limit_time()) : own);
  control.set_stop_time(control.has_stop_time() ? std::min(own, control.stop_time()) : own);
  return control;
}

void send_step_control(State& state, const Job& job, const pb::Step& step, Seconds kill_wait) {
  pb::Order order;
  *order.mutable_control() = step_control(state, job, step, kill_wait);
  order_step(state, step, order);
}

}  // namespace sluice
