#include "model/job.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/format.h"
#include "model/file_pattern.h"

namespace sluice {
namespace {

// Jobs of equal priority go by arrival, so all that nice has to do is to move a job from here. This is Slurm's start.
constexpr std::int64_t kBasePriority = 4'294'901'759;

template <class Amount>
Amount total(const pb::Run& run, Amount (pb::Share::*amount)() const) {
  return std::accumulate(run.shares().begin(), run.shares().end(), Amount{0},
                         [amount](Amount sum, const pb::Share& share) { return sum + (share.*amount)(); });
}

}  // namespace

IndexSet unpack(const PackedIndices& packed) {
  return IndexSet::unpack({packed.data(), static_cast<std::size_t>(packed.size())});
}

PackedIndices pack(const IndexSet& indices) {
  const std::vector<std::uint32_t> numbers = indices.pack();
  return {numbers.begin(), numbers.end()};
}

pb::Details Job::details() const {
  pb::Details unpacked;
  unpacked.ParseFromString(*packed_details);
  return unpacked;
}

void Job::stand_for(const IndexSet& tasks) {
  record.clear_array_indices();
  if (tasks.front() == tasks.back()) {
    record.set_array_index(tasks.front());
  } else {
    *record.mutable_array_indices() = pack(tasks);
  }
}

std::uint32_t Job::priority() const {
  if (is_held()) return 0;
  if (record.terms().has_fixed_priority()) return record.terms().fixed_priority();
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(kBasePriority - record.terms().nice(), 1, UINT32_MAX));
}

const std::string& Job::partition() const {
  return record.has_run() ? record.run().partition() : request->partitions();
}

Seconds Job::time_limit() const {
  return Seconds{record.has_run() ? record.run().time_limit() : request->time_limit()};
}

Seconds Job::elapsed(Time now) const {
  if (!record.has_run()) return Seconds{0};
  const pb::Run& run = record.run();
  std::int64_t until = record.has_end_time() ? record.end_time() : epoch_seconds(now);
  if (run.has_suspended_since()) until = run.suspended_since();
  return Seconds{std::max<std::int64_t>(0, until - run.start_time() - run.suspended_for())};
}

Time Job::limit_time(Time now) const {
  const pb::Run& run = record.run();
  if (time_limit() >= kUnlimited) return kNever;
  if (run.has_suspended_since()) return now + time_limit() - elapsed(now);
  return to_time(run.start_time() + run.suspended_for()) + time_limit();
}

std::uint32_t Job::wait_status() const {
  return record.state() == pb::JOB_COMPLETED ? 0 : std::max(record.run().outcome().exit_status(), 1U);
}

std::uint32_t Job::node_count() const {
  return record.has_run() ? static_cast<std::uint32_t>(record.run().shares_size()) : request->least_nodes();
}

std::uint32_t Job::cpu_count() const {
  return record.has_run() ? total(record.run(), &pb::Share::cpus) : request->least_cpus();
}

std::uint64_t Job::memory() const {
  return record.has_run() ? total(record.run(), &pb::Share::memory) : request->least_memory();
}

std::string Job::label() const {
  if (is_task_range()) {
    const std::string throttle = array_throttle > 0 ? format("%{}", array_throttle) : "";
    return format("{}_[{}{}]", record.array_id(), task_range().to_string(), throttle);
  }
  if (is_in_array()) return format("{}_{}", record.array_id(), record.array_index());
  return record.has_het() ? format("{}+{}", raw(het_leader()), record.het().offset()) : std::to_string(record.id());
}

pb::StoredJob to_stored(const Job& job) {
  pb::StoredJob stored;
  *stored.mutable_record() = job.record;
  *stored.mutable_request() = *job.request;
  *stored.mutable_owner() = *job.owner;
  stored.set_details(*job.packed_details);
  if (job.array_throttle > 0) stored.set_array_throttle(job.array_throttle);
  return stored;
}

Job from_stored(pb::StoredJob stored) {
  return Job{.record = std::move(*stored.mutable_record()),
             .request = std::make_shared<const pb::Request>(std::move(*stored.mutable_request())),
             .owner = std::make_shared<const pb::Owner>(std::move(*stored.mutable_owner())),
             .packed_details = std::make_shared<const std::string>(std::move(*stored.mutable_details())),
             .array_throttle = stored.array_throttle()};
}

StreamPaths stream_paths(const Job& job, const pb::Details& details) {
  const pb::JobRecord& record = job.record;
  PatternValues values{.job = record.id(), .run = record.restarts(), .job_name = job.name(), .user = job.owner->user()};
  if (job.is_in_array()) values.array_job = record.array_id();
  if (record.has_array_index()) values.array_index = record.array_index();
  if (!record.run().shares().empty()) values.node = record.run().shares(0).node();
  const auto resolve = [&](std::string_view pattern) { return expand_pattern(pattern, values, details.work_dir()); };
  const std::string_view default_output = job.is_in_array() ? "slurm-%A_%a.out" : "slurm-%j.out";
  StreamPaths paths{.input = resolve(details.input().empty() ? "none" : std::string_view{details.input()}),
                    .output = resolve(details.output().empty() ? default_output : details.output())};
  paths.error = details.error().empty() ? paths.output : resolve(details.error());
  return paths;
}

}  // namespace sluice
