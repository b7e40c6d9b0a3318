// What listings of the queue and of history share: which rows a job gives, and the cells of each.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/job_fields.h"
#include "model/job_listing.h"
#include "model/job_view.h"

namespace sluice {

class RowMaker {
 public:
  // The arguments must outlive it.
  static Result<RowMaker> compile(const pb::ListJobs& query, const ListingContext& context, const RowSink& sink);

  // Calls visit(row) for the job, or for each of its tasks, unless it fails the query's tests.
  template <class Visit>
  void for_each_row(const JobSnapshot& snapshot, Visit visit) {
    if (!tests_.empty() && !passes_tests(snapshot)) return;
    if (!snapshot.job->is_task_range() || !view_.query().expand_arrays()) {
      visit(ListedRow{&snapshot});
      return;
    }
    snapshot.job->task_range().for_each([&](std::uint32_t task) { visit(ListedRow{&snapshot, task}); });
  }

  JobView& view(const ListedRow& row) {
    view_.move_to(row);
    return view_;
  }

  void append_cells(std::string& cells, const ListedRow& row);

  // The part of the listing that is being filled. It takes whole rows only.
  std::string& part() { return *part_.mutable_cells(); }
  // False if the reader has gone.
  bool send_if_full();
  // Sends the last part. Even an empty listing has one, since it names the cluster.
  bool send();

 private:
  RowMaker(const pb::ListJobs& query, const ListingContext& context, const RowSink& sink);
  bool passes_tests(const JobSnapshot& snapshot);

  JobView view_;
  const RowSink* sink_;
  std::vector<JobField::Reader> readers_;
  std::vector<JobField::Reader> tests_;  // One for each of the query's.
  pb::Rows part_;
};

}  // namespace sluice
