// The fast answers of the scheduler's arithmetic, against the slow and obvious ones.
#include "schedule/ledger.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "support/requests.h"

namespace sluice::testing {
namespace {

std::uint32_t between(std::uint32_t low, std::uint32_t high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
}
bool sometimes() { return between(0, 3) == 0; }

pb::Request any_request() {
  pb::Request request;
  request.set_time_limit(between(1, 20));
  if (sometimes()) {
    request.set_min_nodes(between(1, 3));
    request.set_max_nodes(request.min_nodes() + between(0, 1));
  }
  if (!sometimes()) request.set_tasks(between(1, 12));
  if (sometimes()) request.set_cpus_per_task(between(1, 3));
  if (sometimes()) request.set_tasks_per_node(between(1, 4));
  if (sometimes()) request.set_tasks_per_core(between(1, 2));
  if (sometimes()) request.set_threads_per_core(1);
  if (sometimes()) request.set_min_cpus_per_node(between(1, 5));
  if (sometimes()) request.set_exclusive(true);
  if (sometimes()) request.set_cpus_per_gpu(between(1, 3));
  if (between(0, 1) == 0) {
    pb::GresRequest& gpus = *request.add_gres();
    gpus.set_name("gpu");
    if (sometimes()) gpus.set_type("new");
    gpus.set_per(static_cast<pb::GresRequest::Per>(between(0, 2)));
    gpus.set_count(between(1, gpus.per() == pb::GresRequest::JOB ? 6 : 2));
  }
  sometimes() ? request.set_memory_per_node(between(0, 900)) : request.set_memory_per_cpu(between(1, 300));
  return request;
}

const Config& mixed_cluster() {
  static const auto config = config_from(
      "NodeName=a[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=1000 Gres=gpu:old:1,gpu:new:2\n"
      "NodeName=b[1-2] CPUs=5 RealMemory=2000 Weight=2 Gres=gpu:new:2\nPartitionName=p Nodes=ALL");
  return *config;
}

TEST(Demand, RoomIsTheLargestLoadWhoseNeedIsFree) {
  Inventory inventory{mixed_cluster()};
  EXPECT_TRUE(rc::check([&] {
    pb::Request request = any_request();
    request.clear_exclusive();
    const Result<Demand> demand = inventory.demand_of(request, PartitionId{0});
    RC_PRE(demand.has_value());
    const Hardware& node = inventory.hardware()[between(0, 3)];
    const Resources free{between(0, static_cast<std::uint32_t>(node.total.cpus)),
                         between(0, static_cast<std::uint32_t>(node.total.memory))};
    Supply supply{free};
    for (const GresPool& pool : node.pools) supply.gres.push_back(between(0, static_cast<std::uint32_t>(pool.count)));
    const auto fits = [&](Load load) {
      return free.covers(demand->need(node, load)) && demand->gres.fits(node, supply.gres, load);
    };
    Load most;
    for (Load load = demand->least_on_node(); load.tasks <= demand->max_tasks_per_node; ++load.tasks) {
      for (load.gpus = demand->least_on_node().gpus; load.gpus <= demand->gres.spread_gpus; ++load.gpus) {
        if (fits(load)) most = load;
      }
    }
    const Load room = demand->room(node, supply);
    RC_ASSERT(room.covers(most) && most.covers(room));
  }));
}

Supply free_on(NodeId node, const Hardware& hardware, const std::vector<Slot>& slots, Time from, Time until) {
  Supply least{hardware.total, hardware.all_gres()};
  for (Time moment = from; moment < until; moment += Seconds{1}) {
    Supply free{hardware.total, hardware.all_gres()};
    for (const Slot& slot : slots) {
      const auto piece = std::ranges::find(slot.allocation, node, &Piece::node);
      if (piece == slot.allocation.end() || moment < slot.from || moment >= slot.until) continue;
      free.resources = free.resources - piece->amount;
      for (std::size_t pool = 0; pool < piece->gres.size(); ++pool) free.gres[pool] -= piece->gres[pool];
    }
    least.resources = {std::min(least.resources.cpus, free.resources.cpus),
                       std::min(least.resources.memory, free.resources.memory)};
    for (std::size_t pool = 0; pool < free.gres.size(); ++pool)
      least.gres[pool] = std::min(least.gres[pool], free.gres[pool]);
  }
  return least;
}

TEST(Ledger, TheEarliestSlotIsTheFirstSecondAtWhichPlacementSucceeds) {
  Inventory inventory{mixed_cluster()};
  EXPECT_TRUE(rc::check([&] {
    Ledger ledger{inventory};
    for (std::uint32_t node = 0; node < 4; ++node) ledger.set_available(NodeId{node}, true);
    std::vector<Slot> slots;
    for (int job = 0; job < 10; ++job) {
      const Result<Demand> demand = inventory.demand_of(any_request(), PartitionId{0});
      if (!demand || !ledger.fit_empty_cluster(*demand)) continue;
      const auto fit_at = [&](Time start) {
        return place(*demand, inventory.hardware(), [&](NodeId node) {
          return free_on(node, inventory.hardware()[raw(node)], slots, start, start + demand->time_limit);
        });
      };
      const std::optional<Slot> slot = ledger.earliest_slot(*demand, kStartOfTests);
      RC_ASSERT(slot.has_value());
      RC_ASSERT(fit_at(slot->from) == slot->allocation);
      RC_ASSERT(slot->from == kStartOfTests || !fit_at(kStartOfTests));
      // Room can grow only where a slot ends.
      for (const Slot& earlier : slots) RC_ASSERT(earlier.until >= slot->from || !fit_at(earlier.until));

      ledger.add(slots.emplace_back(*slot));
      for (const Piece& piece : slot->allocation) {
        const Supply left = free_on(piece.node, inventory.hardware()[raw(piece.node)], slots, slot->from, slot->until);
        RC_ASSERT(left.resources.covers({}) && std::ranges::min(left.gres) >= 0);
      }
    }
  }));
}

TEST(Timeline, TakingBackAllThatWasAddedLeavesOneStep) {
  EXPECT_TRUE(rc::check([] {
    Timeline<Resources> timeline;
    std::vector<std::tuple<Time, Time, Resources>> spans;
    for (int span = 0; span < 20; ++span) {
      const auto& [from, until, amount] =
          spans.emplace_back(to_time(between(0, 30)), to_time(between(0, 30)), Resources{between(0, 3), between(0, 3)});
      timeline.add(from, until, amount);
    }
    for (const auto& [from, until, amount] : spans) timeline.add(from, until, -amount);
    RC_ASSERT(timeline.size() == 1U);
  }));
}

}  // namespace
}  // namespace sluice::testing
