// The jobs that something has happened to, or for. A list and not recursion, since chains can be very long.
#pragma once

#include <absl/container/btree_set.h>

#include <deque>

#include "base/ids.h"

namespace sluice {

class ReviewList {
 public:
  // Does nothing if the job is on the list already.
  void add(JobId job) {
    if (listed_.insert(job).second) order_.push_back(job);
  }

  [[nodiscard]] bool empty() const { return order_.empty(); }

  JobId take() {
    const JobId job = order_.front();
    order_.pop_front();
    listed_.erase(job);
    return job;
  }

 private:
  std::deque<JobId> order_;
  absl::btree_set<JobId> listed_;
};

}  // namespace sluice
