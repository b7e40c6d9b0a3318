#include "schedule/queue.h"

#include "base/text.h"

namespace sluice {

void Queue::make_demand(const Shape& shape, Line& line) {
  Result<Demand> demand = inventory_.demand_of(*shape.request, line.partition);
  line.demand = demand ? std::optional{std::move(*demand)} : std::nullopt;
}

void Queue::remake_demands() {
  for (const auto& [request, shape] : shapes_) {
    for (Line& line : shape->lines) make_demand(*shape, line);
  }
}

const Queue::Entry* Queue::find(JobId job) const {
  const auto found = entries_.find(job);
  return found == entries_.end() ? nullptr : &found->second;
}

Rank Queue::rank_in(const Entry& entry, const Line& line) const {
  return {.tier = inventory_.partition(line.partition).priority_tier(),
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
  ++shape->job_count;
  const Entry& entry = entries_[ticket.job] = {shape.get(), ticket, count};

  for (Line& line : shape->lines) {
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
  if (--shape.job_count == 0) shapes_.erase(shape.request.get());
}

void Queue::take_one(JobId job) {
  if (--entries_.at(job).count == 0) remove(job);
}

}  // namespace sluice
