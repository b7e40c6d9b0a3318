#include "core/tally.h"

#include <algorithm>

namespace sluice {

void add_to_timing(pb::Statistics::Timing& timing, std::uint64_t amount) {
  timing.set_count(timing.count() + 1);
  timing.set_total(timing.total() + amount);
  timing.set_longest(std::max(timing.longest(), amount));
  timing.set_last(amount);
}

void count_change(pb::Statistics& counts, const Job* before, const Job& after) {
  if (after.is_on_nodes() && (before == nullptr || before->is_pending())) {
    counts.set_started(counts.started() + 1);
    if (!after.record.run().backfilled()) return;
    counts.set_backfilled(counts.backfilled() + 1);
    counts.set_ever_backfilled(counts.ever_backfilled() + 1);
    if (after.record.has_het()) counts.set_backfilled_components(counts.backfilled_components() + 1);
  }
  if (!after.has_ended() || (before != nullptr && before->has_ended())) return;

  // As in Slurm, a job that ran to its own end has completed, whatever its exit status.
  const std::uint32_t tasks = after.is_task_range() ? after.task_range().size() : 1;
  if (after.record.state() == pb::JOB_CANCELLED) {
    counts.set_cancelled(counts.cancelled() + tasks);
  } else if (after.record.state() == pb::JOB_NODE_FAIL || after.record.reason() == pb::REASON_LAUNCH_FAILURE ||
             !after.record.has_run()) {
    counts.set_failed(counts.failed() + tasks);
  } else {
    counts.set_completed(counts.completed() + tasks);
  }
}

}  // namespace sluice
