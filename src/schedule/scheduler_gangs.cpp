// The scheduler's dealings with heterogeneous jobs. Once every component is ready, they stand in the queue as one job
// under the first one's id, with a line in each partition that any of them may use.
#include <algorithm>

#include "base/text.h"
#include "schedule/scheduler.h"

namespace sluice {

Scheduler::Gatherings::iterator Scheduler::gathering_of(JobId job) {
  auto gathering = gatherings_.upper_bound(job);
  if (gathering == gatherings_.begin()) return gatherings_.end();
  --gathering;
  return raw(job) - raw(gathering->first) < gathering->second.size() ? gathering : gatherings_.end();
}

void Scheduler::enqueue_component(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request,
                                  const pb::HetPlace& place) {
  const JobId leader{raw(ticket.job) - place.offset()};
  std::vector<Component>& components = gatherings_[leader];
  components.resize(place.size());
  Component& component = components.at(place.offset());
  if (component.ticket == ticket && component.request == request) return;
  component = {ticket, request};
  queue_gang(leader, components);
}

void Scheduler::withdraw_component(Gatherings::iterator gathering, JobId job) {
  auto& [leader, components] = *gathering;
  components[raw(job) - raw(leader)] = {};
  queue_gang(leader, components);
  if (std::ranges::count(components, nullptr, &Component::request) == std::ssize(components))
    gatherings_.erase(gathering);
}

void Scheduler::queue_gang(JobId leader, std::span<const Component> components) {
  for (std::uint32_t offset = 0; offset < components.size(); ++offset) forecasts_.erase(JobId{raw(leader) + offset});
  take_out(leader);
  if (std::ranges::count(components, nullptr, &Component::request) > 0) return;

  // It ranks as the least of its components, so that none gets ahead by its company.
  Ticket ticket = components.front().ticket;
  pb::Reason closed = pb::REASON_NONE;
  std::vector<Gang::Member> members;
  for (const Component& component : components) {
    ticket.priority = std::min(ticket.priority, component.ticket.priority);
    Gang::Member& demands = members.emplace_back();
    pb::Reason reason = pb::REASON_PARTITION_CONFIG;
    for (const std::string_view name : split(component.request->partitions())) {
      const std::optional<PartitionId> partition = inventory_.find_partition(name);
      if (!partition) continue;
      Result<Demand> demand = inventory_.demand_of(*component.request, *partition);
      reason = demand ? why_closed(*demand) : pb::REASON_BAD_CONSTRAINTS;
      if (reason == pb::REASON_NONE) demands.push_back(std::move(*demand));
    }
    if (demands.empty()) closed = reason;
  }
  cut_plans(queue_.add(ticket, Gang{std::move(members)}, closed));
}

pb::Reason Scheduler::gang_barrier(Line& line) {
  const Gang& gang = *line.gang;
  if (line.barrier_epoch != barrier_epoch_) {
    line.barrier_epoch = barrier_epoch_;
    line.unavailable_nodes.reset();
    line.barrier = queue_.find(line.first().ticket.job)->shape->closed;
    if (line.barrier == pb::REASON_NONE && !gang.could_fit_available_nodes(ledger_)) {
      line.barrier = gang.fits_empty_cluster(ledger_) ? pb::REASON_NODES_UNAVAILABLE : pb::REASON_PARTITION_CONFIG;
    }
  }
  return line.barrier == pb::REASON_NONE && !ledger_.has_licenses_for(gang.licenses()) ? pb::REASON_LICENSES
                                                                                       : line.barrier;
}

Scheduler::Verdict Scheduler::try_gang(const Line& line, Pass& pass) {
  const JobId leader = line.first().ticket.job;
  const std::vector<Line>& lines = queue_.find(leader)->shape->lines;
  const Rank rank = lines.front().first();
  const bool is_behind =
      std::ranges::any_of(lines, [&](const Line& each) { return has_competitor_ahead(each.partition, rank); });
  if (is_behind && !may_backfill(pass)) return Verdict::kPartitionWaits;

  Gang::Parts parts = line.gang->fit([&](const Demand& demand) { return ledger_.fit_now(demand); });
  if (!parts.empty() && is_behind) {
    plan_up_to(rank, pass.now);
    parts = line.gang->fit(
        [&](const Demand& demand) { return ledger_.fit_beside_plans(demand, pass.now, demand.time_limit); });
  }
  if (parts.empty()) return Verdict::kLineWaits;

  // The first starts last, so that its script can be told of all the others.
  for (auto offset = static_cast<std::uint32_t>(parts.size()); offset-- > 0;) {
    Gang::Part& part = parts[offset];
    grant({.job = JobId{raw(leader) + offset},
           .time_limit = part.demand->time_limit,
           .backfilled = is_behind,
           .booking = {std::move(part.allocation)}},
          *part.demand, pass);
  }
  gatherings_.erase(leader);
  queue_.remove(leader);
  resources_changed();
  return Verdict::kStarted;
}

Gang::Parts Scheduler::estimate(const Gang& gang, Time now) {
  plan_for_estimate(now);
  Gang::Parts parts =
      gang.fit([&](const Demand& each) { return ledger_.fit_beside_plans(each, now, each.time_limit); });
  for (Gang::Part& part : parts) part.from = now;
  return parts.empty() ? gang.earliest_parts(ledger_, now + Seconds{1}) : parts;
}

}  // namespace sluice
