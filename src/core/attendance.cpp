#include "core/attendance.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "core/job_variables.h"
#include "core/launch.h"
#include "core/life_cycle.h"
#include "core/selection.h"
#include "core/steps.h"
#include "model/het_options.h"
#include "model/messages.h"
#include "model/step.h"

namespace sluice {
namespace {

// A bare id of an array means the task that has that id, as SLURM_JOB_ID does.
JobPtr named_job(State& state, const pb::JobRef& ref) {
  if (ref.indices().empty() && !ref.has_het_offset()) return state.jobs.find(JobId{ref.id()});
  const std::vector<Selected> found = find_jobs(state, ref);
  return found.size() == 1 ? found.front().job : nullptr;
}

Result<JobPtr> owned_job(State& state, const Caller& caller, const pb::JobRef& ref) {
  JobPtr job = named_job(state, ref);
  if (!job) return refuse(message::kBadJobId);
  if (caller.uid != job->owner->uid()) return refuse(message::kAccessDenied, "the job is another user's");
  return job;
}

Result<JobPtr> component_for(State& state, const JobPtr& job, const pb::StepRequest& asked) {
  if (!asked.has_het_offset()) return job;
  const std::vector<JobPtr> components = components_of(state, *job);
  if (asked.het_offset() < components.size()) return components[asked.het_offset()];
  return fail("job {} has no component {}", job->label(), asked.het_offset());
}

std::vector<pb::Step*> steps_with_key(State& state, JobId job, std::uint64_t key) {
  std::vector<pb::Step*> steps = live_steps(state, job);
  std::erase_if(steps, [&](const pb::Step* step) { return step->key() != key; });
  return steps;
}

// Several components of a step may share a job. This is how many of them come before that one.
std::size_t namesakes_before(const std::vector<JobPtr>& jobs, std::size_t index) {
  return static_cast<std::size_t>(std::ranges::count(std::span{jobs}.first(index), jobs[index]->id(), &Job::id));
}

pb::News granted(State& state, const std::vector<JobPtr>& jobs, std::uint64_t step_key) {
  pb::News news;
  for (std::size_t index = 0; const JobPtr& job : jobs) {
    pb::Granted::Component& component = *news.mutable_granted()->add_components();
    component.set_job(job->record.id());
    component.set_node_list(job->record.run().node_list());
    component.set_variables(allocation_variables(state, *job));
    const std::vector<pb::Step*> steps = steps_with_key(state, job->id(), step_key);
    if (const std::size_t place = namesakes_before(jobs, index++); place < steps.size())
      *component.mutable_step() = *steps[place];
  }
  const Config& config = state.config;
  pb::StepRules& rules = *news.mutable_granted()->mutable_rules();
  rules.set_kill_on_bad_exit(config.kill_on_bad_exit);
  rules.set_wait_time(static_cast<std::uint32_t>(config.wait_time.count()));

  rules.set_append_output(config.job_file_append);
  rules.set_srun_prolog(config.srun_prolog);
  rules.set_srun_epilog(config.srun_epilog);
  if (config.use_interactive_step) rules.set_interactive_step(config.interactive_step_options);
  return news;
}

Result<> vet(const State& state, const Job& job, const pb::StepRequest& asked) {
  if (const std::size_t size = asked.step().ByteSizeLong();
      size > kMaxJobOptionBytes || asked.step().name().size() > kMaxJobNameBytes)
    return fail("a step's name may have {} bytes, and all of its options {}", kMaxJobNameBytes, kMaxJobOptionBytes);
  TRY(check_magnitudes(asked.request()));
  if (!asked.has_request() &&
      (job.record.terms().ends_with() != pb::Terms::FIRST_STEP || job.record.run().steps_begun() > 0))
    return refuse(message::kAlreadyDone, "only the first step of srun's own job is laid out as the job is");
  const pb::Run& run = job.record.run();
  if ((asked.is_unlisted() ? run.unlisted_steps_begun() : run.steps_begun()) >=
      std::min(state.config.max_step_count, kFirstUnlistedStep - 1))
    return refuse("Step limit reached for this job", format("MaxStepCount is {}", state.config.max_step_count));
  return {};
}

// Those that a job with --no-kill has outlived, and, as in Slurm, those of the step's earlier components.
void exclude_unusable_nodes(const State& state, const Job& job, std::span<const StepLayout> earlier,
                            pb::Request& request) {
  const auto exclude = [&](const pb::Share& share) {
    request.mutable_excluded_nodes()->append(request.excluded_nodes().empty() ? "" : ",").append(share.node());
  };
  for (const StepLayout& layout : earlier) std::ranges::for_each(layout.shares, exclude);
  if (!job.record.terms().survives_node_failure()) return;
  for (const pb::Share& share : job.record.run().shares()) {
    if (state.nodes[raw(state.inventory().find_node(share.node()).value())].status.down()) exclude(share);
  }
}

Result<pb::News> start_steps(State& state, const std::vector<JobPtr>& jobs, const pb::Attend& call) {
  pb::News news;
  std::vector<StepLayout> layouts;
  for (pb::StepRequest asked : call.steps()) {
    const Job& job = *jobs[layouts.size()];
    TRY(vet(state, job, asked));
    if (asked.has_request()) exclude_unusable_nodes(state, job, layouts, *asked.mutable_request());
    const std::vector<pb::Step*> others = live_steps(state, job.id());
    TRY_ASSIGN(auto verdict, place_step(state.inventory(), job, {others.data(), others.size()}, asked));
    if (auto* obstacle = std::get_if<StepObstacle>(&verdict)) news.set_step_waits(std::move(obstacle->explanation));
    if (job.record.state() == pb::JOB_SUSPENDED) news.set_step_waits("The job is suspended.");
    if (news.has_step_waits()) return news;
    layouts.push_back(std::move(std::get<StepLayout>(verdict)));
  }
  const std::uint32_t number =
      next_step_number(state, *jobs.front(), !call.steps().empty() && call.steps(0).is_unlisted());
  for (std::size_t index = 0; index < layouts.size(); ++index)
    start_step(state, jobs[index]->id(), number + static_cast<std::uint32_t>(namesakes_before(jobs, index)),
               call.steps(static_cast<int>(index)), std::move(layouts[index]), call.step_key());
  return granted(state, jobs, call.step_key());
}

pb::News ended(const Job& job) {
  pb::News news;
  news.set_ended(job.is_completing() && job.record.run().has_stopping_as() ? job.record.run().stopping_as()
                                                                           : job.record.state());
  return news;
}

bool needs_holder(const Job& job) {
  const pb::Terms::Kind kind = job.record.terms().ends_with();
  if (job.has_ended() || job.is_completing() || job.record.het().offset() > 0) return false;
  // Once its step runs, the nodes see to that: they end it when srun goes.
  if (kind == pb::Terms::FIRST_STEP) return job.record.run().steps_begun() == 0;
  return kind == pb::Terms::COMMAND || (kind == pb::Terms::NOTHING && job.is_pending());
}

}  // namespace

Result<pb::News> attend(State& state, const Caller& caller, const pb::Attend& call) {
  TRY_ASSIGN(const JobPtr job, owned_job(state, caller, call.existing()));
  if (!call.steps().empty()) TRY(check_component_count(static_cast<std::size_t>(call.steps_size())));
  std::vector<JobPtr> jobs = call.steps().empty() ? components_of(state, *job) : std::vector<JobPtr>{};
  for (const pb::StepRequest& asked : call.steps()) {
    TRY_ASSIGN(jobs.emplace_back(), component_for(state, job, asked));
  }
  const auto has_its_step = [&](const JobPtr& each) {
    return !steps_with_key(state, each->id(), call.step_key()).empty();
  };
  if (!call.steps().empty() && std::ranges::any_of(jobs, has_its_step)) return granted(state, jobs, call.step_key());
  if (call.had_steps()) return ended(*job);

  const auto is_over = [](const JobPtr& each) { return each->has_ended() || each->is_completing(); };
  if (call.steps().empty() ? is_over(job) : std::ranges::any_of(jobs, is_over)) {
    if (!call.holds_job()) return refuse(message::kAlreadyDone);
    return ended(*job);
  }
  if (job->is_pending() || std::ranges::any_of(jobs, &Job::is_pending)) {
    if (!call.holds_job()) return refuse(message::kJobPending);
    JobSnapshot snapshot{job, job->record.reason()};
    if (snapshot.reason == pb::REASON_NONE) state.scheduler.explain(snapshot);
    pb::News news;
    news.set_job_waits(snapshot.reason);
    return news;
  }
  return start_steps(state, jobs, call);
}

JobId attended_job(State& state, const pb::JobRef& ref) {
  const JobPtr job = named_job(state, ref);
  return job ? job->het_leader() : JobId{ref.id()};
}

void leave(State& state, const Caller& caller, const pb::Attend& call) {
  const JobPtr job = owned_job(state, caller, call.existing()).value_or(nullptr);
  if (!job) return;
  for (const JobPtr& component : components_of(state, *job)) {
    for (pb::Step* step : steps_with_key(state, component->id(), call.step_key())) {
      if (!step->is_stopping()) stop_step(state, *step, state.config.kill_wait);
    }
  }
  if (call.holds_job() && needs_holder(*job)) abandon(state, job->id());
}

void abandon(State& state, JobId id) {
  for (const JobPtr& component : components_of(state, *state.jobs.find(id))) {
    // The leader's end may have ended it already.
    Job left = *state.jobs.find(component->id());
    if (left.has_ended() || left.is_completing()) continue;
    left.record.set_cancelled_by(left.owner->uid());
    if (left.is_pending()) {
      finish(state, std::move(left), pb::JOB_CANCELLED);
    } else {
      stop(state, std::move(left), {.kill_wait = state.config.kill_wait});
    }
  }
}

std::vector<JobId> jobs_to_be_held(State& state) {
  std::vector<JobId> ids;
  for (const auto& [id, job] : state.jobs.unfinished()) {
    if (!job->is_batch() && needs_holder(*job)) ids.push_back(id);
  }
  return ids;
}

Result<> give_back(State& state, const Caller& caller, const pb::GiveBack& call) {
  pb::JobRef ref;
  ref.set_id(call.job());
  TRY_ASSIGN(const JobPtr job, owned_job(state, caller, ref));
  if (job->record.terms().ends_with() != pb::Terms::COMMAND)
    return refuse(message::kDisabled, "the job is not salloc's");
  if (!job->is_on_nodes() || job->is_completing()) return refuse(message::kAlreadyDone);
  pb::Outcome outcome;
  outcome.set_exit_status(call.outcome().exit_status() & UINT8_MAX);
  outcome.set_signal(call.outcome().signal() & INT8_MAX);
  conclude(state, *job, std::move(outcome));
  return {};
}

Result<pb::Step> find_step(State& state, const Caller& caller, const pb::JobRef& ref) {
  const JobPtr job = named_job(state, ref);
  const std::optional<std::uint32_t> number = parse_number<std::uint32_t>(ref.step());
  if (!job || !number) return refuse(message::kBadJobId);
  if (!caller.is_trusted_by(*job->owner)) return refuse(message::kAccessDenied);
  pb::RunId id = run_id_of(*job);
  id.set_step(*number);
  const pb::Step* step = find_live_step(state, id);
  if (step == nullptr)
    return refuse(message::kBadJobId, format("job {} has no running step {}", job->label(), *number));
  return *step;
}

}  // namespace sluice
