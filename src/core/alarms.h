// At most one time for each job at which it must be looked at again.
#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <optional>

#include "base/ids.h"
#include "base/time.h"

namespace sluice {

class Alarms {
 public:
  // kNever clears it.
  void set(JobId job, Time time) {
    if (const auto old = by_job_.find(job); old != by_job_.end()) {
      by_time_.erase({old->second, job});
      by_job_.erase(old);
    }
    if (time >= kNever) return;
    by_job_.emplace(job, time);
    by_time_.emplace(time, job);
  }

  [[nodiscard]] Time next() const { return by_time_.empty() ? kNever : by_time_.begin()->first; }

  std::optional<JobId> take_due(Time now) {
    if (next() > now) return std::nullopt;
    const JobId job = by_time_.begin()->second;
    set(job, kNever);
    return job;
  }

 private:
  absl::btree_set<std::pair<Time, JobId>> by_time_;
  absl::flat_hash_map<JobId, Time> by_job_;
};

}  // namespace sluice
