#include "core/steps.h"

#include <algorithm>
#include <array>

#include "base/host_list.h"
#include "core/launch.h"
#include "core/life_cycle.h"
#include "model/step.h"
#include "model/usage.h"

namespace sluice {
namespace {

using Outcome = pb::Outcome;

StepTable::key_type table_key(const pb::RunId& id) { return {JobId{id.job()}, id.step()}; }

// What the step does not say for itself, it has from its job.
void inherit_binding(const Job& job, const pb::Request& asked, pb::Binding& binding) {
  const pb::Request& own = *job.request;
  const auto either = [&](std::uint32_t (pb::Request::*count)() const) {
    return (asked.*count)() > 0 ? (asked.*count)() : (own.*count)();
  };
  if (asked.cpus_per_task() > 0) binding.set_cpus_per_task(asked.cpus_per_task());
  if (const auto threads = either(&pb::Request::threads_per_core)) binding.set_threads_per_core(threads);
  if (const auto tasks = either(&pb::Request::tasks_per_core)) binding.set_tasks_per_core(tasks);
  if (const auto tasks = either(&pb::Request::tasks_per_gpu)) binding.set_tasks_per_gpu(tasks);
  for (const pb::GresRequest& gres : asked.gres()) {
    if (gres.name() == "gpu" && gres.per() == pb::GresRequest::TASK)
      binding.set_gpus_per_task(binding.gpus_per_task() + static_cast<std::uint32_t>(gres.count()));
  }
}

void add_outcome(Outcome& total, const Outcome& part) {
  // A later kind says more about why the step ended than an earlier one.
  constexpr std::array kByWeight{Outcome::EXITED,    Outcome::NOT_STARTED,   Outcome::STOPPED,
                                 Outcome::TIMED_OUT, Outcome::OUT_OF_MEMORY, Outcome::LOST};
  const bool weighs_more = std::ranges::find(kByWeight, part.kind()) > std::ranges::find(kByWeight, total.kind());
  if (weighs_more) total.set_kind(part.kind());
  if (part.has_cause() && (weighs_more || !total.has_cause())) total.set_cause(part.cause());
  if (std::pair{part.exit_status(), part.signal()} > std::pair{total.exit_status(), total.signal()}) {
    total.set_exit_status(part.exit_status());
    total.set_signal(part.signal());
  }
  total.set_end_time(std::max(total.end_time(), part.end_time()));
  if (part.has_usage()) add_usage(*total.mutable_usage(), part.usage());
}

pb::JobState verdict_on(const pb::Step& step) {
  const Outcome& outcome = step.outcome();
  switch (outcome.kind()) {
    case Outcome::LOST: return pb::JOB_NODE_FAIL;
    case Outcome::OUT_OF_MEMORY: return pb::JOB_OUT_OF_MEMORY;
    case Outcome::TIMED_OUT: return step.has_time_limit() ? pb::JOB_TIMEOUT : pb::JOB_CANCELLED;
    case Outcome::STOPPED: return pb::JOB_CANCELLED;
    case Outcome::NOT_STARTED: return pb::JOB_FAILED;
    case Outcome::EXITED: break;
  }
  if (outcome.exit_status() != 0) return pb::JOB_FAILED;
  return outcome.signal() != 0 ? pb::JOB_CANCELLED : pb::JOB_COMPLETED;
}

void count_in_job(pb::Run& run, const pb::Step& step) {
  Outcome part = step.outcome();
  if (part.kind() != Outcome::OUT_OF_MEMORY) {
    part.clear_kind();
    part.clear_cause();
  }
  add_outcome(*run.mutable_steps_outcome(), part);
}

void finish_step(State& state, pb::Step step) {
  const StepTable::key_type key = table_key(step.id());
  state.steps.erase(key);
  state.changed_steps.erase(key);
  Job job = *state.jobs.find(key.first);
  const std::int64_t now = epoch_seconds(state.now);

  step.set_state(verdict_on(step));
  step.set_end_time(
      std::max(step.outcome().end_time() > 0 ? std::min(step.outcome().end_time(), now) : now, step.start_time()));
  step.set_suspended_for(job.record.run().suspended_for() - step.suspended_for());
  step.clear_ended_shares();
  if (is_listed(step)) count_in_job(*job.record.mutable_run(), step);
  state.stirs.push_back({job.het_leader(), step.key()});
  Outcome outcome = step.outcome();
  const bool was_cancelled = step.has_cancelled_by();
  const std::uint32_t canceller = step.cancelled_by();
  state.effects.changes.steps[{key_of(job), key.second}] = std::make_shared<const pb::Step>(std::move(step));

  pb::Run& run = *job.record.mutable_run();
  if (key.second == 0 && job.record.terms().ends_with() == pb::Terms::FIRST_STEP) {
    if (outcome.kind() == Outcome::STOPPED && !run.has_stopping_as()) {
      run.set_stopping_as(pb::JOB_CANCELLED);
      job.record.set_cancelled_by(was_cancelled ? canceller : job.owner->uid());
    }
    outcome.clear_usage();
    conclude(state, std::move(job), std::move(outcome));
  } else if (run.awaits_steps() && live_steps(state, key.first).empty()) {
    outcome = run.outcome();
    conclude(state, std::move(job), std::move(outcome));
  } else {
    state.save(std::move(job));
  }
}

}  // namespace

std::vector<pb::Step*> live_steps(State& state, JobId job) {
  std::vector<pb::Step*> steps;
  for (auto step = state.steps.lower_bound({job, 0}); step != state.steps.end() && step->first.first == job; ++step)
    steps.push_back(&step->second);
  return steps;
}

pb::Step* find_live_step(State& state, const pb::RunId& id) {
  const auto found = state.steps.find(table_key(id));
  return found != state.steps.end() && found->second.id().number() == id.number() ? &found->second : nullptr;
}

std::uint32_t next_step_number(const State& state, const Job& job, bool is_unlisted) {
  std::uint32_t begun = 0;
  for (const JobPtr& each : components_of(state, job))
    begun = std::max(begun, is_unlisted ? each->record.run().unlisted_steps_begun() : each->record.run().steps_begun());
  return is_unlisted ? kFirstUnlistedStep + begun : begun;
}

void start_step(State& state, JobId id, std::uint32_t number, const pb::StepRequest& asked, StepLayout layout,
                std::uint64_t key) {
  Job job = *state.jobs.find(id);
  pb::Run& run = *job.record.mutable_run();
  number >= kFirstUnlistedStep ? run.set_unlisted_steps_begun(number - kFirstUnlistedStep + 1)
                               : run.set_steps_begun(number + 1);

  pb::Step& step = state.steps[{id, number}];
  *step.mutable_id() = run_id_of(job);
  step.mutable_id()->set_step(number);
  step.set_key(key);
  step.set_start_time(epoch_seconds(state.now));
  step.set_suspended_for(run.suspended_for());
  step.set_shares_memory(layout.shares_memory);
  step.mutable_share_of_task()->Add(layout.share_of_task.begin(), layout.share_of_task.end());
  std::vector<std::string> nodes;
  for (pb::Share& share : layout.shares) {
    nodes.push_back(share.node());
    *step.add_shares() = std::move(share);
  }
  step.set_node_list(fold_hosts(nodes));

  const pb::Step& given = asked.step();
  step.set_name(given.name());
  step.set_overlaps(given.overlaps());
  step.set_submit_host(given.submit_host());
  step.set_submit_pid(given.submit_pid());
  step.set_submit_line(given.submit_line());
  if (given.has_sample_interval()) step.set_sample_interval(given.sample_interval());
  if (given.has_warning()) *step.mutable_warning() = given.warning();
  if (const std::int64_t limit = asked.request().time_limit(); limit > 0 && Seconds{limit} < kUnlimited)
    step.set_time_limit(limit);
  *step.mutable_binding() = given.binding();
  step.mutable_binding()->clear_gpus_per_task();
  inherit_binding(job, asked.has_request() ? asked.request() : *job.request, *step.mutable_binding());

  state.changed_steps.insert({id, number});
  send_step_launch(state, *state.save(std::move(job)), step);
}

void stop_step(State& state, pb::Step& step, Seconds kill_wait) {
  step.set_is_stopping(true);
  state.changed_steps.insert(table_key(step.id()));
  send_step_control(state, *state.jobs.find(JobId{step.id().job()}), step, kill_wait);
}

std::optional<int> open_share(const pb::Step& step, std::string_view node) {
  const auto share = std::ranges::lower_bound(step.shares(), node, host_less,
                                              [](const pb::Share& each) -> std::string_view { return each.node(); });
  if (share == step.shares().end() || share->node() != node) return std::nullopt;
  const auto place = static_cast<std::uint32_t>(share - step.shares().begin());
  if (std::ranges::binary_search(step.ended_shares(), place)) return std::nullopt;
  return static_cast<int>(place);
}

void end_share(State& state, pb::Step& step, int share, const pb::Outcome& outcome) {
  add_outcome(*step.mutable_outcome(), outcome);
  auto& ended = *step.mutable_ended_shares();
  ended.Add(static_cast<std::uint32_t>(share));
  std::inplace_merge(ended.begin(), ended.end() - 1, ended.end());
  if (ended.size() == step.shares_size()) return finish_step(state, std::move(step));
  state.changed_steps.insert(table_key(step.id()));
}

void order_step(State& state, const pb::Step& step, const pb::Order& order) {
  for (const pb::Share& share : step.shares()) {
    if (open_share(step, share.node())) state.order(state.inventory().find_node(share.node()).value(), order);
  }
}

}  // namespace sluice
