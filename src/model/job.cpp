#include "model/job.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace sluice {
namespace {

// Jobs of equal priority go by arrival, so all that nice has to do is to move a job from here. This is Slurm's start.
constexpr std::int64_t kBasePriority = 4'294'901'759;

// What %a gives outside an array.
constexpr std::uint32_t kNoIndex = 4'294'967'294;

std::optional<std::uint32_t> pattern_number(const Job& job, char letter) {
  const pb::JobRecord& record = job.record;
  switch (letter) {
    case 'j':
    case 'J': return record.id();
    case 'A': return job.is_in_array() ? record.array_id() : record.id();
    case 'a': return record.has_array_index() ? record.array_index() : kNoIndex;
    case 'b': return (record.has_array_index() ? record.array_index() : kNoIndex) % 10;
    case 'r': return record.restarts();
    case 'n':
    case 't': return 0;
    default: return std::nullopt;
  }
}

std::optional<std::string> pattern_text(const Job& job, char letter) {
  switch (letter) {
    case '%': return "%";
    case 'x': return job.name();
    case 'u': return job.owner->user();
    case 's': return "batch";
    case 'N':
      if (job.record.run().shares().empty()) return std::nullopt;
      return job.record.run().shares(0).node();
    default: return std::nullopt;
  }
}

std::string expand_pattern(const Job& job, std::string_view pattern) {
  std::string path;
  // As in Slurm, a backslash anywhere turns all replacement off.
  if (pattern.contains('\\')) {
    std::ranges::copy_if(pattern, std::back_inserter(path), [](char letter) { return letter != '\\'; });
    return path;
  }
  while (true) {
    const std::size_t percent = pattern.find('%');
    const std::size_t end =
        percent == std::string_view::npos ? percent : pattern.find_first_not_of("0123456789", percent + 1);
    // One that has grown past all use is left for open to refuse.
    if (end == std::string_view::npos || path.size() > PATH_MAX) return path.append(pattern);
    path += pattern.substr(0, percent);
    const unsigned width = parse_number<unsigned>(pattern.substr(percent + 1, end - percent - 1)).value_or(1);
    if (const auto number = pattern_number(job, pattern[end])) {
      path += format("{:0{}}", *number, std::clamp(width, 1U, 10U));
    } else {
      path += pattern_text(job, pattern[end]).value_or(std::string{pattern.substr(percent, end + 1 - percent)});
    }
    pattern.remove_prefix(end + 1);
  }
}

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
  const auto resolve = [&](std::string_view pattern) {
    if (equals_ignoring_case(pattern, "none")) return std::string{"/dev/null"};
    return path_from(details.work_dir(), expand_pattern(job, pattern));
  };
  const std::string_view default_output = job.is_in_array() ? "slurm-%A_%a.out" : "slurm-%j.out";
  StreamPaths paths{.input = resolve(details.input().empty() ? "none" : std::string_view{details.input()}),
                    .output = resolve(details.output().empty() ? default_output : details.output())};
  paths.error = details.error().empty() ? paths.output : resolve(details.error());
  return paths;
}

}  // namespace sluice
