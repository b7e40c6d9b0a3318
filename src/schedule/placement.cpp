#include "schedule/placement.h"

#include <algorithm>

namespace sluice {
namespace {

struct Candidate {
  NodeId node;
  Load room;
};
using Candidates = std::vector<Candidate>;

bool roomier(const Candidate& left, const Candidate& right) {
  return std::pair{left.room.gpus, left.room.tasks} > std::pair{right.room.gpus, right.room.tasks};
}

class Chooser {
 public:
  Chooser(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on)
      : demand_{demand}, hardware_{hardware}, free_on_{free_on} {}

  [[nodiscard]] std::optional<Candidates> choose(std::span<const NodeId> nodes) const {
    if (!demand_.tasks_on_required.empty()) return as_dictated();
    if (demand_.contiguous) return neighbours(nodes);
    std::vector<NodeId> by_load;
    if (demand_.least_loaded_first) {
      by_load.assign(nodes.begin(), nodes.end());
      std::ranges::stable_sort(by_load, {},
                               [&](NodeId id) { return std::pair{weight(id), -free_on_(id).resources.cpus}; });
      nodes = by_load;
    }
    std::optional<Candidates> chosen = obligatory(nodes);
    if (!chosen) return std::nullopt;
    if (chosen->empty() && demand_.wanted_nodes == 1) {
      if (const auto alone = one_node_for_all(nodes)) return Candidates{*alone};
    }
    add_in_order(nodes, *chosen);
    return is_enough(*chosen, room_in(*chosen)) ? chosen : std::nullopt;
  }

 private:
  [[nodiscard]] std::uint32_t weight(NodeId id) const { return hardware_[raw(id)].weight; }
  [[nodiscard]] Candidate candidate(NodeId id) const { return {id, demand_.room(hardware_[raw(id)], free_on_(id))}; }

  static Load room_in(const Candidates& chosen) {
    Load room;
    for (const Candidate& each : chosen) room = room + each.room;
    return room;
  }

  [[nodiscard]] bool is_enough(const Candidates& chosen, Load room) const {
    return chosen.size() >= demand_.min_nodes && chosen.size() <= demand_.max_nodes &&
           room.covers(demand_.least_load());
  }

  [[nodiscard]] bool wants_no_more(const Candidates& chosen, Load room) const {
    return chosen.size() >= demand_.wanted_nodes && room.covers(demand_.least_load());
  }

  [[nodiscard]] std::optional<Candidates> as_dictated() const {
    Candidates chosen;
    for (const std::uint32_t tasks : demand_.tasks_on_required) {
      Candidate& next = chosen.emplace_back(candidate(demand_.nodes->required[chosen.size()]));
      if (next.room.tasks < tasks) return std::nullopt;
      next.room.tasks = tasks;
    }
    return is_enough(chosen, room_in(chosen)) ? std::optional{chosen} : std::nullopt;
  }

  // The nodes that were asked for by name, and enough of each feature that was asked for by count. Sorted by id.
  [[nodiscard]] std::optional<Candidates> obligatory(std::span<const NodeId> nodes) const {
    Candidates chosen;
    for (const NodeId id : demand_.nodes->required) {
      chosen.push_back(candidate(id));
      if (chosen.back().room.tasks == 0) return std::nullopt;
    }
    for (const Constraint::Quota& quota : demand_.nodes->quotas) {
      std::size_t count = count_in(quota, chosen);
      for (auto id = nodes.begin(); id != nodes.end() && count < quota.count; ++id) {
        const auto position = std::ranges::lower_bound(chosen, *id, {}, &Candidate::node);
        if (!quota.nodes[raw(*id)] || (position != chosen.end() && position->node == *id)) continue;
        if (const Candidate next = candidate(*id); next.room.tasks > 0) {
          chosen.insert(position, next);
          ++count;
        }
      }
      if (count < quota.count) return std::nullopt;
    }
    return chosen;
  }

  static std::size_t count_in(const Constraint::Quota& quota, const Candidates& chosen) {
    return static_cast<std::size_t>(
        std::ranges::count_if(chosen, [&](const Candidate& each) { return quota.nodes[raw(each.node)]; }));
  }

  // A job is not split if it fits on one node that is no heavier than those that it would be split over.
  [[nodiscard]] std::optional<Candidate> one_node_for_all(std::span<const NodeId> nodes) const {
    Load room_so_far;
    std::uint32_t heaviest = 0;
    for (const NodeId id : nodes) {
      if (room_so_far.covers(demand_.least_load()) && weight(id) > heaviest) break;
      const Candidate next = candidate(id);
      if (next.room.covers(demand_.least_load())) return next;
      room_so_far = room_so_far + next.room;
      heaviest = weight(id);
    }
    return std::nullopt;
  }

