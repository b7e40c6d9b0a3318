#include "core/dependencies.h"

#include <algorithm>

#include "core/arrays.h"

namespace sluice {
namespace {

// The part of an awaited job that a watch is on: a task's index, or one of these.
constexpr std::uint32_t kOneJob = UINT32_MAX;
constexpr std::uint32_t kWholeArray = UINT32_MAX - 1;
constexpr std::uint32_t kEachTask = UINT32_MAX - 2;

struct Progress {
  bool begun = false;  // Started, or ended without.
  bool ended = false;
  bool succeeded = false;
  std::optional<Time> begin_time;
};

Progress progress_of(const Job& job) {
  return {.begun = !job.is_pending(),
          .ended = job.has_ended(),
          .succeeded = job.record.state() == pb::JOB_COMPLETED,
          .begin_time = to_time(job.record.has_run() ? job.record.run().start_time() : job.record.end_time())};
}

Progress progress_of_part(State& state, JobId id, std::uint32_t part) {
  constexpr Progress kLongGone{.begun = true, .ended = true};
  if (part == kOneJob) {
    const JobPtr job = state.jobs.find(id);
    return job ? progress_of(*job) : kLongGone;
  }

  const ArrayState* array = state.jobs.find_array(id);
  if (array == nullptr) return kLongGone;
  if (part == kWholeArray) {
    return {.begun = array->pending_records == 0, .ended = array->has_ended(), .succeeded = array->failed.empty()};
  }
  if (const auto task = array->single_tasks.find(part); task != array->single_tasks.end()) {
    return progress_of(*state.jobs.find(task->second));
  }
  for (const JobId range_id : array->ranges) {
    if (const JobPtr range = state.jobs.find(range_id); range->is_pending() && range->task_range().contains(part))
      return {};
  }
  return {.begun = true, .ended = true, .succeeded = !array->failed.contains(part)};
}

// A task with no counterpart waits for the whole array, as in Slurm.
std::uint32_t awaited_part(State& state, const Job& job, const pb::Dependency& condition) {
  if (condition.has_task()) return condition.task();
  if (!condition.whole_array()) return kOneJob;
  if (condition.kind() != pb::Dependency::AFTER_CORRESPONDING || !job.record.has_array_index()) return kWholeArray;
  const ArrayState* array = state.jobs.find_array(JobId{condition.job()});
  return array != nullptr && array->indices.contains(job.record.array_index()) ? job.record.array_index() : kWholeArray;
}

bool is_task_by_task(const pb::Dependency& condition) {
  return condition.kind() == pb::Dependency::AFTER_CORRESPONDING && condition.whole_array() && !condition.failed();
}

struct Counterparts {
  IndexSet succeeded;
  IndexSet failed;
};

// The tasks of the range whose counterparts in the other array have ended.
Counterparts ended_counterparts(State& state, const Job& range, JobId other) {
  const ArrayState* array = state.jobs.find_array(other);
  if (array == nullptr) return {};
  const IndexSet ended = range.task_range().intersection(array->indices).difference(unfinished_tasks(state, *array));
  return {ended.difference(array->failed), ended.intersection(array->failed)};
}

// A range is split until its tasks' counterparts are alike, so it goes as they do.
Progress progress_for(State& state, const Job& job, const pb::Dependency& condition, std::uint32_t part) {
  if (job.is_task_range() && is_task_by_task(condition)) {
    const Counterparts ended = ended_counterparts(state, job, JobId{condition.job()});
    if (!ended.succeeded.empty() || !ended.failed.empty())
      return {.begun = true, .ended = true, .succeeded = ended.failed.empty()};
  }
  return progress_of_part(state, JobId{condition.job()}, part);
}

// Returns whether the condition is met. Otherwise it is left marked as failed, timed or watched.
bool check(State& state, const Job& job, pb::Dependency& condition) {
  if (condition.failed()) return false;
  // Components of one job start together, so none waits for another.
  if (condition.kind() == pb::Dependency::SINGLETON)
    return state.jobs.first_namesake(job)->het_leader() == job.het_leader();
  if (condition.has_met_at()) return to_time(condition.met_at()) <= state.now;

  const JobId awaited{condition.job()};
  const std::uint32_t part = awaited_part(state, job, condition);
  const Progress progress = progress_for(state, job, condition, part);
  if (!(condition.kind() == pb::Dependency::AFTER ? progress.begun : progress.ended)) {
    (condition.kind() == pb::Dependency::AFTER ? state.start_watches : state.end_watches)
        .emplace(awaited, part, job.id());
    if (job.is_task_range() && is_task_by_task(condition)) state.end_watches.emplace(awaited, kEachTask, job.id());
    return false;
  }
  if (condition.delay() > 0) {
    condition.set_met_at(epoch_seconds(progress.begin_time.value_or(state.now)) + condition.delay());
    return to_time(condition.met_at()) <= state.now;
  }
  if (condition.kind() == pb::Dependency::AFTER || condition.kind() == pb::Dependency::AFTER_ANY) return true;
  if (progress.succeeded != (condition.kind() == pb::Dependency::AFTER_NOT_OK)) return true;
  condition.set_failed(true);
  return false;
}

void wake_watchers(State& state, State::Watches& watches, const Job& job, bool is_true_of_whole_array) {
  const auto wake = [&](JobId awaited, std::uint32_t first_part, std::uint32_t last_part) {
    auto watch = watches.lower_bound({awaited, first_part, JobId{}});
    while (watch != watches.end() && std::get<0>(*watch) == awaited && std::get<1>(*watch) <= last_part) {
      state.to_review.add(std::get<2>(*watch));
      watch = watches.erase(watch);
    }
  };
  wake(job.id(), kOneJob, kOneJob);
  if (job.record.has_array_index()) wake(job.submission_id(), job.record.array_index(), job.record.array_index());
  if (job.is_task_range()) wake(job.submission_id(), 0, kEachTask);
  if (is_true_of_whole_array) wake(job.submission_id(), kEachTask, kWholeArray);
}

bool follows_task_by_task(const Job& job, JobId array) {
  return job.is_pending() && job.is_task_range() &&
         std::ranges::any_of(job.record.dependencies().conditions(), [&](const pb::Dependency& condition) {
           return is_task_by_task(condition) && JobId{condition.job()} == array;
         });
}

// Cheaper than a review of each range that follows the array, which looks at all of its tasks.
void release_counterparts(State& state, JobId array, std::uint32_t index) {
  std::vector<JobId> followers;
  for (auto watch = state.end_watches.lower_bound({array, kEachTask, JobId{}});
       watch != state.end_watches.end() && std::get<0>(*watch) == array && std::get<1>(*watch) == kEachTask; ++watch) {
    followers.push_back(std::get<2>(*watch));
  }
  for (const JobId id : followers) {
    const JobPtr follower = state.jobs.find(id);
    if (follower && follows_task_by_task(*follower, array) && follower->task_range().contains(index)) {
      state.to_review.add(state.save(split_off(state, *follower, index))->id());
    }
  }
}

}  // namespace

DependencyCheck check_dependencies(State& state, const Job& job) {
  const pb::Dependencies& all = job.record.dependencies();
  DependencyCheck result;
  int failed = 0;
  for (pb::Dependency condition : all.conditions()) {
    if (check(state, job, condition)) {
      if (all.any()) return {};
      continue;
    }
    if (condition.failed()) ++failed;
    if (condition.has_met_at()) result.recheck = std::min(result.recheck, to_time(condition.met_at()));
    *result.open.add_conditions() = std::move(condition);
  }
  if (all.any()) result.open.set_any(true);
  result.hopeless = failed > 0 && (!all.any() || failed == all.conditions_size());
  return result;
}

bool split_by_counterparts(State& state, const Job& range) {
  if (!range.is_task_range()) return false;
  for (const pb::Dependency& condition : range.record.dependencies().conditions()) {
    if (!is_task_by_task(condition)) continue;
    const Counterparts ended = ended_counterparts(state, range, JobId{condition.job()});
    const IndexSet& alike = ended.succeeded.empty() ? ended.failed : ended.succeeded;
    if (alike.empty() || alike.size() == range.task_range().size()) continue;
    set_apart(state, range.id(), alike);
    return true;
  }
  return false;
}

void wake_dependents(State& state, const Job& job) {
  if (const JobPtr first = state.jobs.first_namesake(job);
      first && (first->record.has_dependencies() || first->record.has_het())) {
    for (std::uint32_t offset = 0; offset < first->het_size(); ++offset)
      state.to_review.add(JobId{raw(first->het_leader()) + offset});
  }
  const ArrayState* array = state.jobs.array_of(job);
  if (!job.is_pending())
    wake_watchers(state, state.start_watches, job, array != nullptr && array->pending_records == 0);
  if (!job.has_ended()) return;
  if (job.record.has_array_index()) release_counterparts(state, job.submission_id(), job.record.array_index());
  wake_watchers(state, state.end_watches, job, array != nullptr && array->has_ended());
}

}  // namespace sluice
