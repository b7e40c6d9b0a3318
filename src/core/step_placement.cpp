#include "core/step_placement.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/host_list.h"
#include "base/text.h"
#include "core/step_needs.h"
#include "model/binding.h"
#include "model/messages.h"
#include "model/step.h"

namespace sluice {
namespace {

using Lack = StepNeeds::Lack;

// One of the job's nodes that the step may use.
struct Candidate {
  Offer offer;
  std::size_t position = 0;  // In the job.
  bool is_required = false;
  std::uint32_t fixed_tasks = 0;  // For -m arbitrary.
  std::uint32_t room = 0;
  std::uint32_t tasks = 0;
};
using Candidates = std::vector<Candidate>;

struct Counts {
  std::size_t least_nodes = 1;
  std::size_t wanted_nodes = 1;
  std::size_t most_nodes = 1;
  std::uint64_t tasks = 0;  // Zero: as many as the nodes come to.
  std::uint32_t tasks_per_node = UINT32_MAX;
};

Distribution distribution_of(const pb::StepRequest& asked) {
  return parse_distribution(asked.step().binding().distribution()).value_or(Distribution{});
}

Result<std::vector<std::string>> names_in(const std::string& list) {
  if (list.empty()) return std::vector<std::string>{};
  Result<std::vector<std::string>> names = expand_hosts(list);
  if (!names) return refuse(message::kBadNodeName, names.error().message);
  return names;
}

Result<Candidates> candidates_for(const Inventory& inventory, const Job& job, const pb::StepRequest& asked) {
  Candidates all;
  absl::flat_hash_map<std::string_view, std::size_t> by_name;
  for (const pb::Share& share : job.record.run().shares()) {
    const Hardware& node = inventory.hardware()[raw(inventory.find_node(share.node()).value())];
    by_name[share.node()] = all.size();
    all.push_back({.offer = {&share, node.cpus_per_core}, .position = all.size()});
  }
  const bool is_arbitrary = !asked.node_of_task().empty();
  TRY_ASSIGN(std::vector<std::string> required, names_in(asked.request().required_nodes()));
  if (is_arbitrary) required.assign(asked.node_of_task().begin(), asked.node_of_task().end());
  for (const std::string& name : required) {
    const auto found = by_name.find(name);
    if (found == by_name.end())
      return refuse(message::kNoSuchNodes, format("the job has {}, and not {}", job.record.run().node_list(), name));
    all[found->second].is_required = true;
    if (is_arbitrary) ++all[found->second].fixed_tasks;
  }
  TRY_ASSIGN(const std::vector<std::string> excluded, names_in(asked.request().excluded_nodes()));
  for (const std::string& name : excluded) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) continue;
    if (all[found->second].is_required)
      return refuse(message::kBadNodeName,
                    format("{} is required, and is excluded, down or another component's", name));
    all[found->second].offer.whole = nullptr;
  }
  TRY_ASSIGN(const Constraint constraint, inventory.constraint_of(asked.request().constraint()));
  const auto is_ruled_out = [&](const Candidate& each) {
    if (each.offer.whole == nullptr || each.position < asked.relative() || (is_arbitrary && !each.is_required))
      return true;
    const NodeId id = inventory.find_node(each.offer.whole->node()).value();
    return std::ranges::none_of(constraint.alternatives, [&](const NodeMask& allowed) { return allowed[raw(id)]; });
  };
  const auto clash =
      std::ranges::find_if(all, [&](const Candidate& each) { return each.is_required && is_ruled_out(each); });
  if (clash != all.end())
    return refuse(message::kNoSuchNodes,
                  format("{} is required, and --relative or --constraint rules it out", clash->offer.whole->node()));
  std::erase_if(all, is_ruled_out);
  if (all.empty()) return refuse(message::kNoSuchNodes, "the step's options rule out every node of the job");
  return all;
}

void cap_nodes(Counts& counts, std::uint64_t most) {
  for (std::size_t* nodes : {&counts.least_nodes, &counts.wanted_nodes, &counts.most_nodes})
    *nodes = std::min<std::uint64_t>(*nodes, most);
}

