#include "core/arrays.h"

#include <algorithm>

#include "base/text.h"
#include "model/messages.h"

namespace sluice {
namespace {

Job divide(State& state, const Job& range, const IndexSet& taken, const IndexSet& rest) {
  Job part = range;
  if (!rest.empty()) {
    Job remainder = range;
    *remainder.record.mutable_array_indices() = pack(rest);
    state.save(std::move(remainder));
    state.number(part);
  }
  part.stand_for(taken);
  return part;
}

IndexSet united(const ArrayState& array, const IndexSet& left, const IndexSet& right) {
  return array.indices.difference(array.indices.difference(left).difference(right));
}

std::uint32_t room_under_throttle(const ArrayState& array) {
  const std::uint32_t taken = array.on_nodes + array.promised_total;
  return array.record.throttle() > taken ? array.record.throttle() - taken : 0;
}

void offer_room(State& state, const ArrayState& array) {
  if (room_under_throttle(array) > 0 && !array.throttled.empty()) state.to_review.add(array.throttled.begin()->second);
}

}  // namespace

Result<ArraySpec> parse_array(std::string_view text, const Config& config) {
  const auto malformed = [&] {
    return refuse(message::kBadArray, format("indices look like 0-99, 1,3,8 or 0-12:4, with %N to run N at a time, and "
                                             "are below {} (MaxArraySize)",
                                             config.max_array_size));
  };
  // The throttle may stand inside or outside any brackets.
  std::string indices{text};
  std::uint32_t throttle = 0;
  if (const std::size_t percent = indices.find('%'); percent != std::string::npos) {
    const std::size_t end = std::min(indices.find(']', percent), indices.size());
    const auto number = parse_number<std::uint32_t>(text.substr(percent + 1, end - percent - 1));
    if (!number) return malformed();
    throttle = *number;
    indices.erase(percent, end - percent);
  }
  std::optional<IndexSet> parsed = IndexSet::parse(indices, config.max_array_size);
  if (!parsed || parsed->empty()) return malformed();
  if (config.max_array_tasks && parsed->size() > *config.max_array_tasks) {
    return refuse(message::kBadArray,
                  format("an array may have at most {} tasks (max_array_tasks)", *config.max_array_tasks));
  }
  return ArraySpec{std::move(*parsed), throttle};
}

void begin_array(State& state, Job& job, ArraySpec spec) {
  job.record.set_array_id(job.record.id());
  *job.record.mutable_array_indices() = pack(spec.indices);
  job.array_throttle = spec.throttle;

  ArrayState& array = state.jobs.add_array(job.id());
  array.record.set_id(job.record.id());
  array.record.set_throttle(spec.throttle);
  array.indices = std::move(spec.indices);
  state.save_array(array);
}

Job split_off(State& state, const Job& range, std::uint32_t index) {
  IndexSet taken;
  taken.insert(index);
  IndexSet rest = range.task_range();
  rest.erase(index);
  return divide(state, range, taken, rest);
}

JobPtr set_apart(State& state, JobId range, const IndexSet& indices) {
  const JobPtr whole = state.jobs.find(range);
  JobPtr part = state.save(divide(state, *whole, indices, whole->task_range().difference(indices)));
  state.to_review.add(range);
  state.to_review.add(part->id());
  return part;
}

IndexSet unfinished_tasks(const State& state, const ArrayState& array) {
  IndexSet tasks;
  for (const auto& [index, id] : array.single_tasks) {
    if (!state.jobs.find(id)->has_ended()) tasks.insert(index);
  }
  for (const JobId id : array.ranges) {
    if (const JobPtr range = state.jobs.find(id); range->is_pending())
      tasks = united(array, tasks, range->task_range());
  }
  return tasks;
}

std::uint32_t queue_index(const Job& job) { return job.is_task_range() ? UINT32_MAX : job.record.array_index(); }

std::uint32_t claim_starts(State& state, const Job& job, std::uint32_t wanted) {
  ArrayState* array = state.jobs.array_of(job);
  if (array == nullptr) return wanted;
  if (const auto old = array->promised.find(job.id()); old != array->promised.end()) {
    array->promised_total -= old->second;
    array->promised.erase(old);
  }
  // It may have been the range when it last asked.
  for (const std::uint32_t index : {queue_index(job), UINT32_MAX}) array->throttled.erase({index, job.id()});
  if (array->record.throttle() == 0) return wanted;

  const std::uint32_t granted = std::min(wanted, room_under_throttle(*array));
  if (granted > 0) array->promised_total += array->promised[job.id()] = granted;
  if (granted < wanted) array->throttled.emplace(queue_index(job), job.id());
  offer_room(state, *array);
  return granted;
}

void use_start(ArrayState& array, JobId record) {
  const auto promise = array.promised.find(record);
  if (promise == array.promised.end()) return;
  --array.promised_total;
  if (--promise->second == 0) array.promised.erase(promise);
}

void set_throttle(State& state, ArrayState& array, std::uint32_t throttle) {
  array.record.set_throttle(throttle);
  array.promised.clear();
  array.promised_total = 0;
  array.throttled.clear();
  state.save_array(array);

  std::vector<JobId> members;
  for (const auto& [index, id] : array.single_tasks) members.push_back(id);
  members.insert(members.end(), array.ranges.begin(), array.ranges.end());
  for (const JobId id : members) {
    Job job = *state.jobs.find(id);
    if (job.has_ended()) continue;
    job.array_throttle = throttle;
    state.save(std::move(job));
    state.to_review.add(id);
  }
}

void count_ending(State& state, ArrayState& array, const Job& job) {
  const std::uint32_t status = job.wait_status();
  pb::Array& record = array.record;
  if (status == 0 && record.has_lowest_exit_status() && record.lowest_exit_status() == 0) return;
  record.set_lowest_exit_status(record.has_lowest_exit_status() ? std::min(record.lowest_exit_status(), status)
                                                                : status);
  record.set_worst_exit_status(std::max(record.worst_exit_status(), status));
  if (job.is_task_range()) {
    array.failed = united(array, array.failed, job.task_range());
  } else if (status != 0) {
    array.failed.insert(job.record.array_index());
  }
  state.save_array(array);
}

void count_return(State& state, ArrayState& array, const Job& job) {
  if (!array.failed.contains(job.record.array_index())) return;
  array.failed.erase(job.record.array_index());
  if (array.failed.empty()) array.record.clear_worst_exit_status();
  state.save_array(array);
}

}  // namespace sluice
