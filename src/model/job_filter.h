// Which jobs a JobFilter means. Listings and changes share it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/calls.pb.h"
#include "model/job.h"

namespace sluice {

// 12, 12+1, 12_3, 12_[1-5], 12_* or any of them with .batch or a step's number.
std::optional<pb::JobRef> parse_job_ref(std::string_view text);

class JobMatcher {
 public:
  // Fails on a malformed host list. The filter must outlive the matcher.
  static Result<JobMatcher> compile(const pb::JobFilter& filter);

  // Tests everything but JobFilter.jobs and JobFilter.states, which mean different things in the queue and in history.
  [[nodiscard]] bool matches(const Job& job) const;

 private:
  const pb::JobFilter* filter_ = nullptr;
  std::vector<std::string> sorted_nodes_;
};

}  // namespace sluice
