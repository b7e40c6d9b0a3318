// Turns jobs into the rows of a listing. It touches no live state, so it may run on any thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/job.h"
#include "model/listing.pb.h"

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
Result<> list_queue(const pb::ListJobs& query, const ListingContext& context, std::vector<JobSnapshot> jobs,
                    const RowSink& sink);

// Gives the next stored job in order of id and run, or null at the end. Jobs are narrowed by the query's period, uids,
// ids (an array's id brings all of its tasks) and every_run; all else of the filter is still to be applied.
using HistorySource = std::function<Result<JobPtr>()>;

Result<> list_history(const pb::ListJobs& query, const ListingContext& context, const HistorySource& source,
                      const RowSink& sink);

}  // namespace sluice
