#include "core/launch.h"

#include "core/job_variables.h"

namespace sluice {
namespace {

pb::Control control_of(const State& state, const Job& job, Seconds kill_wait) {
  const pb::Run& run = job.record.run();
  pb::Control control;
  *control.mutable_run() = run_id_of(job);
  control.set_kill_wait(static_cast<std::uint32_t>(kill_wait.count()));
  if (run.has_stopping_as()) {
    control.set_stop(true);
    if (run.requeue_after()) control.set_stop_cause("DUE TO JOB REQUEUE");
    if (run.stopping_as() == pb::JOB_NODE_FAIL) control.set_stop_cause("DUE TO NODE FAILURE");
  } else if (run.has_suspended_since()) {
    control.set_suspended(true);
  } else if (const Time limit = job.limit_time(state.now); limit < kNever) {
    Seconds overtime = state.config.over_time_limit;
    if (const auto id = state.inventory().find_partition(run.partition())) {
      const pb::Partition& partition = state.inventory().partition(*id);
      if (partition.has_over_time_limit()) overtime = Seconds{partition.over_time_limit()};
    }
    control.set_limit_time(epoch_seconds(limit));
    control.set_stop_time(epoch_seconds(limit + overtime));
  }
  return control;
}

}  // namespace

pb::RunId run_id_of(const Job& job) {
  pb::RunId id;
  id.set_job(job.record.id());
  id.set_number(job.record.restarts());
  return id;
}

void send_launch(State& state, const Job& job) {
  const pb::Details details = job.details();
  StreamPaths streams = stream_paths(job, details);
  pb::Order order;
  pb::Launch& launch = *order.mutable_launch();
  *launch.mutable_control() = control_of(state, job, state.config.kill_wait);
  *launch.mutable_owner() = *job.owner;
  launch.set_work_dir(details.work_dir());
  launch.set_input(std::move(streams.input));
  launch.set_output(std::move(streams.output));
  launch.set_error(std::move(streams.error));
  launch.set_append_output(details.has_append_output() ? details.append_output() : state.config.job_file_append);
  if (details.has_warning()) *launch.mutable_warning() = details.warning();
  launch.set_propagated_limits(state.config.propagated_limits);
  *launch.mutable_job_share() = job.record.run().shares(0);
  launch.set_sample_interval(details.has_sample_interval()
                                 ? details.sample_interval()
                                 : static_cast<std::uint32_t>(state.config.sample_interval.count()));
  launch.set_script(details.script_digest());
  launch.set_environment(details.environment_digest());

  const ArrayState* array = state.jobs.array_of(job);
  launch.set_job_variables(
      job_variables(job, details, array != nullptr ? &array->indices : nullptr, state.config.cluster_name) +
      script_variables(job));
  launch.set_default_variables(default_variables(job));
  state.order(state.batch_host(job), std::move(order));
}

void send_control(State& state, const Job& job, Seconds kill_wait) {
  pb::Order order;
  *order.mutable_control() = control_of(state, job, kill_wait);
  state.order(state.batch_host(job), std::move(order));
}

}  // namespace sluice
