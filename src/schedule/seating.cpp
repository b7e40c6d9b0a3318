#include "schedule/seating.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/gres.h"
#include "model/job.h"
#include "schedule/cpu_picker.h"

namespace sluice {
namespace {

constexpr std::int64_t kAllCpus = INT32_MAX;

struct Device {
  std::size_t pool = 0;
  std::uint32_t number = 0;  // As in Seats.
  IndexSet near_cpus;        // Empty if all are equally near.
  bool is_taken = false;
};

std::vector<Device> free_devices(const SeatedNode& node) {
  std::vector<Device> devices;
  for (std::size_t index = 0; index < node.hardware.pools.size(); ++index) {
    const GresPool& pool = node.hardware.pools[index];
    const auto& described = node.spec.resources(static_cast<int>(index)).devices();
    for (int place = 0; pool.has_devices && place < pool.count; ++place) {
      const std::uint32_t number = pool.first_device + static_cast<std::uint32_t>(place);
      if (!pool.is_shared && node.seating.holds_device(number)) continue;
      devices.push_back({index, number, described.empty() ? IndexSet{} : unpack(described[place].near_cpus())});
    }
  }
  return devices;
}

// Gives a job its devices one at a time, each with its part of the job's CPUs.
class Usher {
 public:
  Usher(const SeatedNode& node, const Demand& demand)
      : picker_{node, demand.counts_cores(node.hardware)},
        devices_{free_devices(node)},
        unit_{demand.cpu_unit(node.hardware)},
        gives_cores_{unit_ <= node.hardware.cpus_per_core},
        seeks_near_cpus_{gives_cores_ && demand.gres.nearness != Nearness::kIgnored} {}

  // Takes up to that many of each pool, if their part of the CPUs is free next to them. Gives what is left to take.
  GresCounts take_well_placed(GresCounts counts, std::int64_t cpus_each, std::int64_t& cpus_left) {
    for (Device& device : devices_) {
      const std::int64_t cpus = std::min(divide_up(cpus_each, unit_) * unit_, cpus_left);
      if (counts[device.pool] <= 0 || near_free(device) < cpus) continue;
      device.is_taken = true;
      --counts[device.pool];
      if (has_preference(device)) cpus_left -= picker_.take(cpus, &device.near_cpus);
    }
    return counts;
  }

  void take_best_placed(const GresCounts& counts) {
    std::vector<Device*> order;
    for (Device& device : devices_) order.push_back(&device);
    std::ranges::stable_sort(order, {}, [&](const Device* device) { return -near_free(*device); });
    GresCounts left = counts;
    for (Device* const device : order) device->is_taken = device->is_taken || left[device->pool]-- > 0;
  }

  // Takes the devices that have the most free CPUs next to them together.
  void take_widest(GresCounts counts) {
    for (IndexSet near; Device* const device = widest_beyond(near, counts);) {
      device->is_taken = true;
      --counts[device->pool];
      if (!has_preference(*device)) break;
      device->near_cpus.for_each([&](std::uint32_t cpu) { near.insert(cpu); });
    }
    take_best_placed(counts);
  }

  void take_cpus(std::int64_t count) {
    for (const Device& device : devices_) {
      if (!device.is_taken && gives_cores_) picker_.spare(device.near_cpus);
    }
    for (const Device& device : devices_) {
      if (device.is_taken && has_preference(device)) count -= picker_.take(count, &device.near_cpus);
    }
    picker_.take(count);
  }

  // Of the CPUs that are still free. kAllCpus if a device that was taken is as near to all.
  [[nodiscard]] std::int64_t free_near_taken() const {
    IndexSet near;
    for (const Device& device : devices_) {
      if (!device.is_taken) continue;
      if (!has_preference(device)) return kAllCpus;
      device.near_cpus.for_each([&](std::uint32_t cpu) { near.insert(cpu); });
    }
    return near.empty() ? kAllCpus : picker_.free_among(near);
  }

  [[nodiscard]] Seats seats() const {
    Seats seats{.cpus = picker_.taken()};
    for (const Device& device : devices_) {
      if (device.is_taken) seats.devices.push_back(device.number);
    }
    return seats;
  }

 private:
  [[nodiscard]] bool has_preference(const Device& device) const {
    return seeks_near_cpus_ && !device.near_cpus.empty();
  }
  [[nodiscard]] std::int64_t near_free(const Device& device) const {
    return has_preference(device) ? picker_.free_among(device.near_cpus) : kAllCpus;
  }
  // The one that adds the most free CPUs to `near`. Null if none adds any.
  Device* widest_beyond(const IndexSet& near, const GresCounts& counts) {
    Device* widest = nullptr;
    std::int64_t most = 0;
    for (Device& device : devices_) {
      if (device.is_taken || counts[device.pool] <= 0) continue;
      const std::int64_t added =
          has_preference(device) ? picker_.free_among(device.near_cpus.difference(near)) : kAllCpus;
      if (added > most) widest = &device;
      most = std::max(most, added);
    }
    return widest;
  }

