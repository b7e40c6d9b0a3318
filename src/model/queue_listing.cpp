#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "model/job_listing.h"
#include "model/prefetch.h"
#include "model/row_maker.h"
#include "model/row_order.h"

namespace sluice {

Result<> list_queue(const pb::ListJobs& query, const ListingContext& context, std::vector<JobSnapshot> jobs,
                    const RowSink& sink) {
  TRY_ASSIGN(RowMaker maker, RowMaker::compile(query, context, sink));
  TRY_ASSIGN(RowOrder order, RowOrder::compile(query, jobs.size()));

  std::vector<ListedRow> rows;
  rows.reserve(jobs.size());
  const auto add = [&](const ListedRow& row) { order.add(maker.view(rows.emplace_back(row))); };
  const auto add_parts = [&](ListedRow row) {
    const Job& job = *row.snapshot->job;
    if (query.only_steps()) {
      for (const StepPtr& step : *row.snapshot->steps) {
        row.step = step.get();
        add(row);
      }
      return;
    }
    if (!query.row_per_partition() || !job.is_pending()) {
      add(row);
      return;
    }
    const auto& wanted = query.filter().partitions();
    for (const std::string_view partition : split(job.partition())) {
      row.partition = partition;
      if (wanted.empty() || std::ranges::count(wanted, partition) > 0) add(row);
    }
  };
  for (std::size_t next = 0; next < jobs.size(); ++next) {
    prefetch_ahead([&](std::size_t distance) {
      return next + distance < jobs.size() ? jobs[next + distance].job.get() : nullptr;
    });
    maker.for_each_row(jobs[next], add_parts);
    if (rows.size() > kMaxListedRows)
      return fail("the listing has more than {} rows; ask for fewer jobs", kMaxListedRows);
  }

  const std::vector<std::uint32_t> sorted = order.sorted();
  for (std::size_t next = 0; next < sorted.size(); ++next) {
    prefetch_ahead([&](std::size_t distance) {
      return next + distance < sorted.size() ? rows[sorted[next + distance]].snapshot->job.get() : nullptr;
    });
    maker.append_cells(maker.part(), rows[sorted[next]]);
    if (!maker.send_if_full()) return {};
  }
  maker.send();
  return {};
}

}  // namespace sluice
