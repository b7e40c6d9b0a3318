#include "schedule/scheduler.h"

#include <algorithm>

namespace sluice {
namespace {

using namespace std::chrono_literals;

// Backfill's work is paid for in waiting, at a rate that leaves the controller about four fifths of its time. Small
// debts are let pass, so that a small cluster never waits, and none is carried for longer than a second.
constexpr std::chrono::nanoseconds kPausePerWork = 15ns;
constexpr auto kNegligiblePause = 5ms;
constexpr auto kLongestPause = 1s;

std::vector<std::vector<PartitionId>> overlaps(const Inventory& inventory) {
  std::vector<std::vector<PartitionId>> result;
  for (const pb::Partition& partition : inventory.config().partitions) {
    absl::btree_set<PartitionId> others;
    for (const std::uint32_t node : partition.nodes()) {
      for (const PartitionId other : inventory.partitions_of(NodeId{node})) others.insert(other);
    }
    result.emplace_back(others.begin(), others.end());
  }
  return result;
}

}  // namespace

pb::Reason broken_limit(const Demand& demand, const pb::Partition& partition) {
  if (demand.max_nodes < partition.min_nodes() ||
      (partition.has_max_nodes() && demand.min_nodes > partition.max_nodes())) {
    return pb::REASON_PARTITION_NODE_LIMIT;
  }
  if (partition.has_max_time() && demand.time_limit > Seconds{partition.max_time()})
    return pb::REASON_PARTITION_TIME_LIMIT;
  return pb::REASON_NONE;
}

Scheduler::Scheduler(const Config& config)
    : inventory_{config},
      ledger_{inventory_},
      queue_{inventory_},
      plans_{inventory_, queue_, ledger_},
      overlapping_{overlaps(inventory_)} {}

void Scheduler::resources_changed() {
  plans_.clear();
  first_competitors_.clear();
  verdicts_stand_ = false;
  forecasts_stand_ = false;
}

void Scheduler::set_available(NodeId node, bool available) {
  if (!ledger_.set_available(node, available)) return;
  ++barrier_epoch_;
  resources_changed();
}

void Scheduler::adjust_node(NodeId node, const pb::NodeStatus& status) {
  inventory_.adjust_node(node, status);
  queue_.remake_demands();
  for (const auto& [leader, components] : gatherings_) queue_gang(leader, components);
  ++barrier_epoch_;
  resources_changed();
}

void Scheduler::book(const Booking& booking) {
  ledger_.add(booking);
  resources_changed();
}

void Scheduler::release(const Booking& booking) {
  ledger_.remove(booking);
  resources_changed();
}

void Scheduler::cut_plans(const Queue::Entry& entry) {
  for (const Line& line : entry.shape->lines) {
    if (plans_.cut_from(queue_.rank_in(entry, line))) verdicts_stand_ = false;
  }
  first_competitors_.clear();
  forecasts_stand_ = false;
}

void Scheduler::enqueue(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request, std::uint32_t count,
                        const pb::HetPlace& place) {
  if (place.size() > 0 && count > 0) return enqueue_component(ticket, request, place);
  const Queue::Entry* entry = queue_.find(ticket.job);
  if (entry != nullptr && entry->ticket == ticket && entry->shape->request == request && entry->count == count) return;
  withdraw(ticket.job);
  if (count > 0) cut_plans(queue_.add(ticket, request, count));
}

void Scheduler::withdraw(JobId job) {
  const auto gathering = gathering_of(job);
  gathering == gatherings_.end() ? take_out(job) : withdraw_component(gathering, job);
}

void Scheduler::take_out(JobId job) {
  forecasts_.erase(job);
  const Queue::Entry* entry = queue_.find(job);
  if (entry == nullptr) return;
  cut_plans(*entry);
  queue_.remove(job);
  verdicts_stand_ = false;
}

pb::Reason Scheduler::why_closed(const Demand& demand) const {
  const pb::Partition& partition = inventory_.partition(demand.partition);
  if (partition.state() == pb::Partition::DOWN) return pb::REASON_PARTITION_DOWN;
  if (partition.state() == pb::Partition::INACTIVE) return pb::REASON_PARTITION_INACTIVE;
  return broken_limit(demand, partition);
}

pb::Reason Scheduler::barrier(Line& line) {
  if (line.gang != nullptr) return gang_barrier(line);
  if (!line.demand) return pb::REASON_BAD_CONSTRAINTS;
  if (line.barrier_epoch != barrier_epoch_) {
    line.barrier_epoch = barrier_epoch_;
    line.unavailable_nodes.reset();
    line.barrier = why_closed(*line.demand);
    if (line.barrier == pb::REASON_NONE && !ledger_.could_fit_available_nodes(*line.demand)) {
      line.barrier =
          ledger_.fit_empty_cluster(*line.demand) ? pb::REASON_NODES_UNAVAILABLE : pb::REASON_PARTITION_CONFIG;
    }
  }
  if (line.barrier == pb::REASON_NONE && !ledger_.has_licenses_for(*line.demand)) return pb::REASON_LICENSES;
  return line.barrier;
}

std::optional<Rank> Scheduler::first_competitor(PartitionId partition) {
  const auto [cached, is_new] = first_competitors_.try_emplace(partition);
  if (is_new) {
    const LineIndex& lines = queue_.lines_of(partition);
    const auto first =
        std::ranges::find_if(lines, [&](const auto& line) { return barrier(*line.second) == pb::REASON_NONE; });
    if (first != lines.end()) cached->second = first->first;
  }
  return cached->second;
}

bool Scheduler::has_competitor_ahead(PartitionId partition, const Rank& rank) {
  return std::ranges::any_of(overlapping_[raw(partition)], [&](PartitionId other) {
    const std::optional<Rank> first = first_competitor(other);
    if (!first || *first >= rank) return false;
    // Without backfill a job stops the rest of its own partition, and keeps lower tiers off its nodes.
    return inventory_.config().backfill || other == partition || first->tier > rank.tier;
  });
}

std::vector<Start> Scheduler::pass(Instant now) {
  // The clock may have been set back.
  backfill_paid_until_ = std::min<Instant>(backfill_paid_until_, now + kLongestPause);
  Pass pass{.now = to_time(now), .may_backfill = backfill_paid_until_ <= now + kNegligiblePause};
  if (backfill_due_ && pass.may_backfill) {
    backfill_due_.reset();
    verdicts_stand_ = false;
  }

  if (!verdicts_stand_ || !queue_.fresh_lines().empty()) {
    const std::uint64_t work_before = ledger_.work();
    plans_.clear_if_overdue(pass.now);
    walk(pass);
    if (pass.may_backfill) {
      const auto pause = std::chrono::floor<Instant::duration>(kPausePerWork * (ledger_.work() - work_before));
      backfill_paid_until_ = std::max(backfill_paid_until_, now) + pause;
    }
  }
  if (pass.deferred || backfill_due_) backfill_due_ = backfill_paid_until_;
  make_forecasts(now);
  return std::move(pass.starts);
}

// Visits lines in the order of their first jobs: all lines, or while the verdicts on the others stand, the fresh ones.
void Scheduler::walk(Pass& pass) {
  struct Cursor {
    const LineIndex* lines = nullptr;
    std::optional<Rank> passed;
  };
  const bool everything = !std::exchange(verdicts_stand_, true);
  std::vector<Cursor> cursors;
  if (!everything) cursors.push_back({&queue_.fresh_lines()});
  for (std::uint32_t id = 0; everything && id < overlapping_.size(); ++id) {
    if (!queue_.lines_of(PartitionId{id}).empty()) cursors.push_back({&queue_.lines_of(PartitionId{id})});
  }

  while (true) {
    Cursor* best = nullptr;
    Line* line = nullptr;
    for (Cursor& cursor : cursors) {
      if (cursor.lines == nullptr) continue;
      const auto next = cursor.passed ? cursor.lines->upper_bound(*cursor.passed) : cursor.lines->begin();
      if (next != cursor.lines->end() && (line == nullptr || next->first < line->first())) {
        best = &cursor;
        line = next->second;
      }
    }
    if (best == nullptr) break;
    const Verdict verdict = try_first_job(*line, pass);
    if (verdict != Verdict::kStarted) best->passed = line->first();
    if (verdict == Verdict::kPartitionWaits && everything) best->lines = nullptr;
  }
  queue_.forget_fresh_lines();
}

Scheduler::Verdict Scheduler::try_first_job(Line& line, Pass& pass) {
  if (ledger_.free_cpus(line.partition) == 0) return Verdict::kPartitionWaits;
  if (barrier(line) != pb::REASON_NONE) return Verdict::kLineWaits;
  if (line.gang != nullptr) return try_gang(line, pass);
  const Demand& demand = *line.demand;

  std::optional<Start> start;
  if (!has_competitor_ahead(line.partition, line.first())) {
    if (auto allocation = ledger_.fit_now(demand)) {
      start = Start{.time_limit = demand.time_limit, .booking = {std::move(*allocation)}};
    }
  } else if (may_backfill(pass)) {
    start = backfill(line, pass.now);
  } else {
    return Verdict::kPartitionWaits;
  }
  if (!start) return Verdict::kLineWaits;

  const JobId job = start->job = line.first().ticket.job;
  const Queue::Entry& entry = *queue_.find(job);
  cut_plans(entry);
  // It may have been holding up others in its other partitions.
  if (entry.shape->lines.size() > 1) verdicts_stand_ = false;
  // Jobs that are now short of a licence no longer keep nodes from others.
  if (!demand.licenses.empty()) resources_changed();
  grant(std::move(*start), demand, pass);
  queue_.take_one(job);
  return Verdict::kStarted;
}

bool Scheduler::may_backfill(Pass& pass) const {
  if (!inventory_.config().backfill) return false;
  if (!pass.may_backfill) pass.deferred = true;
  return pass.may_backfill;
}

void Scheduler::grant(Start start, const Demand& demand, Pass& pass) {
  start.partition = demand.partition;
  start.booking.licenses = demand.licenses;
  start.booking.until = planned_end(pass.now, start.time_limit);
  ledger_.grant(demand, start.booking);
  forecasts_.erase(start.job);
  pass.starts.push_back(std::move(start));
}

void Scheduler::plan_up_to(const Rank& rank, Time now) {
  if (plans_.cut_from(rank)) forecasts_stand_ = false;
  plans_.extend(rank, now, [&](Line& other) { return barrier(other) == pb::REASON_NONE; });
}

std::optional<Start> Scheduler::backfill(Line& line, Time now) {
  const Demand& demand = *line.demand;
  if (!ledger_.fit_now(demand)) return std::nullopt;
  plan_up_to(line.first(), now);

  // Its own plan in another partition is not in its way.
  const Plans::Plan* own = plans_.find(line.first().ticket.job);
  const Slot* own_slot = own != nullptr && !own->slots.empty() ? &own->slots.front() : nullptr;
  if (own_slot != nullptr) ledger_.remove(*own_slot);

  // Halves its way to the longest limit that fits, in whole minutes. Without --time-min there is only one to try.
  std::optional<Start> start;
  Seconds low = demand.shortest_time_limit;
  Seconds high = demand.time_limit;
  for (Seconds limit = high; low <= high; limit = low + std::chrono::floor<std::chrono::minutes>((high - low) / 2)) {
    if (auto allocation = ledger_.fit_beside_plans(demand, now, limit)) {
      start = Start{.time_limit = limit, .backfilled = true, .booking = {std::move(*allocation)}};
      low = limit + 1min;
    } else {
      high = limit - 1min;
    }
  }
  if (own_slot != nullptr) ledger_.add(*own_slot);
  return start;
}

std::optional<Instant> Scheduler::next_pass() const {
  if (!verdicts_stand_) return Instant{};
  return backfill_due_ ? backfill_due_ : forecast_due_;
}

}  // namespace sluice
