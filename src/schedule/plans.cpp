#include "schedule/plans.h"

#include <algorithm>
#include <queue>

namespace sluice {
namespace {

struct Cursor {
  absl::btree_set<Rank>::const_iterator job;
  const Line* line;
  friend bool operator<(const Cursor& left, const Cursor& right) { return *left.job > *right.job; }
};

}  // namespace

bool Plans::extend(const std::optional<Rank>& bound, Time now, Competes competes, std::uint64_t work_limit) {
  if (is_full()) return true;
  const auto is_in_reach = [&](const Rank& rank) { return !bound || rank < *bound; };

  // The first N jobs of a partition stand in its first N lines.
  std::priority_queue<Cursor> cursors;
  for (std::uint32_t partition = 0; partition < inventory_.config().partitions.size(); ++partition) {
    std::size_t lines = 0;
    for (const auto& [first, line] : queue_.lines_of(PartitionId{partition})) {
      if (!is_in_reach(first) || lines == inventory_.config().plan_depth) break;
      if (!competes(*line)) continue;
      ++lines;
      const auto job = plans_.empty() ? line->jobs.begin() : line->jobs.upper_bound(plans_.back().rank);
      if (job != line->jobs.end()) cursors.push({job, line});
    }
  }

  while (!cursors.empty() && is_in_reach(*cursors.top().job) && !is_full()) {
    if (ledger_.work() > work_limit) return false;
    Cursor cursor = cursors.top();
    cursors.pop();
    const Rank& rank = *cursor.job;
    // A job that waits in several partitions is planned in the first.
    if (!first_plan_.contains(rank.ticket.job)) {
      const std::uint32_t count = queue_.find(rank.ticket.job)->count;
      for (std::uint32_t task = 0; task < count && !is_full(); ++task) add(rank, *cursor.line, now);
    }
    if (++cursor.job != cursor.line->jobs.end()) cursors.push(cursor);
  }
  return true;
}

void Plans::add(const Rank& rank, const Line& line, Time now) {
  // The next task of an array fits no sooner than the one before.
  const bool follows_its_like = !plans_.empty() && plans_.back().rank == rank && !plans_.back().slots.empty();
  const Time from = follows_its_like ? plans_.back().slots.front().from : now + Seconds{1};
  first_plan_.try_emplace(rank.ticket.job, plans_.size());
  std::vector<Slot>& slots = plans_.emplace_back(Plan{rank}).slots;
  if (line.gang != nullptr) {
    for (Gang::Part& part : line.gang->earliest_parts(ledger_, from)) {
      slots.push_back({std::move(part.allocation), part.from, planned_end(part.from, part.demand->time_limit),
                       part.demand->needs_near_cpus()});
    }
  } else if (std::optional<Slot> slot = ledger_.earliest_slot(*line.demand, from)) {
    slots.push_back(std::move(*slot));
  }
  for (const Slot& slot : slots) {
    ledger_.add(slot);
    earliest_start_ = std::min(earliest_start_, slot.from);
  }
}

void Plans::drop_last() {
  const Plan& plan = plans_.back();
  for (const Slot& slot : plan.slots) ledger_.remove(slot);
  first_plan_.erase(plan.rank.ticket.job);
  plans_.pop_back();
  if (plans_.empty()) earliest_start_ = kNever;
}

bool Plans::cut_from(const Rank& rank) {
  const std::size_t before = plans_.size();
  while (!plans_.empty() && plans_.back().rank >= rank) drop_last();
  return plans_.size() < before;
}

void Plans::clear() {
  while (!plans_.empty()) drop_last();
}

void Plans::clear_if_overdue(Time now) {
  if (earliest_start_ <= now) clear();
}

const Plans::Plan* Plans::find(JobId job) const {
  const auto found = first_plan_.find(job);
  return found == first_plan_.end() ? nullptr : &plans_[found->second];
}

}  // namespace sluice
