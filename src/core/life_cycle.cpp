#include "core/life_cycle.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/het_jobs.h"
#include "core/launch.h"
#include "core/mail.h"
#include "core/shares.h"
#include "core/steps.h"

namespace sluice {
namespace {

Ticket ticket_of(const Job& job) {
  return {.priority = job.priority(),
          .submit_time = static_cast<std::uint32_t>(job.record.submit_time()),
          .submission = raw(job.submission_id()),
          .array_index = queue_index(job),
          .job = job.id()};
}

void leave_queue(State& state, const Job& job) {
  claim_starts(state, job, 0);
  state.scheduler.withdraw(job.id());
  state.alarms.set(job.id(), kNever);
}

void review_pending(State& state, const Job& job) {
  if (job.record.has_het() && !keep_in_step(state, job)) return;
  if (state.now > latest_start(job)) return finish(state, job, pb::JOB_DEADLINE, pb::REASON_DEADLINE);
  if (split_by_counterparts(state, job)) return;

  const pb::JobRecord& record = job.record;
  const DependencyCheck dependencies = check_dependencies(state, job);
  const bool is_blocked = job.is_held() || !dependencies.open.conditions().empty();
  const Time begin = to_time(record.terms().begin_time());
  pb::Reason reason = pb::REASON_NONE;
  if (job.is_held()) {
    reason = record.hold();
  } else if (is_blocked) {
    reason = dependencies.hopeless ? pb::REASON_DEPENDENCY_NEVER_SATISFIED : pb::REASON_DEPENDENCY;
  } else if (begin > state.now) {
    reason = pb::REASON_BEGIN_TIME;
  }
  const std::uint32_t tasks = job.is_task_range() ? job.task_range().size() : 1;
  const std::uint32_t starts = claim_starts(state, job, reason == pb::REASON_NONE ? tasks : 0);
  if (reason == pb::REASON_NONE && starts == 0) reason = pb::REASON_ARRAY_TASK_LIMIT;

  std::int64_t eligible = is_blocked ? 0 : record.eligible_time();
  if (!is_blocked && (eligible == 0 || begin > state.now || to_time(eligible) > state.now)) {
    eligible = epoch_seconds(std::max(begin, state.now));
  }
  const bool conditions_changed =
      record.has_dependencies() && dependencies.open.SerializeAsString() != record.dependencies().SerializeAsString();
  JobPtr current = state.jobs.find(job.id());
  if (conditions_changed || reason != record.reason() || eligible != record.eligible_time()) {
    Job changed = job;
    changed.record.set_reason(reason);
    changed.record.clear_eligible_time();
    if (eligible != 0) changed.record.set_eligible_time(eligible);
    delete changed.record.release_dependencies();
    if (!dependencies.open.conditions().empty()) *changed.record.mutable_dependencies() = dependencies.open;
    current = state.save(std::move(changed));
  }

  if (dependencies.hopeless && conditions_changed) mail_event(state, *current, pb::MAIL_INVALID_DEPEND);
  if (dependencies.hopeless && record.terms().kill_on_invalid_dependency()) {
    return finish(state, *current, pb::JOB_CANCELLED, pb::REASON_DEPENDENCY);
  }
  state.scheduler.enqueue(ticket_of(job), job.request, starts, job.record.het());
  state.alarms.set(
      job.id(), std::min({begin > state.now ? begin : kNever, dependencies.recheck, latest_start(job) + Seconds{1}}));
}

pb::Run run_of(State& state, const pb::Request& request, const Start& start) {
  pb::Run run;
  run.set_partition(state.inventory().partition(start.partition).name());
  run.set_start_time(epoch_seconds(state.now));
  run.set_time_limit(start.time_limit.count());
  if (start.backfilled) run.set_backfilled(true);
  give_shares(state, request, start.booking.allocation, run);

  return run;
}

std::pair<pb::JobState, pb::Reason> verdict_on(const pb::Run& run) {
  const pb::Outcome& outcome = run.outcome();
  if (run.stopping_as() == pb::JOB_NODE_FAIL) return {pb::JOB_NODE_FAIL, pb::REASON_NODE_DOWN};
  if (run.stopping_as() == pb::JOB_TIMEOUT) return {pb::JOB_TIMEOUT, pb::REASON_TIME_LIMIT};
  if (run.has_stopping_as()) return {run.stopping_as(), pb::REASON_NONE};
  switch (outcome.kind()) {
    case pb::Outcome::TIMED_OUT: return {pb::JOB_TIMEOUT, pb::REASON_TIME_LIMIT};
    case pb::Outcome::OUT_OF_MEMORY: return {pb::JOB_OUT_OF_MEMORY, pb::REASON_OUT_OF_MEMORY};
    case pb::Outcome::NOT_STARTED: return {pb::JOB_FAILED, pb::REASON_LAUNCH_FAILURE};
    case pb::Outcome::STOPPED:
    case pb::Outcome::LOST: return {pb::JOB_NODE_FAIL, pb::REASON_NODE_DOWN};
    case pb::Outcome::EXITED: break;
  }
  const bool has_failed = outcome.signal() != 0 || outcome.exit_status() != 0;
  if (has_failed && run.steps_outcome().kind() == pb::Outcome::OUT_OF_MEMORY)
    return {pb::JOB_OUT_OF_MEMORY, pb::REASON_OUT_OF_MEMORY};
  if (outcome.signal() != 0) return {pb::JOB_FAILED, pb::REASON_RAISED_SIGNAL};
  if (outcome.exit_status() != 0) return {pb::JOB_FAILED, pb::REASON_NON_ZERO_EXIT_CODE};
  return {pb::JOB_COMPLETED, pb::REASON_NONE};
}

bool is_listed(const std::vector<std::uint32_t>& statuses, const pb::Run& run) {
  return !run.has_stopping_as() && run.outcome().kind() == pb::Outcome::EXITED && run.outcome().signal() == 0 &&
         std::ranges::find(statuses, run.outcome().exit_status()) != statuses.end();
}

void mark_ended(const State& state, Job& job, pb::JobState final_state, pb::Reason reason) {
  job.record.set_state(final_state);
  job.record.set_reason(reason);
  // The node's own time, since its report may have waited for the controller.
  const pb::Run& run = job.record.run();
  const std::int64_t now = epoch_seconds(state.now);
  job.record.set_end_time(
      std::max(run.outcome().has_end_time() ? std::min(run.outcome().end_time(), now) : now, run.start_time()));
}

// The other components of a heterogeneous job share the fate of its leader, except srun's, which each have a step.
void end_components(State& state, const Job& leader, pb::JobState final_state, bool requeues) {
  if (leader.het_size() == 1 || leader.record.het().offset() > 0 ||
      (leader.record.terms().ends_with() == pb::Terms::FIRST_STEP && leader.record.run().steps_begun() > 0))
    return;
  const bool was_stopped = requeues || leader.record.run().has_stopping_as() || final_state == pb::JOB_TIMEOUT ||
                           final_state == pb::JOB_NODE_FAIL;
  for (const JobPtr& component : components_of(state, leader)) {
    if (component->id() == leader.id()) continue;
    Job job = *component;
    if (leader.record.has_cancelled_by() && !job.record.has_cancelled_by())
      job.record.set_cancelled_by(leader.record.cancelled_by());
    if (job.has_ended() && requeues) {
      return_to_queue(state, std::move(job));
    } else if (job.is_on_nodes() && was_stopped) {
      stop(state, std::move(job),
           {.as = requeues ? pb::JOB_REQUEUED : final_state, .requeue = requeues, .kill_wait = state.config.kill_wait});
    } else if (job.is_on_nodes() && !job.is_completing()) {
      pb::Outcome outcome;
      outcome.set_exit_status(leader.record.run().outcome().exit_status());
      outcome.set_signal(leader.record.run().outcome().signal());
      conclude(state, std::move(job), std::move(outcome));
    }
  }
}

void end_run(State& state, Job job) {
  const pb::Run& run = job.record.run();
  const auto [final_state, reason] = verdict_on(run);
  const bool held_by_status = job.has_script() && is_listed(state.config.requeue_exit_hold, run);
  const bool automatic = job.has_script() && (final_state == pb::JOB_NODE_FAIL || held_by_status ||
                                              is_listed(state.config.requeue_exit, run));
  const bool requeues = (automatic || run.requeue_after()) && can_requeue(job);
  end_components(state, job, final_state, requeues);
  if (!requeues)
    return finish(state, std::move(job), final_state == pb::JOB_REQUEUED ? pb::JOB_CANCELLED : final_state, reason);

  Job past = job;
  mark_ended(state, past, final_state == pb::JOB_NODE_FAIL ? final_state : pb::JOB_REQUEUED, reason);
  mail_event(state, past, pb::MAIL_REQUEUE);
  state.effects.changes.jobs[key_of(job)] = std::make_shared<const Job>(std::move(past));

  if (automatic) job.record.set_automatic_requeues(job.record.automatic_requeues() + 1);
  if (held_by_status) job.record.set_hold(pb::REASON_HELD_SPECIAL_EXIT);
  if (job.record.automatic_requeues() > state.config.max_batch_requeue)
    job.record.set_hold(pb::REASON_HELD_MAX_REQUEUE);
  return_to_queue(state, std::move(job));
}

}  // namespace

Time latest_start(const Job& job) {
  if (job.record.terms().deadline() == 0) return kNever;
  const pb::Request& request = *job.request;
  const bool is_open_ended = request.time_limit_is_default() || job.time_limit() >= kUnlimited;
  const Seconds needed = request.time_min() > 0 ? Seconds{request.time_min()}
                         : is_open_ended        ? Seconds{60}
                                                : job.time_limit();
  return to_time(job.record.terms().deadline()) - needed;
}

void review(State& state, JobId id) {
  const JobPtr job = state.jobs.find(id);
  if (!job || job->has_ended()) return;
  if (job->is_pending()) return review_pending(state, *job);
  // With no script, no supervisor is sure to be there at the time limit.
  const bool is_ours_to_stop = !job->has_script() && job->shown_state() == pb::JOB_RUNNING;
  const Time due = is_ours_to_stop ? stop_time(state, *job) + Seconds{1} : kNever;
  if (due <= state.now)
    return stop(state, *job, {.as = pb::JOB_TIMEOUT, .yields_to_own_end = true, .kill_wait = state.config.kill_wait});
  state.alarms.set(id, std::min(due, mail_time_warnings(state, *job)));
}

std::vector<JobPtr> components_of(const State& state, const Job& job) {
  std::vector<JobPtr> components;
  for (std::uint32_t offset = 0; offset < job.het_size(); ++offset) {
    JobPtr component = state.jobs.find(JobId{raw(job.het_leader()) + offset});
    if (component && component->het_leader() == job.het_leader()) components.push_back(std::move(component));
  }
  return components;
}

void start(State& state, Start start) {
  const JobPtr queued = state.jobs.find(start.job);
  Job job = queued->is_task_range() ? split_off(state, *queued, queued->task_range().front()) : *queued;
  if (job.request->partitions().contains(',')) {
    job.request = state.requests.intern(state.scheduler.inventory().as_granted(*job.request, start.partition));
  }
  if (const std::int64_t deadline = job.record.terms().deadline(); deadline != 0) {
    start.time_limit =
        std::min<Seconds>(start.time_limit, std::chrono::floor<std::chrono::minutes>(to_time(deadline) - state.now));
  }
  job.record.set_state(pb::JOB_RUNNING);
  job.record.clear_reason();
  *job.record.mutable_run() = run_of(state, *job.request, start);
  state.hold_booking(job.id(), std::move(start.booking));
  const JobPtr running = state.save(std::move(job));

  if (ArrayState* array = state.jobs.array_of(*running)) {
    use_start(*array, start.job);
    if (array->record.throttle() > 0) state.to_review.add(start.job);
  }
  if (running->has_script()) send_launch(state, *running);
  mail_event(state, *running, pb::MAIL_BEGIN);
  review(state, running->id());
  wake_dependents(state, *running);
}

void finish(State& state, Job job, pb::JobState final_state, pb::Reason reason) {
  mark_ended(state, job, final_state, reason);
  const JobPtr ended = state.save(std::move(job));
  leave_queue(state, *ended);

  if (ArrayState* array = state.jobs.array_of(*ended)) {
    count_ending(state, *array, *ended);
    if (array->has_ended())
      state.effects.endings.push_back({ended->submission_id(), array->record.worst_exit_status()});
  } else {
    state.effects.endings.push_back({ended->id(), ended->wait_status()});
  }
  mail_ending(state, *ended);
  review_components(state, *ended);
  wake_dependents(state, *ended);
}

void save_and_control(State& state, Job job) {
  const JobPtr saved = state.save(std::move(job));
  send_control(state, *saved, state.config.kill_wait);
  for (const pb::Step* step : live_steps(state, saved->id()))
    send_step_control(state, *saved, *step, state.config.kill_wait);
  state.to_review.add(saved->id());
}

void stop(State& state, Job job, const Stop& how) {
  pb::Run& run = *job.record.mutable_run();
  // What has ended by itself stays as it ended, though it may be run again. Only its steps are left to stop.
  if (!run.awaits_steps() || run.has_stopping_as() || (how.requeue && !how.yields_to_own_end)) {
    run.set_stopping_as(how.as);
    run.set_requeue_after(how.requeue);
    run.set_stop_yields_to_own_end(how.yields_to_own_end);
  }
  const JobPtr saved = state.save(std::move(job));
  send_control(state, *saved, how.kill_wait);
  for (pb::Step* step : live_steps(state, saved->id())) stop_step(state, *step, how.kill_wait);
  if (saved->has_script() || saved->record.run().awaits_steps()) return;
  pb::Outcome outcome;
  outcome.set_kind(pb::Outcome::STOPPED);
  conclude(state, *saved, std::move(outcome));
}

bool can_requeue(const Job& job) {
  return job.is_batch() && job.record.terms().requeue() && job.record.restarts() < kLastRunNumber &&
         !job.is_task_range();
}

void return_to_queue(State& state, Job job) {
  pb::JobRecord& record = job.record;
  record.set_state(pb::JOB_PENDING);
  record.set_restarts(record.restarts() + 1);
  record.set_submit_time(epoch_seconds(state.now));
  delete record.release_run();
  record.clear_reason();
  record.clear_end_time();
  record.clear_eligible_time();
  record.clear_cancelled_by();
  if (ArrayState* array = state.jobs.array_of(job)) {
    count_return(state, *array, job);
    job.array_throttle = array->record.throttle();
  }
  const JobPtr pending = state.save(std::move(job));
  state.to_review.add(pending->id());
  wake_dependents(state, *pending);
}

void conclude(State& state, Job job, pb::Outcome outcome) {
  pb::Run& run = *job.record.mutable_run();
  if (run.stop_yields_to_own_end() && outcome.kind() != pb::Outcome::STOPPED) {
    run.clear_stopping_as();
    run.clear_requeue_after();
  }
  // The controller's own note of why it stopped the run stays.
  if (outcome.cause().empty() && !run.outcome().cause().empty()) outcome.set_cause(run.outcome().cause());
  *run.mutable_outcome() = std::move(outcome);
  run.set_awaits_steps(!live_steps(state, job.id()).empty());
  if (!run.awaits_steps()) return end_run(state, std::move(job));
  const JobPtr saved = state.save(std::move(job));
  for (pb::Step* step : live_steps(state, saved->id())) {
    if (!step->is_stopping()) stop_step(state, *step, state.config.kill_wait);
  }
}

void give_up(State& state, Job job, std::string cause) {
  pb::Outcome outcome;
  outcome.set_kind(pb::Outcome::LOST);
  outcome.set_cause(std::move(cause));
  conclude(state, std::move(job), std::move(outcome));
}

}  // namespace sluice
