// Finds the jobs that a filter means, by the cheapest index that it allows.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "core/state.h"
#include "model/calls.pb.h"
#include "model/job_filter.h"

namespace sluice {

struct Selected {
  JobPtr job;
  std::optional<IndexSet> part;  // If the job is a range of tasks, of which only these are meant.
};

// Empty if the controller knows no such job or task. The first id of a heterogeneous job gives all of it, in order.
std::vector<Selected> find_jobs(State& state, const pb::JobRef& ref);

// Tests all of a filter but its jobs.
class QueueFilter {
 public:
  enum class Ended : std::uint8_t { kOnlyByState, kIncluded };
  static Result<QueueFilter> compile(const pb::JobFilter& filter, Ended ended);

  [[nodiscard]] bool matches(const Job& job) const;

  // Visits every job that matches.
  void scan(const JobTable& jobs, absl::FunctionRef<void(const JobPtr&)> visit) const;

 private:
  const pb::JobFilter* filter_ = nullptr;
  JobMatcher matcher_;
  std::uint32_t states_ = 0;  // A bit for each.
};

}  // namespace sluice
