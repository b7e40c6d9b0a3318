#include "core/shares.h"

#include <algorithm>

namespace sluice {
namespace {

pb::GresShare share_of(const pb::Gres& gres, const GresPool& pool, std::int64_t count, auto holds_device) {
  pb::GresShare share;
  share.set_name(gres.name());
  if (gres.has_type()) share.set_type(gres.type());
  share.set_count(static_cast<std::uint64_t>(count));
  for (std::uint32_t place = 0; pool.has_devices && place < pool.count; ++place) {
    if (holds_device(pool.first_device + place)) share.add_indices(pool.first_index + place);
  }
  return share;
}

void give_gres(const Inventory& inventory, const Piece& piece, pb::Share& share) {
  const auto holds_device = [&](std::uint32_t device) {
    return std::ranges::binary_search(piece.seats.devices, device);
  };
  for (std::size_t pool = 0; pool < piece.gres.size(); ++pool) {
    if (piece.gres[pool] == 0) continue;
    *share.add_gres() = share_of(inventory.node(piece.node).resources(static_cast<int>(pool)),
                                 inventory.hardware()[raw(piece.node)].pools[pool], piece.gres[pool], holds_device);
  }
}

// The node may have been configured otherwise since. A device is known by its index, and what is gone is left out.
void book_gres(const Inventory& inventory, const pb::GresShare& held, Piece& piece) {
  const std::vector<GresPool>& pools = inventory.hardware()[raw(piece.node)].pools;
  piece.gres.resize(pools.size());
  for (std::size_t index = 0; index < pools.size(); ++index) {
    const GresPool& pool = pools[index];
    const pb::Gres& gres = inventory.node(piece.node).resources(static_cast<int>(index));
    if (gres.name() != held.name()) continue;
    if (!pool.has_devices || held.indices().empty()) {
      if (gres.type() == held.type()) piece.gres[index] += static_cast<std::int64_t>(held.count());
      continue;
    }
    for (const std::uint32_t device : held.indices()) {
      if (device < pool.first_index || device >= pool.first_index + pool.count) continue;
      piece.seats.devices.push_back(device - pool.first_index + pool.first_device);
      ++piece.gres[index];
    }
  }
}

}  // namespace

void give_shares(State& state, const pb::Request& /*request*/, const Allocation& allocation, pb::Run& run) {
  std::vector<NodeId> nodes;
  for (const Piece& piece : allocation) {
    pb::Share& share = *run.add_shares();
    share.set_node(state.inventory().node(piece.node).name());
    share.set_cpus(static_cast<std::uint32_t>(piece.amount.cpus));
    share.set_memory(static_cast<std::uint64_t>(piece.amount.memory));
    share.set_tasks(piece.tasks);
    share.mutable_cpu_ids()->Add(piece.seats.cpus.begin(), piece.seats.cpus.end());
    give_gres(state.inventory(), piece, share);
    nodes.push_back(piece.node);
  }
  run.set_node_list(state.inventory().fold(nodes));
}

// A suspended job keeps its memory and generic resources but not its CPUs, and nobody knows for how long.
Booking booking_of(const Job& job, const Inventory& inventory) {
  const pb::Run& run = job.record.run();
  const bool suspended = run.has_suspended_since();
  Booking booking{.licenses = inventory.licenses_of(*job.request).value_or(std::vector<LicenseUse>{}),
                  .until = suspended ? planned_end(to_time(run.suspended_since()), kUnlimited)
                                     : planned_end(to_time(run.start_time() + run.suspended_for()), job.time_limit())};
  for (const pb::Share& share : run.shares()) {
    Piece& piece = booking.allocation.emplace_back();
    piece.node = inventory.find_node(share.node()).value();
    piece.tasks = share.tasks();
    piece.amount = {suspended ? 0 : share.cpus(), static_cast<std::int64_t>(share.memory())};
    piece.seats.cpus.assign(share.cpu_ids().begin(), share.cpu_ids().end());
    for (const pb::GresShare& held : share.gres()) book_gres(inventory, held, piece);
  }
  return booking;
}

void view_gres_in_use(const State& state, NodeId id, pb::NodeView& view) {
  const Ledger& ledger = state.scheduler.ledger();
  const std::vector<GresPool>& pools = state.inventory().hardware()[raw(id)].pools;
  for (std::size_t pool = 0; pool < pools.size(); ++pool) {
    const auto holds_device = [&](std::uint32_t device) {
      return !pools[pool].is_shared && ledger.seating(id).holds_device(device);
    };
    *view.add_allocated_gres() = share_of(state.inventory().node(id).resources(static_cast<int>(pool)), pools[pool],
                                          ledger.gres_in_use(id, pool), holds_device);
  }
}

}  // namespace sluice
