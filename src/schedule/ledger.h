// What is in use on every node, now and in the plans for later, and where and when a demand fits beside that.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "schedule/inventory.h"
#include "schedule/placement.h"
#include "schedule/timeline.h"

namespace sluice {

// What a started job holds.
struct Booking {
  Allocation allocation;
  std::vector<LicenseUse> licenses;
  Time until;
  friend bool operator==(const Booking&, const Booking&) = default;
};

// Where and when a waiting job is to start.
struct Slot {
  Allocation allocation;
  Time from;
  Time until;
  bool needs_near_cpus = false;
};

// When a job that starts then is taken to end. One without a limit is taken to last a year, as in Slurm, so that the
// jobs behind it can still have plans.
Time planned_end(Time start, Seconds time_limit);

class Ledger {
 public:
  explicit Ledger(const Inventory& inventory);

  // Nodes start out unavailable. Returns whether this changed anything.
  bool set_available(NodeId node, bool available);

  // For a job that starts: chooses its CPUs and devices, and adds the booking.
  void grant(const Demand& demand, Booking& booking);
  void add(const Booking& booking) { change(booking, 1); }
  void remove(const Booking& booking) { change(booking, -1); }
  void add(const Slot& slot) { change(slot, 1); }
  void remove(const Slot& slot) { change(slot, -1); }

  [[nodiscard]] bool is_available(NodeId node) const { return nodes_[raw(node)].available; }
  [[nodiscard]] Resources in_use(NodeId node) const { return nodes_[raw(node)].in_use; }
  [[nodiscard]] const Seating& seating(NodeId node) const { return nodes_[raw(node)].seating; }
  [[nodiscard]] std::int64_t gres_in_use(NodeId node, std::size_t pool) const {
    return nodes_[raw(node)].pools[pool].in_use;
  }
  [[nodiscard]] bool has_plans(NodeId node) const { return nodes_[raw(node)].plans > 0; }
  [[nodiscard]] std::uint32_t licenses_in_use(std::size_t license) const { return licenses_in_use_[license]; }
  [[nodiscard]] std::int64_t free_cpus(PartitionId partition) const { return free_cpus_[raw(partition)]; }
  [[nodiscard]] bool has_licenses_for(const Demand& demand) const;

  // If nothing else were running, on all nodes or on those that are available.
  [[nodiscard]] std::optional<Allocation> fit_empty_cluster(const Demand& demand) const;
  [[nodiscard]] bool could_fit_available_nodes(const Demand& demand) const;

  // In what is free at this moment, whatever is planned.
  std::optional<Allocation> fit_now(const Demand& demand);
  // In what is free now, and stays free of plans for that long.
  std::optional<Allocation> fit_beside_plans(const Demand& demand, Time now, Seconds duration);
  // At the first moment, from then on, at which it fits beside every booking and plan.
  std::optional<Slot> earliest_slot(const Demand& demand, Time from);

  // A measure of the effort spent so far, for a caller without a clock. A unit is some nanoseconds.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  struct Pool {
    std::int64_t in_use = 0;
    Timeline<std::int64_t> timeline;
  };
  struct Node {
    bool available = false;
    int plans = 0;
    // Not read from the timeline, since a job may still be there after the end of its booking.
    Resources in_use;
    Timeline<Resources> timeline;
    std::vector<Pool> pools;
    Seating seating;
    bool has_near_cpus = false;    // Some of its CPUs are nearer to a device than others.
    std::multiset<Time> releases;  // If so, the end of each booking.
  };

  void change(const Booking& booking, int sign);
  void change(const Slot& slot, int sign);
  void count_free_cpus(NodeId node, int sign);
  [[nodiscard]] Resources counted(Resources amount, int sign) const;
  [[nodiscard]] const Hardware& hardware(NodeId node) const { return inventory_.hardware()[raw(node)]; }
  [[nodiscard]] Resources total(NodeId node) const { return hardware(node).total; }

  [[nodiscard]] bool minds_seats(const Demand& demand, NodeId node) const {
    return demand.needs_near_cpus() && nodes_[raw(node)].has_near_cpus;
  }
  // Plans hold only counts, so the seats are known until the node's next release. After it, all are taken to be free.
  // kAlways gives the present ones.
  [[nodiscard]] SeatedNode seats_at(NodeId node, Time when) const;
  [[nodiscard]] Time next_release(NodeId node) const;

  // As `place`, but empty if the devices that a node is dealt do not bring the CPUs that it is dealt.
  [[nodiscard]] std::optional<Allocation> fit(const Demand& demand, Time when, FreeOn free_on) const;
  // Joins to the free CPUs and memory what `used` leaves of each pool, as far as the demand can use them.
  [[nodiscard]] Supply supply(const Demand& demand, NodeId node, Time when, Resources free,
                              absl::FunctionRef<std::int64_t(const Pool&)> used) const;
  [[nodiscard]] Supply supply_if_empty(const Demand& demand, NodeId node) const;

  const Inventory& inventory_;
  std::vector<Node> nodes_;
  std::vector<std::int64_t> free_cpus_;  // By partition, on available nodes.
  std::vector<std::uint32_t> licenses_in_use_;
  std::uint64_t work_ = 0;
};

}  // namespace sluice
