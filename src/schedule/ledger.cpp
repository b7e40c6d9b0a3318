#include "schedule/ledger.h"

#include <algorithm>

#include "schedule/sweep.h"

namespace sluice {
namespace {

// Sizing up a node for a demand takes several divisions, and reading a step of a timeline next to nothing.
constexpr std::uint64_t kWorkPerNode = 10;

bool has_near_cpus(const pb::Gres& resource) {
  return std::ranges::any_of(resource.devices(), [](const auto& device) { return !device.near_cpus().empty(); });
}

}  // namespace

Time planned_end(Time start, Seconds time_limit) {
  return start + (time_limit >= kUnlimited ? std::chrono::days{365} : time_limit);
}

Ledger::Ledger(const Inventory& inventory)
    : inventory_{inventory},
      nodes_(inventory.node_count()),
      free_cpus_(inventory.config().partitions.size()),
      licenses_in_use_(inventory.config().licenses.size()) {
  for (std::uint32_t id = 0; id < nodes_.size(); ++id) {
    nodes_[id].pools.resize(inventory.hardware()[id].pools.size());
    nodes_[id].has_near_cpus = std::ranges::any_of(inventory.node(NodeId{id}).resources(), has_near_cpus);
  }
}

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

void Ledger::grant(const Demand& demand, Booking& booking) {
  for (Piece& piece : booking.allocation) {
    piece.seats = choose_seats(seats_at(piece.node, kAlways), demand, piece.amount.cpus, piece.gres);
  }
  add(booking);
}

void Ledger::change(const Booking& booking, int sign) {
  for (const Piece& piece : booking.allocation) {
    Node& node = nodes_[raw(piece.node)];
    count_free_cpus(piece.node, -1);
    node.in_use = node.in_use + counted(piece.amount, sign);
    node.timeline.add(kAlways, booking.until, counted(piece.amount, sign));
    count_free_cpus(piece.node, 1);
    for (std::size_t pool = 0; pool < piece.gres.size(); ++pool) {
      if (hardware(piece.node).pools[pool].is_shared) continue;
      node.pools[pool].in_use += sign * piece.gres[pool];
      node.pools[pool].timeline.add(kAlways, booking.until, sign * piece.gres[pool]);
    }
    node.seating.change(piece.seats, piece.amount.cpus > 0 ? Seating::Use::kRunning : Seating::Use::kSuspended, sign);
    if (node.has_near_cpus && sign > 0) node.releases.insert(booking.until);
    if (node.has_near_cpus && sign < 0) node.releases.extract(booking.until);
  }
  for (const LicenseUse& use : booking.licenses) licenses_in_use_[use.license] += sign > 0 ? use.count : -use.count;
}

void Ledger::change(const Slot& slot, int sign) {
  for (const Piece& piece : slot.allocation) {
    Node& node = nodes_[raw(piece.node)];
    node.plans += sign;
    node.timeline.add(slot.from, slot.until, counted(piece.amount, sign));
    // Any job that is there when this one is to start might hold the very cores that it needs.
    if (slot.needs_near_cpus && node.has_near_cpus)
      node.timeline.add(slot.from, slot.from + Seconds{1}, {.cpus = sign * total(piece.node).cpus});
    work_ += kWorkPerNode + node.timeline.size() / 4;
    for (std::size_t pool = 0; pool < piece.gres.size(); ++pool) {
      if (hardware(piece.node).pools[pool].is_shared) continue;
      node.pools[pool].timeline.add(slot.from, slot.until, sign * piece.gres[pool]);
      work_ += node.pools[pool].timeline.size() / 4;
    }
  }
}

bool Ledger::has_licenses_for(const Demand& demand) const {
  return std::ranges::all_of(demand.licenses, [&](const LicenseUse& use) {
    return std::uint64_t{licenses_in_use_[use.license]} + use.count <=
           inventory_.config().licenses[use.license].total();
  });
}

Time Ledger::next_release(NodeId node) const {
  const std::multiset<Time>& releases = nodes_[raw(node)].releases;
  return releases.empty() ? kNever : *releases.begin();
}

SeatedNode Ledger::seats_at(NodeId node, Time when) const {
  static const Seating kNobody;
  return {inventory_.node(node), hardware(node), when < next_release(node) ? seating(node) : kNobody};
}

std::optional<Allocation> Ledger::fit(const Demand& demand, Time when, FreeOn free_on) const {
  std::optional<Allocation> allocation = place(demand, inventory_.hardware(), free_on);
  const auto lacks_near_cpus = [&](const Piece& piece) {
    return minds_seats(demand, piece.node) &&
           !has_near_cpus_for(seats_at(piece.node, when), demand, piece.amount.cpus, piece.gres);
  };
  if (allocation && std::ranges::any_of(*allocation, lacks_near_cpus)) allocation.reset();
  return allocation;
}

Supply Ledger::supply(const Demand& demand, NodeId node, Time when, Resources free,
                      absl::FunctionRef<std::int64_t(const Pool&)> used) const {
  Supply supply{free};
  if (!demand.looks_at_gres(hardware(node))) return supply;
  supply.gres = hardware(node).all_gres();
  for (std::size_t pool = 0; pool < supply.gres.size(); ++pool)
    supply.gres[pool] -= used(nodes_[raw(node)].pools[pool]);
  if (minds_seats(demand, node)) keep_to_near_cpus(seats_at(node, when), demand, supply);
  return supply;
}

Supply Ledger::supply_if_empty(const Demand& demand, NodeId node) const {
  return supply(demand, node, kNever, total(node), [](const Pool& /*pool*/) { return 0; });
}

std::optional<Allocation> Ledger::fit_empty_cluster(const Demand& demand) const {
  return fit(demand, kNever, [&](NodeId node) { return supply_if_empty(demand, node); });
}

bool Ledger::could_fit_available_nodes(const Demand& demand) const {
  const auto free_on = [&](NodeId node) { return is_available(node) ? supply_if_empty(demand, node) : Supply{}; };
  return fit(demand, kNever, free_on).has_value();
}

std::optional<Allocation> Ledger::fit_now(const Demand& demand) {
  work_ += kWorkPerNode;
  if (std::cmp_greater(demand.least_cpus(), free_cpus(demand.partition))) return std::nullopt;
  return fit(demand, kAlways, [&](NodeId node) {
    ++work_;
    if (!is_available(node)) return Supply{};
    return supply(demand, node, kAlways, total(node) - in_use(node), [](const Pool& pool) { return pool.in_use; });
  });
}

std::optional<Allocation> Ledger::fit_beside_plans(const Demand& demand, Time now, Seconds duration) {
  const auto peak_of = [&](const Pool& pool) {
    const auto window = pool.timeline.look(now, now + duration, INT64_MAX);
    work_ += kWorkPerNode + window.steps;
    return std::max(window.peak, pool.in_use);
  };
  return fit(demand, kAlways, [&](NodeId id) {
    const Node& node = nodes_[raw(id)];
    if (!node.available || node.in_use.cpus >= total(id).cpus) return Supply{};
    const auto window = node.timeline.look(now, now + duration, total(id));
    work_ += kWorkPerNode + window.steps;
    const Resources peak{std::max(window.peak.cpus, node.in_use.cpus),
                         std::max(window.peak.memory, node.in_use.memory)};
    return supply(demand, id, kAlways, total(id) - peak, peak_of);
  });
}

std::optional<Slot> Ledger::earliest_slot(const Demand& demand, Time from) {
  const auto look = [&](NodeId id, Time start) -> Sweep::Prospect {
    if (!is_available(id)) return {};
    const Time end = planned_end(start, demand.time_limit);
    const Resources tolerable = total(id) - counted(demand.need(hardware(id), demand.least_on_node()), 1);
    const auto window = nodes_[raw(id)].timeline.look(start, end, tolerable);
    work_ += 2 * kWorkPerNode + window.steps;
    Time next_chance = window.next_chance;
    if (minds_seats(demand, id) && start < next_release(id)) next_chance = std::min(next_chance, next_release(id));
    Supply free = supply(demand, id, start, total(id) - window.peak, [&](const Pool& pool) {
      const auto pools_window = pool.timeline.look(start, end, INT64_MAX);
      work_ += 4 * kWorkPerNode + pools_window.steps;
      next_chance = std::min(next_chance, pools_window.next_chance);
      return pools_window.peak;
    });
    const Load room = demand.room(hardware(id), free);
    return {std::move(free), room, next_chance};
  };
  Sweep sweep{demand, look, from};
  const auto free_on = [&](NodeId id) {
    work_ += kWorkPerNode;
    return sweep.free_on(id);
  };
  do {
    if (!sweep.has_enough_room()) continue;
    if (auto allocation = fit(demand, sweep.start(), free_on)) {
      return Slot{std::move(*allocation), sweep.start(), planned_end(sweep.start(), demand.time_limit),
                  demand.needs_near_cpus()};
    }
  } while (sweep.advance());
  return std::nullopt;
}

}  // namespace sluice
