#include "core/selection.h"

#include <absl/container/btree_set.h>

#include "base/text.h"
#include "model/prefetch.h"

namespace sluice {
namespace {

constexpr std::uint32_t bit(pb::JobState state) { return 1U << state; }
constexpr std::uint32_t kUnfinished = bit(pb::JOB_PENDING) | bit(pb::JOB_RUNNING) | bit(pb::JOB_SUSPENDED) |
                                      bit(pb::JOB_COMPLETING) | bit(pb::JOB_SPECIAL_EXIT);

std::vector<Selected> find_components(const State& state, const Job& named, const pb::JobRef& ref) {
  const bool is_first = named.record.het().offset() == 0;
  if (ref.has_het_offset() && (!is_first || ref.het_offset() >= named.het_size())) return {};
  const std::uint32_t count = is_first && !ref.has_het_offset() ? named.het_size() : 1;
  std::vector<Selected> found;
  for (std::uint32_t index = 0; index < count; ++index) {
    JobPtr component = state.jobs.find(JobId{ref.id() + ref.het_offset() + index});
    if (component && component->het_leader() == named.het_leader()) found.push_back({std::move(component)});
  }
  return found;
}

}  // namespace

std::vector<Selected> find_jobs(State& state, const pb::JobRef& ref) {
  std::vector<Selected> found;
  const JobId id{ref.id()};
  const ArrayState* array = state.jobs.find_array(id);
  if (array == nullptr) {
    JobPtr job = ref.indices().empty() ? state.jobs.find(id) : nullptr;
    if (job && job->record.has_het()) return find_components(state, *job, ref);
    if (job && !ref.has_het_offset()) found.push_back({std::move(job)});
    return found;
  }

  const IndexSet wanted = ref.indices().empty() ? array->indices : unpack(ref.indices());
  if (wanted.empty() || ref.has_het_offset()) return found;
  for (auto task = array->single_tasks.lower_bound(wanted.front());
       task != array->single_tasks.end() && task->first <= wanted.back(); ++task) {
    if (wanted.contains(task->first)) found.push_back({state.jobs.find(task->second)});
  }
  for (const JobId range_id : array->ranges) {
    JobPtr range = state.jobs.find(range_id);
    const IndexSet all = range->task_range();
    IndexSet part = ref.indices().empty() ? all : all.intersection(wanted);
    if (part.empty()) continue;
    const bool is_whole = part.size() == all.size();
    found.push_back({std::move(range), is_whole ? std::nullopt : std::optional{std::move(part)}});
  }
  return found;
}

Result<QueueFilter> QueueFilter::compile(const pb::JobFilter& filter, Ended ended) {
  QueueFilter compiled;
  compiled.filter_ = &filter;
  TRY_ASSIGN(compiled.matcher_, JobMatcher::compile(filter));
  for (const int state : filter.states()) compiled.states_ |= bit(static_cast<pb::JobState>(state));
  if (filter.states().empty()) compiled.states_ = ended == Ended::kIncluded ? UINT32_MAX : kUnfinished;
  if ((compiled.states_ & bit(pb::JOB_PENDING)) != 0) compiled.states_ |= bit(pb::JOB_SPECIAL_EXIT);
  return compiled;
}

bool QueueFilter::matches(const Job& job) const {
  return (states_ & bit(job.shown_state())) != 0 && matcher_.matches(job);
}

void QueueFilter::scan(const JobTable& jobs, absl::FunctionRef<void(const JobPtr&)> visit) const {
  const auto offer = [&](const JobPtr& job) {
    if (matches(*job)) visit(job);
  };
  const auto offer_all = [&](const JobTable::Jobs& table) {
    auto ahead = std::next(table.begin(), static_cast<std::ptrdiff_t>(std::min(kPrefetchDistance, table.size())));
    for (const auto& [id, job] : table) {
      if (ahead != table.end()) prefetch(*(ahead++)->second);
      offer(job);
    }
  };
  if (filter_->names().empty()) offer_all(jobs.unfinished());
  absl::btree_set<std::string> names;
  for (const std::string& name : filter_->names()) names.insert(to_lower(name));
  for (const std::string& name : names) {
    for (const JobPtr& job : jobs.unfinished_named(name)) offer(job);
  }
  if ((states_ & ~kUnfinished) != 0) offer_all(jobs.ended());
}

}  // namespace sluice