Result<Counts> counts_for(const Job& job, const pb::StepRequest& asked, Candidates& candidates) {
  const pb::Request& request = asked.request();
  Counts counts{.tasks = request.tasks()};
  const auto required = static_cast<std::size_t>(std::ranges::count(candidates, true, &Candidate::is_required));
  if (!asked.node_of_task().empty())
    return Counts{required, required, required, static_cast<std::uint64_t>(asked.node_of_task_size())};
  if (request.min_nodes() > job.node_count()) {
    return refuse(message::kNoSuchNodes, {},
                  format("Only allocated {} nodes asked for {}", job.node_count(), request.min_nodes()));
  }
  if (request.has_min_nodes()) {
    counts.least_nodes = std::max(request.min_nodes(), 1U);
    counts.wanted_nodes = counts.most_nodes = std::max<std::size_t>(request.max_nodes(), counts.least_nodes);
    if (request.use_min_nodes()) counts.wanted_nodes = counts.least_nodes;
  } else {
    const std::size_t usual = asked.inherited_nodes() > 0 ? asked.inherited_nodes()
                              : required > 0              ? required
                                                          : SIZE_MAX;
    counts.least_nodes = counts.wanted_nodes = std::max(std::min(usual, candidates.size()), required);
    counts.most_nodes = asked.inherited_nodes() > 0 ? counts.wanted_nodes : candidates.size();
    if (counts.tasks > 0 && distribution_of(asked).packs.value_or(false))
      counts.least_nodes = counts.wanted_nodes = std::max<std::size_t>(required, 1);
  }
  if (counts.tasks > 0) cap_nodes(counts, counts.tasks);
  // Every node must have some of a resource that is counted over the step.
  for (const pb::GresRequest& gres : request.gres()) {
    if (gres.per() != pb::GresRequest::JOB || gres.count() == 0) continue;
    if (gres.count() < request.min_nodes())
      return refuse(message::kBadGres,
                    format("{} {} are too few for {} nodes", gres.count(), gres.name(), request.min_nodes()));
    cap_nodes(counts, gres.count());
  }
  // A list that is longer than the step is wide gives the nodes to choose among.
  if (required > counts.most_nodes) {
    std::erase_if(candidates, [](const Candidate& each) { return !each.is_required; });
    for (Candidate& each : candidates) each.is_required = false;
  }
  if (counts.least_nodes > candidates.size())
    return refuse(message::kNoSuchNodes,
                  format("the step's options leave only {} of the job's nodes", candidates.size()));
  // As in Slurm, a count for each node gives way to a total that it cannot reach.
  if (request.tasks_per_node() > 0 && counts.tasks <= std::uint64_t{request.tasks_per_node()} * counts.most_nodes)
    counts.tasks_per_node = request.tasks_per_node();
  return counts;
}

void note_holds(Candidates& candidates, std::span<const pb::Step* const> others) {
  absl::flat_hash_map<std::string_view, Offer*> by_name;
  for (Candidate& each : candidates) by_name[each.offer.whole->node()] = &each.offer;
  for (const pb::Step* step : others) {
    if (step->overlaps()) continue;
    for (const pb::Share& share : step->shares()) {
      if (const auto offer = by_name.find(share.node()); offer != by_name.end())
        offer->second->holds.push_back({step, &share});
    }
  }
}

// For -m arbitrary. False if the list is not that of the shares' tasks.
bool assign_tasks(const pb::StepRequest& asked, StepLayout& layout) {
  if (asked.node_of_task().empty()) return true;
  absl::flat_hash_map<std::string_view, std::uint32_t> places;
  std::vector<std::uint32_t> unassigned;
  for (const pb::Share& share : layout.shares) {
    places[share.node()] = static_cast<std::uint32_t>(unassigned.size());
    unassigned.push_back(share.tasks());
  }
  for (const std::string& node : asked.node_of_task()) {
    const auto place = places.find(node);
    if (place == places.end() || unassigned[place->second]-- == 0) return false;
    layout.share_of_task.push_back(place->second);
  }
  return std::ranges::max(unassigned) == 0;
}

Result<StepLayout> layout_of_job(const Config& config, const pb::Run& run, const pb::StepRequest& asked) {
  StepLayout layout{.shares = {run.shares().begin(), run.shares().end()}, .shares_memory = true};
  if (std::ranges::any_of(layout.shares, [&](const pb::Share& share) {
        return share.tasks() > std::max(config.max_tasks_per_node, share.cpus());
      }))
    return refuse(message::kBadCpuCount,
                  format("a node takes at most {} tasks (MaxTasksPerNode)", config.max_tasks_per_node));
  if (!assign_tasks(asked, layout))
    return refuse(message::kNoSuchNodes, "the list of nodes does not match the job's tasks");
  return layout;
}

class Placer {
 public:
  Placer(const StepNeeds& needs, const pb::StepRequest& asked, const Counts& counts)
      : needs_{needs}, asked_{asked}, counts_{counts} {}

