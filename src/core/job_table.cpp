#include "core/job_table.h"

#include "base/text.h"

namespace sluice {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string>{}(to_lower(name)));
}

}  // namespace

JobTable::NameKey JobTable::name_key(const Job& job) {
  return {hash_of(job.name()), job.owner->uid(), job.is_pending() ? 1U : 0U, raw(job.submission_id()), job.id()};
}

JobPtr JobTable::find(JobId id) const {
  if (const auto found = unfinished_.find(id); found != unfinished_.end()) return found->second;
  const auto found = ended_.find(id);
  return found == ended_.end() ? nullptr : found->second;
}

ArrayState* JobTable::find_array(JobId id) {
  const auto found = arrays_.find(id);
  return found == arrays_.end() ? nullptr : &found->second;
}

JobPtr JobTable::put(const JobPtr& job) {
  JobPtr before = erase(job->id());
  index(job);
  return before;
}

JobPtr JobTable::erase(JobId id) {
  JobPtr before = find(id);
  if (before) unindex(*before);
  return before;
}

void JobTable::index(const JobPtr& job) {
  if (job->has_ended()) {
    ended_.emplace(job->id(), job);
    by_end_time_.emplace(job->record.end_time(), job->id());
  } else {
    unfinished_.emplace(job->id(), job);
    by_name_.insert(name_key(*job));
  }
  ArrayState* array = array_of(*job);
  if (array == nullptr) return;
  if (job->is_task_range()) {
    array->ranges.insert(job->id());
  } else {
    array->single_tasks[job->record.array_index()] = job->id();
  }
  if (job->is_pending()) ++array->pending_records;
  if (job->is_on_nodes()) ++array->on_nodes;
}

void JobTable::unindex(const Job& job) {
  if (job.has_ended()) {
    ended_.erase(job.id());
    by_end_time_.erase({job.record.end_time(), job.id()});
  } else {
    unfinished_.erase(job.id());
    by_name_.erase(name_key(job));
  }
  ArrayState* array = array_of(job);
  if (array == nullptr) return;
  if (job.is_task_range()) {
    array->ranges.erase(job.id());
  } else {
    array->single_tasks.erase(job.record.array_index());
  }
  if (job.is_pending()) --array->pending_records;
  if (job.is_on_nodes()) --array->on_nodes;
}

JobPtr JobTable::longest_ended() const {
  return by_end_time_.empty() ? nullptr : ended_.at(by_end_time_.begin()->second);
}

std::vector<JobPtr> JobTable::unfinished_named(std::string_view name) const {
  const std::uint32_t hash = hash_of(name);
  std::vector<JobPtr> jobs;
  for (auto key = by_name_.lower_bound({hash}); key != by_name_.end() && key->name_hash == hash; ++key) {
    if (const JobPtr& job = unfinished_.at(key->id); equals_ignoring_case(job->name(), name)) jobs.push_back(job);
  }
  return jobs;
}

JobPtr JobTable::first_namesake(const Job& job) const {
  const NameKey first{hash_of(job.name()), job.owner->uid()};
  for (auto key = by_name_.lower_bound(first);
       key != by_name_.end() && key->name_hash == first.name_hash && key->uid == first.uid; ++key) {
    if (const JobPtr& other = unfinished_.at(key->id); other->name() == job.name()) return other;
  }
  return nullptr;
}

}  // namespace sluice
