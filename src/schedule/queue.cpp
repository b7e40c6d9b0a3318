#include "schedule/queue.h"

#include <algorithm>

#include "base/text.h"

namespace sluice {

void Queue::make_demand(const Shape& shape, Line& line) {
  Result<Demand> demand = inventory_.demand_of(*shape.request, line.partition);
  line.demand = demand ? std::optional{std::move(*demand)} : std::nullopt;
}

void Queue::remake_demands() {
  for (const auto& [key, shape] : shapes_) {
    if (shape->gang) continue;
    for (Line& line : shape->lines) make_demand(*shape, line);
  }
}

const Queue::Entry* Queue::find(JobId job) const {
  const auto found = entries_.find(job);
  return found == entries_.end() ? nullptr : &found->second;
}

Rank Queue::rank_in(const Entry& entry, const Line& line) const {
  return {.tier = line.gang != nullptr ? entry.shape->tier : inventory_.partition(line.partition).priority_tier(),
          .ticket = entry.ticket,
          .preference = static_cast<std::uint32_t>(&line - entry.shape->lines.data())};
}

const Queue::Entry& Queue::add(const Ticket& ticket, const std::shared_ptr<const pb::Request>& request,
                               std::uint32_t count) {
  std::unique_ptr<Shape>& shape = shapes_[request.get()];
  if (!shape) {
    shape = std::make_unique<Shape>(Shape{.request = request});
    for (const std::string_view name : split(request->partitions())) {
      if (const auto partition = inventory_.find_partition(name)) {
        make_demand(*shape, shape->lines.emplace_back(Line{.partition = *partition}));
      }
    }
  }
  return join_lines(ticket, *shape, count);
}

const Queue::Entry& Queue::add(const Ticket& ticket, Gang gang, pb::Reason closed) {
  auto shape = std::make_unique<Shape>(
      Shape{.gang = std::make_unique<const Gang>(std::move(gang)), .tier = UINT32_MAX, .closed = closed});
  for (const Gang::Member& member : shape->gang->members()) {
    for (const Demand& demand : member) {
      if (std::ranges::count(shape->lines, demand.partition, &Line::partition) > 0) continue;
      shape->lines.push_back({.partition = demand.partition, .gang = shape->gang.get()});
      shape->tier = std::min(shape->tier, inventory_.partition(demand.partition).priority_tier());
    }
  }
  const void* const key = shape->key();
  return join_lines(ticket, *(shapes_[key] = std::move(shape)), 1);
}

const Queue::Entry& Queue::join_lines(const Ticket& ticket, Shape& shape, std::uint32_t count) {
  ++shape.job_count;
  const Entry& entry = entries_[ticket.job] = {&shape, ticket, count};

  for (Line& line : shape.lines) {
    const Rank rank = rank_in(entry, line);
    if (line.jobs.empty() || rank < line.first()) {
      LineIndex& index = by_partition_[raw(line.partition)];
      if (!line.jobs.empty()) {
        index.erase(line.first());
        fresh_.erase(line.first());
      }
      index.emplace(rank, &line);
      fresh_.emplace(rank, &line);
    }
    line.jobs.insert(rank);
  }
  return entry;
}

void Queue::remove(JobId job) {
  const auto found = entries_.find(job);
  if (found == entries_.end()) return;
  Shape& shape = *found->second.shape;
  for (Line& line : shape.lines) {
    const Rank rank = rank_in(found->second, line);
    const bool was_first = rank == line.first();
    line.jobs.erase(rank);
    if (!was_first) continue;

    LineIndex& index = by_partition_[raw(line.partition)];
    index.erase(rank);
    const bool was_fresh = fresh_.erase(rank) > 0;
    if (line.jobs.empty()) continue;
    index.emplace(line.first(), &line);
    if (was_fresh) fresh_.emplace(line.first(), &line);
  }
  entries_.erase(found);
  if (--shape.job_count == 0) shapes_.erase(shape.key());
}

void Queue::take_one(JobId job) {
  if (--entries_.at(job).count == 0) remove(job);
}

}  // namespace sluice
