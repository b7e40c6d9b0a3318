#include "model/listed_steps.h"

#include <algorithm>

#include "base/text.h"
#include "model/step.h"

namespace sluice {
namespace {

pb::JobState state_after(const pb::Run& run) {
  const pb::Outcome& outcome = run.outcome();
  if (!run.has_outcome()) return pb::JOB_CANCELLED;
  switch (outcome.kind()) {
    case pb::Outcome::OUT_OF_MEMORY: return pb::JOB_OUT_OF_MEMORY;
    case pb::Outcome::NOT_STARTED: return pb::JOB_FAILED;
    case pb::Outcome::EXITED:
      if (outcome.exit_status() != 0) return pb::JOB_FAILED;
      return outcome.signal() != 0 ? pb::JOB_CANCELLED : pb::JOB_COMPLETED;
    default: return pb::JOB_CANCELLED;
  }
}

bool script_is_running(const Job& job) {
  return job.has_script() && job.is_on_nodes() && !job.record.run().awaits_steps();
}

bool has_one_of(const Job& job, const IndexSet& indices) {
  if (job.is_task_range()) return !indices.intersection(job.task_range()).empty();
  return indices.contains(job.record.array_index());
}

JobPtr without(Job range, const IndexSet& tasks) {
  range.stand_for(range.task_range().difference(tasks));
  return std::make_shared<const Job>(std::move(range));
}

}  // namespace

void describe_batch_step(const Job& job, pb::Step& step) {
  const pb::Run& run = job.record.run();
  step.Clear();
  step.mutable_id()->set_job(job.record.id());
  step.mutable_id()->set_number(job.record.restarts());
  step.set_name("batch");
  step.set_start_time(run.start_time());
  step.set_node_list(run.shares(0).node());
  *step.add_shares() = run.shares(0);
  step.mutable_shares(0)->set_tasks(1);
  if (script_is_running(job)) return;

  step.set_state(state_after(run));
  *step.mutable_outcome() = run.outcome();
  const std::int64_t end = job.has_ended() ? job.record.end_time() : run.outcome().end_time();
  step.set_end_time(std::max(end, run.start_time()));
  step.set_suspended_for(run.suspended_for() + (run.has_suspended_since() ? end - run.suspended_since() : 0));
}

NamedJobs::NamedJobs(const pb::ListJobs& query) {
  if (query.history().has_whole_het_jobs()) whole_het_jobs_ = query.history().whole_het_jobs();
  for (const pb::JobRef& ref : query.filter().jobs()) names_[ref.id()].push_back({&ref, unpack(ref.indices())});
}

bool NamedJobs::means(const Name& name, const Job& job) const {
  const pb::JobRef& ref = *name.ref;
  if (!name.indices.empty()) return ref.id() == job.record.array_id() && has_one_of(job, name.indices);
  if (!job.record.has_het()) return !ref.has_het_offset();

  const bool is_leaders_id = JobId{ref.id()} == job.het_leader();
  if (ref.has_het_offset() && (!is_leaders_id || ref.het_offset() >= job.het_size())) return false;
  return ref.id() + ref.het_offset() == job.record.id() ||
         whole_het_jobs_.value_or(is_leaders_id && !ref.has_het_offset());
}

Choice NamedJobs::choose(JobPtr job) const {
  if (names_.empty()) return {std::move(job), true, true};
  Choice choice;
  IndexSet unnamed = job->task_range();
  const auto consider = [&](std::uint32_t id) {
    const auto found = names_.find(id);
    if (found == names_.end()) return;
    for (const Name& name : found->second) {
      if (!means(name, *job)) continue;
      unnamed = name.indices.empty() ? IndexSet{} : unnamed.difference(name.indices);
      choice.itself |= !name.ref->has_step();
      choice.batch_step |= !name.ref->has_step() || name.ref->step() == "batch";
      if (const auto number = parse_number<std::uint32_t>(name.ref->step())) choice.steps.push_back(*number);
    }
  };
  for (std::uint32_t offset = 0; offset < job->het_size(); ++offset) consider(raw(job->het_leader()) + offset);
  if (job->is_in_array()) consider(job->record.array_id());

  std::ranges::sort(choice.steps);
  choice.steps.erase(std::ranges::unique(choice.steps).begin(), choice.steps.end());
  choice.job = choice.itself && !unnamed.empty() ? without(*job, unnamed) : std::move(job);
  return choice;
}

void choose_steps(const pb::ListJobs& query, std::vector<JobSnapshot>& jobs) {
  std::erase_if(jobs, [](const JobSnapshot& each) { return !each.job->is_on_nodes(); });
  const NamedJobs named{query};
  for (JobSnapshot& snapshot : jobs) {
    const Choice choice = named.choose(snapshot.job);
    std::vector<StepPtr> steps = snapshot.steps ? *snapshot.steps : std::vector<StepPtr>{};
    std::erase_if(steps, [&](const StepPtr& step) {
      return !is_listed(*step) || !(choice.itself || std::ranges::binary_search(choice.steps, step->id().step()));
    });
    if (choice.batch_step && script_is_running(*snapshot.job)) {
      auto batch = std::make_shared<pb::Step>();
      describe_batch_step(*snapshot.job, *batch);
      steps.push_back(std::move(batch));
    }
    snapshot.steps = std::make_shared<const std::vector<StepPtr>>(std::move(steps));
  }
}

}  // namespace sluice
