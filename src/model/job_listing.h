// Turns jobs into the rows of a listing. It touches no live state, so it may run on any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/job.h"
#include "model/listing.pb.h"
#include "model/step.pb.h"

namespace sluice {

struct ListingContext {
  Time now;
  std::string cluster;
  std::uint32_t viewer_uid = 0;
  bool viewer_is_administrator = false;
};

// Takes a part of the listing, far smaller than the limit on a message. False if the reader has gone.
using RowSink = std::function<bool(pb::Rows rows)>;

// The jobs have passed the query's filter. A range of tasks that the filter covers in part has been cut to that part.
// For a listing of steps, choose_steps has been over them.
Result<> list_queue(const pb::ListJobs& query, const ListingContext& context, std::vector<JobSnapshot> jobs,
                    const RowSink& sink);

struct HistorySource {
  // Gives the next stored job in order of id and run, or null at the end. Jobs are narrowed by the query's period,
  // uids, ids (any id of an array or a heterogeneous job may bring all of it) and every_run; all else of the filter is
  // still to be applied.
  std::function<Result<JobPtr>()> next_job;
  // Some of a run's steps, from the lowest number in the range on. Empty only if the range has none.
  std::function<Result<std::vector<pb::Step>>(const Job& job, std::uint32_t first, std::uint32_t last)> steps;
};

Result<> list_history(const pb::ListJobs& query, const ListingContext& context, const HistorySource& source,
                      const RowSink& sink);

}  // namespace sluice