  [[nodiscard]] std::optional<StepLayout> place(Candidates candidates) const {
    // Idle nodes first, so that steps that run side by side spread over the job.
    std::ranges::stable_sort(
        candidates, {}, [](const Candidate& each) { return std::pair{!each.is_required, !each.offer.holds.empty()}; });
    std::optional<Candidates> chosen = choose(candidates);
    if (!chosen) {
      for (Candidate& each : candidates) each.room = room_on(each);
      std::ranges::stable_sort(candidates, std::greater{},
                               [](const Candidate& each) { return std::pair{each.is_required, each.room}; });
      chosen = choose(candidates);
    }
    if (!chosen) return std::nullopt;
    std::ranges::sort(*chosen, {}, &Candidate::position);
    deal_tasks(*chosen);

    StepLayout layout{.shares_memory = needs_.shares_memory()};
    std::vector<const Offer*> offers;

    for (const Candidate& each : *chosen) {
      offers.push_back(&each.offer);
      layout.shares.push_back(needs_.take(each.offer, each.tasks));
    }
    assign_tasks(asked_, layout);
    if (!needs_.add_counted_gres(offers, layout.shares)) return std::nullopt;
    return layout;
  }

  // The tasks that a node must take whatever the others do.
  [[nodiscard]] std::uint32_t least_on(const Candidate& each) const {
    if (each.fixed_tasks > 0) return each.fixed_tasks;
    if (counts_.tasks > 0) return 1;
    if (counts_.tasks_per_node != UINT32_MAX) return counts_.tasks_per_node;
    // With only --cpus-per-task, there are as many tasks as the job's CPUs allow.
    return asked_.request().cpus_per_task() > 0
               ? std::max(needs_.room_in_cpus({each.offer.whole, each.offer.cpus_per_core}), 1U)
               : 1;
  }

 private:
  [[nodiscard]] std::uint32_t room_on(const Candidate& each) const {
    const std::uint32_t room = std::min(needs_.room(each.offer), counts_.tasks_per_node);
    if (room < least_on(each)) return 0;
    return counts_.tasks == 0 || each.fixed_tasks > 0 ? least_on(each) : room;
  }

  [[nodiscard]] std::optional<Candidates> choose(const Candidates& in_order) const {
    Candidates chosen;
    std::uint64_t room = 0;
    for (Candidate each : in_order) {
      const bool has_enough = chosen.size() >= counts_.wanted_nodes && room >= counts_.tasks;
      if (!each.is_required && (has_enough || chosen.size() == counts_.most_nodes)) break;
      each.room = room_on(each);
      if (each.room == 0 && each.is_required) return std::nullopt;
      room += each.room;
      if (each.room > 0) chosen.push_back(std::move(each));
    }
    if (chosen.size() < counts_.least_nodes || room < counts_.tasks) return std::nullopt;
    return chosen;
  }

  // Round the nodes, a hand at a time: first as far as each has CPUs, and with --overcommit then beyond.
  void deal_tasks(Candidates& chosen) const {
    const Distribution distribution = distribution_of(asked_);
    const std::uint64_t hand = distribution.packs.value_or(false) ? UINT32_MAX : std::max(distribution.plane_size, 1U);
    std::uint64_t left = counts_.tasks;
    for (Candidate& each : chosen) {
      each.tasks = least_on(each);
      left -= std::min<std::uint64_t>(left, each.tasks);
    }
    for (const bool within_cpus : {true, false}) {
      std::vector<std::pair<Candidate*, std::uint32_t>> hungry;
      for (Candidate& each : chosen)
        hungry.emplace_back(&each, within_cpus ? std::min(each.room, needs_.room_in_cpus(each.offer)) : each.room);
      for (std::uint64_t level = hand; left > 0 && !hungry.empty(); level += hand) {
        std::erase_if(hungry, [&](const auto& entry) {
          const auto& [node, most] = entry;
          const std::uint64_t due = std::min<std::uint64_t>(level, most);
          const std::uint64_t more = std::min(left, due - std::min<std::uint64_t>(due, node->tasks));
          node->tasks += static_cast<std::uint32_t>(more);
          left -= more;
          return node->tasks >= most;
        });
      }
    }
  }

  const StepNeeds& needs_;
  const pb::StepRequest& asked_;
  const Counts& counts_;
};

