#include "core/job_commands.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"
#include "core/admission.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/launch.h"
#include "core/life_cycle.h"
#include "core/selection.h"
#include "core/steps.h"
#include "model/messages.h"
#include "model/problem.h"
#include "model/step.h"

namespace sluice {
namespace {

using Verb = pb::ChangeJobs;

struct Command {
  State& state;
  const Caller& caller;
  const pb::ChangeJobs& call;
  std::string_view step;  // As named: "batch", a number, or nothing.
};

Result<> save_and_review(State& state, Job job) {
  state.to_review.add(state.save(std::move(job))->id());
  return {};
}

void signal_run(const Command& command, const pb::RunId& run, bool whole_job, pb::Order& order) {
  *order.mutable_signal()->mutable_run() = run;
  order.mutable_signal()->set_signal(command.call.signal());
  order.mutable_signal()->set_whole_job(whole_job);
}

void signal_step(const Command& command, const pb::Step& step) {
  pb::Order order;
  signal_run(command, step.id(), true, order);
  order_step(command.state, step, order);
}

// As in Slurm, a step that is cancelled by its own name is killed at once.
Result<> cancel_or_signal_step(const Command& command, const Job& job) {
  pb::RunId id = run_id_of(job);
  id.set_step(parse_number<std::uint32_t>(command.step).value_or(UINT32_MAX));
  pb::Step* const step = find_live_step(command.state, id);
  if (step == nullptr) return refuse(message::kBadJobId);
  if (command.call.verb() == Verb::SIGNAL && command.call.signal() != SIGKILL) {
    signal_step(command, *step);
  } else {
    step->set_cancelled_by(command.caller.uid);
    stop_step(command.state, *step, Seconds{0});
  }
  return {};
}

Result<> cancel(const Command& command, Job job) {
  State& state = command.state;
  const bool at_once = command.call.signal() == SIGKILL && command.call.verb() == Verb::SIGNAL;
  const pb::Run& run = job.record.run();
  const bool is_ending = run.stopping_as() == pb::JOB_CANCELLED || (run.awaits_steps() && !run.has_stopping_as());
  if (is_ending && !at_once) return refuse(message::kAlreadyDone);
  if (job.is_pending() && job.het_leader() != job.id() && components_of(state, job).front()->is_pending()) {
    return refuse(message::kNotWholeHetJob, format("cancel all of job {}", raw(job.het_leader())));
  }
  job.record.set_cancelled_by(command.caller.uid);
  if (job.is_pending()) {
    finish(state, std::move(job), pb::JOB_CANCELLED);
  } else {
    stop(state, std::move(job), {.kill_wait = at_once ? Seconds{0} : state.config.kill_wait});
  }
  return {};
}

Result<> signal(const Command& command, Job job) {
  const pb::ChangeJobs& call = command.call;
  if (call.signal() == SIGKILL) return cancel(command, std::move(job));
  if (job.is_pending()) return refuse(message::kJobPending);
  if (job.record.state() == pb::JOB_SUSPENDED) return refuse(message::kJobNotRunning);
  for (const pb::Step* step : live_steps(command.state, job.id())) {
    if (call.scope() != Verb::BATCH_SHELL && command.step.empty() && is_listed(*step)) signal_step(command, *step);
  }
  // A batch script is signalled only when it is asked for.
  if (!job.has_script() || (call.scope() == Verb::STEPS && command.step.empty())) return {};
  pb::Order order;
  signal_run(command, run_id_of(job), call.scope() == Verb::EVERYTHING, order);
  command.state.order(command.state.batch_host(job), std::move(order));
  return {};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): all verbs have one signature.
Result<> notify(const Command& command, Job job) {
  if (job.is_pending()) return refuse(message::kDisabled, "the job has not started");
  pb::Order order;
  *order.mutable_notice()->mutable_run() = run_id_of(job);
  order.mutable_notice()->set_text(command.call.message());
  if (job.has_script()) {
    command.state.order(command.state.batch_host(job), std::move(order));
    return {};
  }
  const std::vector<pb::Step*> steps = live_steps(command.state, job.id());
  if (steps.empty()) return refuse(message::kDisabled, "the job has neither a script nor a step to show the message");
  *order.mutable_notice()->mutable_run() = steps.front()->id();
  command.state.order(command.state.inventory().find_node(steps.front()->shares(0).node()).value(), std::move(order));
  return {};
}

bool is_locked(const Job& job, const Caller& caller) {
  return job.record.hold() == pb::REASON_HELD_ADMIN && !caller.is_operator();
}

Result<> hold(const Command& command, Job job) {
  if (is_locked(job, command.caller)) return {};
  const bool binds_owner = command.call.verb() == Verb::HOLD && command.caller.is_operator();
  job.record.set_hold(binds_owner ? pb::REASON_HELD_ADMIN : pb::REASON_HELD_USER);
  return save_and_review(command.state, std::move(job));
}

Result<> release(const Command& command, Job job) {
  if (is_locked(job, command.caller)) return refuse(message::kAccessDenied, "an administrator holds it");
  job.record.clear_hold();
  job.record.clear_automatic_requeues();
  return save_and_review(command.state, std::move(job));
}

Result<> requeue(const Command& command, Job job) {
  State& state = command.state;
  const bool and_hold = command.call.verb() == Verb::REQUEUE_HOLD || job.record.state() == pb::JOB_SUSPENDED;
  if (job.is_pending()) return refuse(message::kJobPending);
  if (!job.is_batch()) return refuse("Only batch jobs are accepted or processed");
  if (!can_requeue(job))
    return refuse(message::kDisabled, "the job was submitted with --no-requeue, or JobRequeue is 0");
  if (and_hold && !job.is_held())
    job.record.set_hold(command.call.special_exit() ? pb::REASON_HELD_SPECIAL_EXIT : pb::REASON_HELD_REQUEUED);
  if (job.has_ended()) {
    // What allowed it the first time may have been withdrawn.
    pb::Owner owner = *job.owner;
    TRY(admit(state, *job.request, owner, command.caller));
    return_to_queue(state, std::move(job));
  } else {
    stop(state, std::move(job), {.as = pb::JOB_REQUEUED, .requeue = true, .kill_wait = state.config.kill_wait});
  }
  return {};
}

Result<> suspend(const Command& command, Job job) {
  if (job.is_pending()) return refuse(message::kJobPending);
  if (job.shown_state() != pb::JOB_RUNNING) return refuse(message::kJobNotRunning);
  job.record.set_state(pb::JOB_SUSPENDED);
  job.record.mutable_run()->set_suspended_since(epoch_seconds(command.state.now));
  save_and_control(command.state, std::move(job));
  return {};
}

Result<> resume(const Command& command, Job job) {
  if (job.is_pending()) return refuse(message::kJobPending);
  if (job.shown_state() != pb::JOB_SUSPENDED) return refuse(message::kJobNotSuspended);
  pb::Run& run = *job.record.mutable_run();
  run.set_suspended_for(run.suspended_for() +
                        std::max<std::int64_t>(epoch_seconds(command.state.now) - run.suspended_since(), 0));
  run.clear_suspended_since();
  job.record.set_state(pb::JOB_RUNNING);
  save_and_control(command.state, std::move(job));
  return {};
}

Result<> update(const Command& command, Job job) {
  State& state = command.state;
  const pb::JobUpdate& change = command.call.update();
  const Job before = job;
  TRY(apply_update(state, command.caller, change, job));
  ArrayState* array = state.jobs.array_of(job);
  if (job.is_on_nodes()) {
    save_and_control(state, std::move(job));
  } else {
    TRY(save_and_review(state, std::move(job)));
  }
  if (change.spec().terms().has_name()) wake_dependents(state, before);
  if (change.has_array_throttle() && array != nullptr && array->record.throttle() != change.array_throttle()) {
    set_throttle(state, *array, change.array_throttle());
  }
  return {};
}

struct VerbRule {
  Verb::Verb verb;
  Result<> (*apply)(const Command&, Job);
  bool owner_may = true;
  std::string_view if_ended = message::kJobFinished;  // Empty if it applies to a job that has ended.
};

constexpr auto kVerbs = std::to_array<VerbRule>({
    {.verb = Verb::CANCEL, .apply = cancel, .if_ended = message::kAlreadyDone},
    {.verb = Verb::SIGNAL, .apply = signal, .if_ended = message::kAlreadyDone},
    {.verb = Verb::HOLD, .apply = hold},
    {.verb = Verb::USER_HOLD, .apply = hold},
    {.verb = Verb::RELEASE, .apply = release},
    {.verb = Verb::REQUEUE, .apply = requeue, .if_ended = {}},
    {.verb = Verb::REQUEUE_HOLD, .apply = requeue, .if_ended = {}},
    {.verb = Verb::SUSPEND, .apply = suspend, .owner_may = false, .if_ended = message::kAlreadyDone},
    {.verb = Verb::RESUME, .apply = resume, .owner_may = false, .if_ended = message::kAlreadyDone},
    {.verb = Verb::UPDATE, .apply = update},
    {.verb = Verb::NOTIFY, .apply = notify, .if_ended = message::kAlreadyDone},
});
static_assert(kVerbs.size() == Verb::Verb_ARRAYSIZE);

Result<> apply(const Command& command, const VerbRule& rule, const Selected& selected) {
  // An earlier job of the same call may have changed this one.
  const JobPtr job = command.state.jobs.find(selected.job->id());
  if (!(rule.owner_may ? command.caller.acts_for(*job->owner) : command.caller.is_operator())) {
    return refuse(message::kAccessDenied);
  }
  if (job->has_ended() && !rule.if_ended.empty()) return refuse(rule.if_ended);
  if (!command.step.empty() && command.step != "batch") return cancel_or_signal_step(command, *job);
  if (!selected.part || job->has_ended()) return rule.apply(command, *job);
  const IndexSet part = selected.part->intersection(job->task_range());
  return part.empty() ? Result<>{} : rule.apply(command, *set_apart(command.state, job->id(), part));
}

std::string label_of(std::uint32_t id, const IndexSet& indices) {
  if (indices.empty()) return std::to_string(id);
  return indices.size() == 1 ? format("{}_{}", id, indices.front()) : format("{}_[{}]", id, indices.to_string());
}

std::string label_of(const Selected& selected) {
  return selected.part ? label_of(selected.job->record.array_id(), *selected.part) : selected.job->label();
}

void add_refusal(pb::JobsChanged& answer, std::string job, const Error& error) {
  // More would say nothing new, and could make the answer too large to send.
  constexpr int kMostRefusals = 10'000;
  if (answer.refusals_size() >= kMostRefusals) return;
  pb::JobsChanged::Refusal& refusal = *answer.add_refusals();
  refusal.set_job(std::move(job));
  *refusal.mutable_problem() = to_problem(error);
}

// Tasks or components are seldom all in one state, nor all have the step that is named, so those that do not fit are
// refused only if all are.
void apply_to_all(const Command& command, const VerbRule& rule, const std::vector<Selected>& jobs,
                  pb::JobsChanged& answer) {
  const std::string step = command.step.empty() ? "" : format(".{}", command.step);
  std::vector<std::pair<const Selected*, Error>> refused;
  for (const Selected& selected : jobs) {
    Result<> result = apply(command, rule, selected);
    if (!result) refused.emplace_back(&selected, std::move(result.error()));
    if (result && command.call.list_changed()) answer.add_changed(label_of(selected) + step);
  }
  for (const auto& [selected, error] : refused) {
    const bool is_about_state =
        error.message == rule.if_ended || error.message == message::kJobPending || error.message == message::kBadJobId;
    if (!is_about_state || refused.size() == jobs.size()) add_refusal(answer, label_of(*selected) + step, error);
  }
}

}  // namespace

Result<pb::JobsChanged> change_jobs(State& state, const Caller& caller, const pb::ChangeJobs& call) {
  const Command command{state, caller, call};
  const VerbRule& rule = *std::ranges::find(kVerbs, call.verb(), &VerbRule::verb);
  const bool names_jobs = !call.filter().jobs().empty();
  TRY_ASSIGN(const QueueFilter filter,
             QueueFilter::compile(call.filter(),
                                  names_jobs ? QueueFilter::Ended::kIncluded : QueueFilter::Ended::kOnlyByState));

  pb::JobsChanged answer;
  if (!names_jobs) {
    std::vector<Selected> jobs;
    filter.scan(state.jobs, [&](const JobPtr& job) {
      // Asking for another user's jobs by name is refused; a wider filter just passes them by.
      const bool is_meant =
          caller.acts_for(*job->owner) || (!call.filter().uids().empty() && !state.config.private_jobs);
      const bool is_over =
          job->has_ended() || (job->is_completing() && job->record.run().stopping_as() == pb::JOB_CANCELLED);
      if (is_meant && !is_over) jobs.push_back({job});
    });
    apply_to_all(command, rule, jobs, answer);
    return answer;
  }
  for (const pb::JobRef& ref : call.filter().jobs()) {
    std::vector<Selected> jobs = find_jobs(state, ref);
    const bool takes_steps = call.verb() == Verb::CANCEL || call.verb() == Verb::SIGNAL;
    if (jobs.empty() || (ref.has_step() && !takes_steps)) {
      const std::string step = ref.has_step() ? "." + ref.step() : "";
      add_refusal(answer, label_of(ref.id(), unpack(ref.indices())) + step, Error{std::string{message::kBadJobId}});
      continue;
    }
    std::erase_if(jobs, [&](const Selected& selected) { return !filter.matches(*selected.job); });
    apply_to_all({state, caller, call, ref.step()}, rule, jobs, answer);
  }
  return answer;
}

}  // namespace sluice
