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
  const JobPtr job = state.jobs.find(id);
  if (part == kOneJob) return job ? progress_of(*job) : kLongGone;

  const ArrayState* array = state.jobs.find_array(id);
  if (array == nullptr) return kLongGone;
  if (part == kWholeArray) {
    return {.begun = array->pending_records == 0, .ended = array->has_ended(), .succeeded = array->failed.empty()};
  }
  if (const auto task = array->single_tasks.find(part); task != array->single_tasks.end()) {
    return progress_of(*state.jobs.find(task->second));
  }
  if (job && job->is_pending() && job->task_range().contains(part)) return {};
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

// Returns whether the condition is met. Otherwise it is left marked as failed, timed or watched.
bool check(State& state, const Job& job, pb::Dependency& condition) {
  if (condition.failed()) return false;
  if (condition.kind() == pb::Dependency::SINGLETON) return state.jobs.first_namesake(job)->id() == job.id();
  if (condition.has_met_at()) return to_time(condition.met_at()) <= state.now;

  const JobId awaited{condition.job()};
  const std::uint32_t part = awaited_part(state, job, condition);
  const Progress progress = progress_of_part(state, awaited, part);
  if (!(condition.kind() == pb::Dependency::AFTER ? progress.begun : progress.ended)) {
    state.watches.emplace(awaited, part, job.id());
    if (job.is_task_range() && is_task_by_task(condition)) state.watches.emplace(awaited, kEachTask, job.id());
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

// Takes the watches on the parts from `first` to `last`.
void wake(State& state, JobId awaited, std::uint32_t first, std::uint32_t last) {
  auto watch = state.watches.lower_bound({awaited, first, JobId{}});
  while (watch != state.watches.end() && std::get<0>(*watch) == awaited && std::get<1>(*watch) <= last) {
    state.to_review.push_back(std::get<2>(*watch));
    watch = state.watches.erase(watch);
  }
}

bool follows_task_by_task(const Job& job, JobId array) {
  return job.is_pending() && job.is_task_range() &&
         std::ranges::any_of(job.record.dependencies().conditions(), [&](const pb::Dependency& condition) {
           return is_task_by_task(condition) && JobId{condition.job()} == array;
         });
}

void split_and_review(State& state, JobId range, std::uint32_t index) {
  state.to_review.push_back(state.save(split_off(state, *state.jobs.find(range), index))->id());
}

// The ranges themselves are not reviewed: nothing about them changes, and that would cost a pass over the array.
void release_counterparts(State& state, JobId array, std::uint32_t index) {
  std::vector<JobId> followers;
  for (auto watch = state.watches.lower_bound({array, kEachTask, JobId{}});
       watch != state.watches.end() && std::get<0>(*watch) == array && std::get<1>(*watch) == kEachTask; ++watch) {
    followers.push_back(std::get<2>(*watch));
  }
  for (const JobId id : followers) {
    const JobPtr follower = state.jobs.find(id);
    if (follower && follows_task_by_task(*follower, array) && follower->task_range().contains(index)) {
      split_and_review(state, id, index);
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

bool split_off_corresponding(State& state, const Job& range) {
  if (!range.is_task_range()) return false;
  for (const pb::Dependency& condition : range.record.dependencies().conditions()) {
    const JobId awaited{condition.job()};
    const ArrayState* array = is_task_by_task(condition) ? state.jobs.find_array(awaited) : nullptr;
    if (array == nullptr) continue;
    // When all have ended alike, the range can go on as one.
    if (array->has_ended() && array->failed.empty()) continue;
    IndexSet begun = array->indices.intersection(range.task_range());
    if (const JobPtr rest = state.jobs.find(awaited); rest && rest->is_pending())
      begun = begun.difference(rest->task_range());
    if (array->has_ended() && range.task_range().difference(array->failed).empty()) continue;

    bool any = false;
    begun.for_each([&](std::uint32_t index) {
      if (!progress_of_part(state, awaited, index).ended) return;
      split_and_review(state, range.id(), index);
      any = true;
    });
    if (any) return true;
  }
  return false;
}

void wake_dependents(State& state, const Job& job) {
  if (const JobPtr first = state.jobs.first_namesake(job); first && first->record.has_dependencies()) {
    state.to_review.push_back(first->id());
  }
  if (state.watches.empty()) return;
  wake(state, job.id(), kOneJob, kOneJob);

  const ArrayState* array = state.jobs.array_of(job);
  if (array == nullptr) return;
  const JobId array_id = job.submission_id();
  if (job.is_task_range()) {
    wake(state, array_id, 0, kWholeArray);
    return;
  }
  wake(state, array_id, job.record.array_index(), job.record.array_index());
  if (job.has_ended()) release_counterparts(state, array_id, job.record.array_index());
  if (array->has_ended()) wake(state, array_id, kEachTask, kEachTask);
  if (array->has_ended() || (array->pending_records == 0 && !job.record.run().has_outcome())) {
    wake(state, array_id, kWholeArray, kWholeArray);
  }
}

}  // namespace sluice
