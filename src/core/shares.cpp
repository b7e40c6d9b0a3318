#include "core/shares.h"

namespace sluice {

void give_shares(State& state, const pb::Request& /*request*/, const Allocation& allocation, pb::Run& run) {
  std::vector<NodeId> nodes;
  for (const Piece& piece : allocation) {
    pb::Share& share = *run.add_shares();
    share.set_node(state.inventory().node(piece.node).name());
    share.set_cpus(static_cast<std::uint32_t>(piece.amount.cpus));
    share.set_memory(static_cast<std::uint64_t>(piece.amount.memory));
    share.set_tasks(piece.tasks);
    for (const std::uint32_t number : {0U, share.cpus() - 1, 1U}) share.add_cpu_ids(number);
    nodes.push_back(piece.node);
  }
  run.set_node_list(state.inventory().fold(nodes));
}

// A suspended job keeps its memory but not its CPUs, and nobody knows for how long.
Booking booking_of(const Job& job, const Inventory& inventory) {
  const pb::Run& run = job.record.run();
  const bool suspended = run.has_suspended_since();
  Booking booking{.licenses = inventory.licenses_of(*job.request).value_or(std::vector<LicenseUse>{}),
                  .until = suspended ? planned_end(to_time(run.suspended_since()), kUnlimited)
                                     : planned_end(to_time(run.start_time() + run.suspended_for()), job.time_limit())};
  for (const pb::Share& share : run.shares()) {
    const Resources amount{suspended ? 0 : share.cpus(), static_cast<std::int64_t>(share.memory())};
    booking.allocation.push_back({inventory.find_node(share.node()).value(), share.tasks(), amount});
  }
  return booking;
}

}  // namespace sluice
