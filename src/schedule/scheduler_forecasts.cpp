// What the scheduler tells of jobs that wait: why, and until when.
#include <algorithm>

#include "schedule/scheduler.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

// Forecasts serve only `squeue --start` and its like, so they are made at leisure, a millisecond or two at a time.
constexpr auto kForecastDelay = 100ms;
constexpr std::uint64_t kForecastWork = 400'000;

}  // namespace

void Scheduler::make_forecasts(Instant now) {
  if (forecasts_stand_ || queue_.empty() || backfill_due_) {
    forecast_due_.reset();
    return;
  }
  forecast_due_ = std::min<Instant>(forecast_due_.value_or(Instant::max()), now + kForecastDelay);
  if (now < *forecast_due_) return;

  plans_.clear_if_overdue(to_time(now));
  forecasts_stand_ = plans_.extend(
      std::nullopt, to_time(now), [&](Line& line) { return barrier(line) == pb::REASON_NONE; },
      ledger_.work() + kForecastWork);
  forecast_due_ = forecasts_stand_ ? std::nullopt : std::optional<Instant>{now + kForecastDelay};

  if (forecasts_stand_)
    absl::erase_if(forecasts_, [&](const auto& entry) { return plans_.find(entry.first) == nullptr; });
  std::vector<NodeId> nodes;
  for (const Plans::Plan& plan : plans_.all()) {
    const JobId job = plan.rank.ticket.job;
    if (plans_.find(job) != &plan) continue;
    for (std::uint32_t id = raw(job); const Slot& slot : plan.slots) {
      nodes.clear();
      for (const Piece& piece : slot.allocation) nodes.push_back(piece.node);
      forecasts_[JobId{id++}] =
          std::make_shared<JobSnapshot::Forecast>(JobSnapshot::Forecast{slot.from, inventory_.fold(nodes)});
    }
  }
}

const std::shared_ptr<const std::string>& Scheduler::unavailable_nodes(Line& line) {
  if (line.unavailable_nodes) return line.unavailable_nodes;
  absl::btree_set<NodeId> required;
  absl::btree_set<NodeId> others;
  const auto note = [&](const Demand& demand) {
    const auto is_unavailable = [&](NodeId node) { return !ledger_.is_available(node); };
    std::ranges::copy_if(demand.nodes->required, std::inserter(required, required.end()), is_unavailable);
    std::ranges::copy_if(demand.nodes->all, std::inserter(others, others.end()), is_unavailable);
  };
  if (line.demand) note(*line.demand);
  if (line.gang != nullptr) {
    for (const Gang::Member& member : line.gang->members()) std::ranges::for_each(member, note);
  }
  const absl::btree_set<NodeId>& to_blame = required.empty() ? others : required;
  const std::vector<NodeId> nodes{to_blame.begin(), to_blame.end()};
  return line.unavailable_nodes = std::make_shared<const std::string>(inventory_.fold(nodes));
}

// A job that competes for nodes in any of its partitions waits for those. Otherwise its first partition says why.
void Scheduler::explain(JobSnapshot& snapshot) {
  const JobId job = snapshot.job->het_leader();
  const Queue::Entry* entry = queue_.find(job);
  if (entry == nullptr) {
    // Another component is not ready.
    if (snapshot.job->record.has_het()) snapshot.reason = pb::REASON_DEPENDENCY;
    return;
  }
  std::vector<Line>& lines = entry->shape->lines;
  for (Line& line : lines) {
    if (barrier(line) != pb::REASON_NONE || snapshot.reason == pb::REASON_RESOURCES) continue;
    snapshot.reason = first_competitor(line.partition)->ticket.job == job ? pb::REASON_RESOURCES : pb::REASON_PRIORITY;
  }
  if (snapshot.reason != pb::REASON_NONE) {
    const auto forecast = forecasts_.find(snapshot.job->id());
    if (forecast != forecasts_.end()) snapshot.forecast = forecast->second;
    return;
  }
  const pb::Reason with_no_line = entry->shape->gang ? entry->shape->closed : pb::REASON_PARTITION_CONFIG;
  snapshot.reason = lines.empty() ? with_no_line : barrier(lines.front());
  if (snapshot.reason == pb::REASON_NODES_UNAVAILABLE) snapshot.unavailable_nodes = unavailable_nodes(lines.front());
}

void Scheduler::plan_for_estimate(Time now) {
  constexpr std::uint64_t kEstimateWork = 25 * kForecastWork;
  plans_.clear_if_overdue(now);
  plans_.extend(
      std::nullopt, now, [&](Line& line) { return barrier(line) == pb::REASON_NONE; }, ledger_.work() + kEstimateWork);
}

std::optional<Slot> Scheduler::estimate(const Demand& demand, Time now) {
  plan_for_estimate(now);
  if (auto allocation = ledger_.fit_beside_plans(demand, now, demand.time_limit))
    return Slot{std::move(*allocation), now};
  return ledger_.earliest_slot(demand, now + Seconds{1});
}

}  // namespace sluice
