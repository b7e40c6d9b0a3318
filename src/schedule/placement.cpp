#include "schedule/placement.h"

#include <algorithm>

namespace sluice {
namespace {

struct Candidate {
  NodeId node;
  std::uint32_t room;
};
using Candidates = std::vector<Candidate>;

class Chooser {
 public:
  Chooser(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on)
      : demand_{demand}, hardware_{hardware}, free_on_{free_on} {}

  [[nodiscard]] std::optional<Candidates> choose(std::span<const NodeId> nodes) const {
    if (demand_.contiguous) return neighbours(nodes);
    std::vector<NodeId> by_load;
    if (demand_.least_loaded_first) {
      by_load.assign(nodes.begin(), nodes.end());
      std::ranges::stable_sort(by_load, {}, [&](NodeId id) { return std::pair{weight(id), -free_on_(id).cpus}; });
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

  static std::uint64_t room_in(const Candidates& chosen) {
    std::uint64_t room = 0;
    for (const Candidate& each : chosen) room += each.room;
    return room;
  }

  [[nodiscard]] bool is_enough(const Candidates& chosen, std::uint64_t room) const {
    return chosen.size() >= demand_.min_nodes && chosen.size() <= demand_.max_nodes && room >= demand_.least_tasks();
  }

  [[nodiscard]] bool wants_no_more(const Candidates& chosen, std::uint64_t room) const {
    return chosen.size() >= demand_.wanted_nodes && room >= demand_.least_tasks();
  }

  // The nodes that were asked for by name, and enough of each feature that was asked for by count. Sorted by id.
  [[nodiscard]] std::optional<Candidates> obligatory(std::span<const NodeId> nodes) const {
    Candidates chosen;
    for (const NodeId id : demand_.nodes->required) {
      chosen.push_back(candidate(id));
      if (chosen.back().room == 0) return std::nullopt;
    }
    for (const Constraint::Quota& quota : demand_.nodes->quotas) {
      std::size_t count = count_in(quota, chosen);
      for (auto id = nodes.begin(); id != nodes.end() && count < quota.count; ++id) {
        const auto position = std::ranges::lower_bound(chosen, *id, {}, &Candidate::node);
        if (!quota.nodes[raw(*id)] || (position != chosen.end() && position->node == *id)) continue;
        if (const Candidate next = candidate(*id); next.room > 0) {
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
    std::uint64_t room_so_far = 0;
    std::uint32_t heaviest = 0;
    for (const NodeId id : nodes) {
      if (room_so_far >= demand_.least_tasks() && weight(id) > heaviest) break;
      const Candidate next = candidate(id);
      if (next.room >= demand_.least_tasks()) return next;
      room_so_far += next.room;
      heaviest = weight(id);
    }
    return std::nullopt;
  }

  void add_in_order(std::span<const NodeId> nodes, Candidates& chosen) const {
    const auto fixed = static_cast<std::ptrdiff_t>(chosen.size());
    // The optional nodes form a heap with the least roomy on top, which gives way when no more nodes are allowed.
    const auto roomier = [](const Candidate& left, const Candidate& right) { return left.room > right.room; };
    std::uint64_t room = room_in(chosen);
    for (const NodeId id : nodes) {
      if (wants_no_more(chosen, room)) return;
      const Candidate next = candidate(id);
      if (next.room == 0 ||
          std::ranges::binary_search(chosen.begin(), chosen.begin() + fixed, id, {}, &Candidate::node)) {
        continue;
      }
      if (chosen.size() >= demand_.max_nodes) {
        if (std::ssize(chosen) == fixed || chosen[static_cast<std::size_t>(fixed)].room >= next.room) continue;
        std::pop_heap(chosen.begin() + fixed, chosen.end(), roomier);
        room -= chosen.back().room;
        chosen.pop_back();
      }
      chosen.push_back(next);
      std::push_heap(chosen.begin() + fixed, chosen.end(), roomier);
      room += next.room;
    }
  }

  // For --contiguous, whose nodes come in order of id.
  [[nodiscard]] std::optional<Candidates> neighbours(std::span<const NodeId> nodes) const {
    const std::vector<NodeId>& required = demand_.nodes->required;
    for (std::size_t first = 0; first < nodes.size(); ++first) {
      if (!required.empty() && nodes[first] > required.front()) break;
      Candidates run;
      std::uint64_t room = 0;
      const auto has_all_that_it_must = [&] {
        return (required.empty() || (!run.empty() && run.back().node >= required.back())) &&
               std::ranges::all_of(demand_.nodes->quotas,
                                   [&](const auto& quota) { return count_in(quota, run) >= quota.count; });
      };
      for (const NodeId id : nodes.subspan(first)) {
        if (run.size() == demand_.max_nodes || (wants_no_more(run, room) && has_all_that_it_must())) break;
        const Candidate next = candidate(id);
        if (next.room == 0 || raw(id) != raw(nodes[first]) + run.size()) break;
        run.push_back(next);
        room += next.room;
      }
      if (is_enough(run, room) && has_all_that_it_must()) return run;
    }
    return std::nullopt;
  }

  const Demand& demand_;
  std::span<const Hardware> hardware_;
  FreeOn free_on_;
};

Allocation spread_tasks(const Demand& demand, std::span<const Hardware> hardware, Candidates chosen) {
  std::ranges::sort(chosen, {}, &Candidate::node);
  Allocation allocation;
  allocation.reserve(chosen.size());
  for (const Candidate& each : chosen) allocation.push_back({.node = each.node, .tasks = demand.min_tasks_per_node});

  // Where CPUs come by the task, the first nodes are filled, as in Slurm. Where they do not, tasks are spread evenly.
  const bool evenly = demand.exclusive || demand.overcommit;
  std::uint64_t left = demand.tasks ? *demand.tasks - chosen.size() * demand.min_tasks_per_node : 0;
  while (left > 0) {
    const std::uint64_t helping = evenly ? std::max<std::uint64_t>(left / chosen.size(), 1) : left;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      const std::uint64_t taken =
          std::min<std::uint64_t>({helping, left, chosen[index].room - allocation[index].tasks});
      allocation[index].tasks += static_cast<std::uint32_t>(taken);
      left -= taken;
    }
  }
  for (Piece& piece : allocation) piece.amount = demand.need(hardware[raw(piece.node)], piece.tasks);
  return allocation;
}

}  // namespace

std::optional<Allocation> place(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on) {
  const Chooser chooser{demand, hardware, free_on};
  for (const std::vector<NodeId>& nodes : demand.nodes->alternatives) {
    if (nodes.size() < demand.min_nodes) continue;
    if (auto chosen = chooser.choose(nodes)) return spread_tasks(demand, hardware, std::move(*chosen));
  }
  return std::nullopt;
}

}  // namespace sluice