  CpuPicker picker_;
  std::vector<Device> devices_;
  std::int64_t unit_;
  bool gives_cores_;  // Or CPUs. Sockets are not split for the sake of a device.
  bool seeks_near_cpus_;
};

std::int64_t cpus_per_device(const Hardware& node, std::int64_t cpus, const GresCounts& gres) {
  std::int64_t devices = 0;
  for (std::size_t pool = 0; pool < gres.size(); ++pool) devices += node.pools[pool].has_devices ? gres[pool] : 0;
  return devices == 0 ? 0 : divide_up(cpus, devices);
}

std::int64_t most_near_cpus(const SeatedNode& node, const Demand& demand, const GresCounts& gres) {
  Usher usher{node, demand};
  usher.take_widest(gres);
  return usher.free_near_taken();
}

// The least tasks, with the node's even part of the GPUs that are counted over the job, or as much of it as is free.
Load likely_load(const Hardware& node, const Demand& demand, const GresCounts& free) {
  Load load = demand.least_on_node();
  const auto part = divide_up<std::uint64_t>(demand.gres.spread_gpus, demand.min_nodes);
  while (load.gpus < part && demand.gres.fits(node, free, {load.tasks, load.gpus + 1})) ++load.gpus;
  return load;
}

// The most CPUs that the job can have next to its devices, if it gets those out of `free`.
std::int64_t usable_cpus(const SeatedNode& node, const Demand& demand, const GresCounts& free) {
  const GresDemand& gres = demand.gres;
  const bool is_by_task = std::ranges::any_of(gres.needs, [](const GresNeed& need) { return need.per_group > 0; });
  std::int64_t usable = 0;
  for (Load load = likely_load(node.hardware, demand, free); gres.fits(node.hardware, free, load);
       load.tasks += gres.tasks_per_group) {
    const std::int64_t near = most_near_cpus(node, demand, gres.take(node.hardware, free, load));
    // More tasks bring no more devices, unless those are counted by the task.
    if (!is_by_task) return near;
    const std::int64_t cpus = demand.need(node.hardware, load).cpus;
    if (cpus > std::min(near, node.hardware.total.cpus)) break;
    usable = cpus;
    if (load.tasks > kMostDevices) return near;  // They overcommit, or count an amount that has no place.
  }
  return usable;
}

}  // namespace

void Seating::change(const Seats& seats, Use use, int sign) {
  IndexSet::unpack(seats.cpus).for_each([&](std::uint32_t cpu) {
    if (cpu >= cpus_.size()) cpus_.resize(cpu + 1);
    (use == Use::kRunning ? cpus_[cpu].running : cpus_[cpu].suspended) += sign;
  });
  for (const std::uint32_t device : seats.devices) {
    if (device >= devices_.size()) devices_.resize(device + 1);
    devices_[device] += sign;
  }
}

Seats choose_seats(const SeatedNode& node, const Demand& demand, std::int64_t cpus, const GresCounts& gres) {
  Usher usher{node, demand};
  std::int64_t left = cpus;
  if (!gres.empty())
    usher.take_best_placed(usher.take_well_placed(gres, cpus_per_device(node.hardware, cpus, gres), left));
  if (!demand.needs_near_cpus() || usher.free_near_taken() >= left) {
    usher.take_cpus(left);
    return usher.seats();
  }
  Usher second{node, demand};
  second.take_widest(gres);
  second.take_cpus(cpus);
  return second.seats();
}

void keep_to_near_cpus(const SeatedNode& node, const Demand& demand, Supply& supply) {
  std::int64_t cpus = usable_cpus(node, demand, supply.gres);
  const std::uint64_t gpus = likely_load(node.hardware, demand, supply.gres).gpus;
  // A need for any type is met from the first pool that can, and another may lie better.
  GresCounts later = supply.gres;
  for (std::size_t pool = 0; pool + 1 < later.size() && cpus < supply.resources.cpus; ++pool) {
    const std::int64_t count = std::exchange(later[pool], 0);
    const bool is_enough = likely_load(node.hardware, demand, later).gpus == gpus;
    const std::int64_t without = is_enough ? usable_cpus(node, demand, later) : 0;
    if (without > cpus) supply.gres = later;
    if (without == 0) later[pool] = count;
    cpus = std::max(cpus, without);
  }
  supply.resources.cpus = std::min(supply.resources.cpus, cpus);
}

bool has_near_cpus_for(const SeatedNode& node, const Demand& demand, std::int64_t cpus, const GresCounts& gres) {
  return most_near_cpus(node, demand, gres) >= cpus;
}

}  // namespace sluice
