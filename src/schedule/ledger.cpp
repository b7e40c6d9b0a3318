#include "schedule/ledger.h"

#include <algorithm>

#include "schedule/sweep.h"

namespace sluice {
namespace {

// Sizing up a node for a demand takes several divisions, and reading a step of a timeline next to nothing.
constexpr std::uint64_t kWorkPerNode = 10;

}  // namespace

Time planned_end(Time start, Seconds time_limit) {
  return start + (time_limit >= kUnlimited ? std::chrono::days{365} : time_limit);
}

Ledger::Ledger(const Inventory& inventory)
    : inventory_{inventory},
      nodes_(inventory.node_count()),
      free_cpus_(inventory.config().partitions.size()),
      licenses_in_use_(inventory.config().licenses.size()) {}

Resources Ledger::counted(Resources amount, int sign) const {
  return {sign * amount.cpus, inventory_.config().memory_is_consumed ? sign * amount.memory : 0};
}

void Ledger::count_free_cpus(NodeId node, int sign) {
  const Node& state = nodes_[raw(node)];
  if (!state.available) return;
  const std::int64_t free = std::max<std::int64_t>(total(node).cpus - state.in_use.cpus, 0);
  for (const PartitionId partition : inventory_.partitions_of(node)) free_cpus_[raw(partition)] += sign * free;
}

bool Ledger::set_available(NodeId node, bool available) {
  if (nodes_[raw(node)].available == available) return false;
  count_free_cpus(node, -1);
  nodes_[raw(node)].available = available;
  count_free_cpus(node, 1);
  return true;
}

void Ledger::change(const Booking& booking, int sign) {
  for (const Piece& piece : booking.allocation) {
    Node& node = nodes_[raw(piece.node)];
    count_free_cpus(piece.node, -1);
    node.in_use = node.in_use + counted(piece.amount, sign);
    node.timeline.add(Timeline::kAlways, booking.until, counted(piece.amount, sign));
    count_free_cpus(piece.node, 1);
  }
  for (const LicenseUse& use : booking.licenses) licenses_in_use_[use.license] += sign > 0 ? use.count : -use.count;
}

void Ledger::change(const Slot& slot, int sign) {
  for (const Piece& piece : slot.allocation) {
    Node& node = nodes_[raw(piece.node)];
    node.plans += sign;
    node.timeline.add(slot.from, slot.until, counted(piece.amount, sign));
    work_ += kWorkPerNode + node.timeline.size() / 4;
  }
}

bool Ledger::has_licenses_for(const Demand& demand) const {
  return std::ranges::all_of(demand.licenses, [&](const LicenseUse& use) {
    return std::uint64_t{licenses_in_use_[use.license]} + use.count <=
           inventory_.config().licenses[use.license].total();
  });
}

std::optional<Allocation> Ledger::fit_empty_cluster(const Demand& demand) const {
  return place(demand, inventory_.hardware(), [&](NodeId node) { return total(node); });
}

bool Ledger::could_fit_available_nodes(const Demand& demand) const {
  const auto free_on = [&](NodeId node) { return nodes_[raw(node)].available ? total(node) : Resources{}; };
  return place(demand, inventory_.hardware(), free_on).has_value();
}

std::optional<Allocation> Ledger::fit_now(const Demand& demand) {
  work_ += kWorkPerNode;
  if (std::cmp_greater(demand.least_cpus(), free_cpus(demand.partition))) return std::nullopt;
  return place(demand, inventory_.hardware(), [&](NodeId node) {
    ++work_;
    return nodes_[raw(node)].available ? total(node) - in_use(node) : Resources{};
  });
}

std::optional<Allocation> Ledger::fit_beside_plans(const Demand& demand, Time now, Seconds duration) {
  return place(demand, inventory_.hardware(), [&](NodeId id) {
    const Node& node = nodes_[raw(id)];
    if (!node.available || node.in_use.cpus >= total(id).cpus) return Resources{};
    const Timeline::Window window = node.timeline.look(now, now + duration, total(id));
    work_ += kWorkPerNode + window.steps;
    return total(id) -
           Resources{std::max(window.peak.cpus, node.in_use.cpus), std::max(window.peak.memory, node.in_use.memory)};
  });
}

std::optional<Slot> Ledger::earliest_slot(const Demand& demand, Time from) {
  const auto look = [&](NodeId id, Time start) -> Sweep::Prospect {
    if (!nodes_[raw(id)].available) return {};
    const Hardware& hardware = inventory_.hardware()[raw(id)];
    const Resources tolerable = hardware.total - counted(demand.need(hardware, demand.min_tasks_per_node), 1);
    const Timeline::Window window =
        nodes_[raw(id)].timeline.look(start, planned_end(start, demand.time_limit), tolerable);
    work_ += 2 * kWorkPerNode + window.steps;
    const Resources free = hardware.total - window.peak;
    return {free, demand.room(hardware, free), window.next_chance};
  };
  Sweep sweep{demand, look, from};
  const auto free_on = [&](NodeId id) {
    work_ += kWorkPerNode;
    return sweep.free_on(id);
  };
  do {
    if (!sweep.has_enough_room()) continue;
    if (auto allocation = place(demand, inventory_.hardware(), free_on)) {
      return Slot{std::move(*allocation), sweep.start(), planned_end(sweep.start(), demand.time_limit)};
    }
  } while (sweep.advance());
  return std::nullopt;
}

}  // namespace sluice
