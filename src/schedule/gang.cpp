#include "schedule/gang.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <numeric>

namespace sluice {
namespace {

constexpr std::size_t kMostRounds = 8;

// Empty if it must have one of those nodes.
std::optional<Demand> without(Demand demand, absl::FunctionRef<bool(NodeId)> is_shunned) {
  if (std::ranges::any_of(demand.nodes->required, is_shunned)) return std::nullopt;
  if (std::ranges::none_of(demand.nodes->all, is_shunned)) return demand;
  NodeChoice choice = *demand.nodes;
  std::erase_if(choice.all, is_shunned);
  for (std::vector<NodeId>& nodes : choice.alternatives) std::erase_if(nodes, is_shunned);
  demand.nodes = std::make_shared<const NodeChoice>(std::move(choice));
  return demand;
}

}  // namespace

Gang::Gang(std::vector<Member> members) : members_{std::move(members)} {
  std::vector<LicenseUse>& all = licenses_.licenses;
  for (const Member& member : members_) {
    if (member.empty()) continue;
    for (const LicenseUse& use : member.front().licenses) {
      auto known = std::ranges::find(all, use.license, &LicenseUse::license);
      if (known == all.end()) known = all.insert(known, {use.license});
      known->count += std::min(use.count, UINT32_MAX - known->count);
    }
  }
}

std::size_t Gang::place_in_order(std::span<const std::size_t> order, Fit fit_one, Parts& parts) const {
  // The nodes that members name are theirs from the start.
  absl::flat_hash_set<NodeId> named;
  for (const Member& member : members_) {
    if (!member.empty()) named.insert(member.front().nodes->required.begin(), member.front().nodes->required.end());
  }
  absl::flat_hash_set<NodeId> taken;
  const auto place_in = [&](const Demand& demand, Part& part) {
    const std::optional<Demand> narrowed = without(demand, [&](NodeId node) {
      return taken.contains(node) ||
             (named.contains(node) && !std::ranges::binary_search(demand.nodes->required, node));
    });
    std::optional<Allocation> allocation = narrowed ? fit_one(*narrowed) : std::nullopt;
    if (!allocation) return false;
    for (const Piece& piece : *allocation) taken.insert(piece.node);
    part = {&demand, std::move(*allocation)};
    return true;
  };
  const auto is_placed = [&](std::size_t member) {
    return std::ranges::any_of(members_[member], [&](const Demand& demand) { return place_in(demand, parts[member]); });
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(order, is_placed) - order.begin());
}

Gang::Parts Gang::fit(Fit fit_one) const {
  std::vector<std::size_t> order(members_.size());
  std::iota(order.begin(), order.end(), 0);
  Parts parts(members_.size());
  for (std::size_t round = 0; round < kMostRounds; ++round) {
    const auto placed = static_cast<std::ptrdiff_t>(place_in_order(order, fit_one, parts));
    if (placed == std::ssize(order)) return parts;
    if (placed == 0) break;
    std::rotate(order.begin(), order.begin() + placed, order.begin() + placed + 1);
  }
  return {};
}

bool Gang::fits_empty_cluster(const Ledger& ledger) const {
  return !fit([&](const Demand& demand) { return ledger.fit_empty_cluster(demand); }).empty();
}

bool Gang::could_fit_available_nodes(const Ledger& ledger) const {
  const auto fit_one = [&](const Demand& demand) {
    const std::optional<Demand> narrowed = without(demand, [&](NodeId node) { return !ledger.is_available(node); });
    return narrowed ? ledger.fit_empty_cluster(*narrowed) : std::nullopt;
  };
  return !fit(fit_one).empty();
}

Gang::Parts Gang::earliest_parts(Ledger& ledger, Time from) const {
  while (from < kNever) {
    // No moment is worth a try before one at which some member that has failed would fit.
    Time next = kNever;
    Parts parts = fit([&](const Demand& demand) -> std::optional<Allocation> {
      std::optional<Slot> slot = ledger.earliest_slot(demand, from);
      if (slot && slot->from == from) return std::move(slot->allocation);
      if (slot) next = std::min(next, slot->from);
      return std::nullopt;
    });
    for (Part& part : parts) part.from = from;
    if (!parts.empty()) return parts;
    from = next;
  }
  return {};
}

}  // namespace sluice