// The first node that cannot take its part of the tasks, and what it lacks.
std::pair<const Candidate*, Lack> first_lack(const StepNeeds& needs, const Placer& placer, const Counts& counts,
                                             const Candidates& candidates) {
  const auto even_part = static_cast<std::uint32_t>(
      divide_up<std::uint64_t>(counts.tasks, std::min(counts.most_nodes, candidates.size())));
  const bool has_required = std::ranges::any_of(candidates, &Candidate::is_required);
  for (const bool only_required : {has_required, false}) {
    for (const Candidate& each : candidates) {
      if (only_required && !each.is_required) continue;
      const std::uint32_t alone = needs.room({each.offer.whole, each.offer.cpus_per_core});
      const std::uint32_t part = each.offer.holds.empty() ? even_part : std::min(even_part, alone);
      const Lack lack = needs.lack(each.offer, std::max(part, placer.least_on(each)));
      if (lack != Lack::kNothing) return {&each, lack};
    }
  }
  return {&candidates.front(), Lack::kNothing};
}

Failure why_it_never_fits(const Config& config, const pb::StepRequest& asked, const pb::Share& share, Lack lack) {
  if (lack == Lack::kMemory)
    return refuse(message::kBadMemory, format("the job has {} MB on {}", share.memory(), share.node()));
  if (lack == Lack::kCpus || asked.request().gres().empty()) {
    return refuse(
        message::kBadCpuCount,
        asked.request().overcommit()
            ? format("a node takes at most {} tasks (MaxTasksPerNode)", config.max_tasks_per_node)
            : format("the job has {} CPUs on {}; --overcommit lets tasks share them", share.cpus(), share.node()));
  }
  return refuse(message::kBadGres,
                format("the job does not have so much {} on its nodes", asked.request().gres(0).name()));
}

std::string describe(const Offer::Hold& hold, Lack lack) {
  const pb::Share& share = *hold.share;
  std::string what = format("{} CPU{}", share.cpus(), share.cpus() == 1 ? "" : "s");
  if (lack == Lack::kMemory) what = format("{} MB of memory", share.memory());
  if (lack == Lack::kGres) what = format("{} {}", share.gres(0).count(), share.gres(0).name());
  return format("step {} ({}) holds {}", step_label(hold.step->id()), hold.step->name(), what);
}

std::string explain_wait(const Candidates& candidates, const Candidate* lacking, Lack lack, bool is_exact) {
  constexpr std::size_t kMostNamed = 3;
  if (lacking->offer.holds.empty())
    lacking = &*std::ranges::find(candidates, false, [](const Candidate& each) { return each.offer.holds.empty(); });
  std::vector<std::string> holders;
  for (const Offer::Hold& hold : lacking->offer.holds) {
    if (StepNeeds::holds(hold, lack)) holders.push_back(describe(hold, lack));
  }
  if (const std::size_t count = holders.size(); count > kMostNamed) {
    holders.resize(kMostNamed);
    holders.push_back(format("{} more steps hold more", count - kMostNamed));
  }
  std::string_view remedy = is_exact ? "" : "--exact takes only the CPUs that a step's tasks need, and ";
  if (lack == Lack::kMemory) remedy = "--mem or --mem-per-cpu on each step divides the job's memory, and ";
  if (lack == Lack::kGres) remedy = "--gres on each step divides the job's, and ";
  return format("On {}, {}. {}--overlap shares with other steps.", lacking->offer.whole->node(), join(holders, ", "),
                remedy);
}

}  // namespace

Result<std::variant<StepLayout, StepObstacle>> place_step(const Inventory& inventory, const Job& job,
                                                          std::span<const pb::Step* const> others,
                                                          const pb::StepRequest& asked) {
  const pb::Run& run = job.record.run();
  if (!asked.has_request()) return layout_of_job(inventory.config(), run, asked);
  TRY_ASSIGN(Candidates candidates, candidates_for(inventory, job, asked));
  TRY_ASSIGN(const Counts counts, counts_for(job, asked, candidates));
  const StepNeeds needs{inventory.config(), job, asked};
  const Placer placer{needs, asked, counts};

  Candidates busy = candidates;
  if (!asked.step().overlaps()) note_holds(busy, others);
  if (std::optional<StepLayout> layout = placer.place(busy)) return std::move(*layout);
  if (!placer.place(candidates)) {
    const auto [node, lack] = first_lack(needs, placer, counts, candidates);
    return why_it_never_fits(inventory.config(), asked, *node->offer.whole, lack);
  }
  const auto [node, lack] = first_lack(needs, placer, counts, busy);
  return StepObstacle{explain_wait(busy, node, node->offer.holds.empty() ? Lack::kCpus : lack, asked.exact())};
}

}  // namespace sluice