  void add_in_order(std::span<const NodeId> nodes, Candidates& chosen) const {
    const auto fixed = static_cast<std::ptrdiff_t>(chosen.size());
    // The optional nodes form a heap with the least roomy on top, which gives way when no more nodes are allowed.
    Load room = room_in(chosen);
    for (const NodeId id : nodes) {
      if (wants_no_more(chosen, room)) return;
      const Candidate next = candidate(id);
      if (next.room.tasks == 0 ||
          std::ranges::binary_search(chosen.begin(), chosen.begin() + fixed, id, {}, &Candidate::node)) {
        continue;
      }
      if (chosen.size() >= demand_.max_nodes) {
        if (std::ssize(chosen) == fixed || !roomier(next, chosen[static_cast<std::size_t>(fixed)])) continue;
        std::pop_heap(chosen.begin() + fixed, chosen.end(), roomier);
        room = room - chosen.back().room;
        chosen.pop_back();
      }
      chosen.push_back(next);
      std::push_heap(chosen.begin() + fixed, chosen.end(), roomier);
      room = room + next.room;
    }
  }

  // For --contiguous, whose nodes come in order of id.
  [[nodiscard]] std::optional<Candidates> neighbours(std::span<const NodeId> nodes) const {
    const std::vector<NodeId>& required = demand_.nodes->required;
    for (std::size_t first = 0; first < nodes.size(); ++first) {
      if (!required.empty() && nodes[first] > required.front()) break;
      Candidates run;
      Load room;
      const auto has_all_that_it_must = [&] {
        return (required.empty() || (!run.empty() && run.back().node >= required.back())) &&
               std::ranges::all_of(demand_.nodes->quotas,
                                   [&](const auto& quota) { return count_in(quota, run) >= quota.count; });
      };
      for (const NodeId id : nodes.subspan(first)) {
        if (run.size() == demand_.max_nodes || (wants_no_more(run, room) && has_all_that_it_must())) break;
        const Candidate next = candidate(id);
        if (next.room.tasks == 0 || raw(id) != raw(nodes[first]) + run.size()) break;
        run.push_back(next);
        room = room + next.room;
      }
      if (is_enough(run, room) && has_all_that_it_must()) return run;
    }
    return std::nullopt;
  }

  const Demand& demand_;
  std::span<const Hardware> hardware_;
  FreeOn free_on_;
};

// Brings one part of the nodes' loads up to a total, in whole groups.
void deal(std::uint64_t Load::* part, std::uint64_t total, std::uint64_t group, bool evenly, const Candidates& chosen,
          std::span<Load> loads) {
  std::uint64_t left = total;
  for (const Load& load : loads) left -= load.*part;
  while (left > 0) {
    const std::uint64_t helping = evenly ? std::max<std::uint64_t>(left / group / loads.size(), 1) * group : left;
    for (std::size_t index = 0; index < loads.size(); ++index) {
      const std::uint64_t taken = std::min({helping, left, chosen[index].room.*part - loads[index].*part});
      loads[index].*part += taken;
      left -= taken;
    }
  }
}

// Gives each node the part of the tasks that it has of the GPUs, rounded down, as far as it has room.
void follow_gpus(Load total, const Candidates& chosen, std::span<Load> loads) {
  std::uint64_t left = total.tasks - (loads.size() * loads.front().tasks);
  for (std::size_t index = 0; index < loads.size(); ++index) {
    Load& load = loads[index];
    const std::uint64_t due = std::min(total.tasks * load.gpus / total.gpus, chosen[index].room.tasks);
    const std::uint64_t taken = std::min(left, std::max(due, load.tasks) - load.tasks);
    load.tasks += taken;
    left -= taken;
  }
}

Allocation spread_load(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on, Candidates chosen) {
  std::ranges::sort(chosen, {}, &Candidate::node);
  absl::InlinedVector<Load, 1> loads(chosen.size(), demand.least_on_node());
  const GresDemand& gres = demand.gres;
  // Where CPUs come by the task, the first nodes are filled, as in Slurm. Where they do not, tasks are spread evenly.
  const bool evenly = demand.exclusive || demand.overcommit || gres.gpus_for(demand.least_on_node()) > 0;
  deal(&Load::gpus, gres.spread_gpus, 1, true, chosen, loads);
  if (demand.tasks && gres.spread_gpus > 0) follow_gpus(demand.least_load(), chosen, loads);
  if (demand.tasks) deal(&Load::tasks, *demand.tasks, gres.tasks_per_group, evenly, chosen, loads);

  Allocation allocation(chosen.size());
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const NodeId id = chosen[index].node;
    const Hardware& node = hardware[raw(id)];
    Piece& piece = allocation[index];
    piece.node = id;
    piece.tasks = static_cast<std::uint32_t>(loads[index].tasks);
    piece.amount = demand.need(node, loads[index]);
    if (demand.looks_at_gres(node)) piece.gres = demand.gres_taken(node, free_on(id).gres, loads[index]);
  }
  return allocation;
}

}  // namespace

std::optional<Allocation> place(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on) {
  const Chooser chooser{demand, hardware, free_on};
  for (const std::vector<NodeId>& nodes : demand.nodes->alternatives) {
    if (nodes.size() < demand.min_nodes) continue;
    if (auto chosen = chooser.choose(nodes)) return spread_load(demand, hardware, free_on, std::move(*chosen));
  }
  return std::nullopt;
}

}  // namespace sluice
