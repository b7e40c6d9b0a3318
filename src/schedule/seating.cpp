#include "schedule/seating.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "model/job.h"
#include "schedule/cpu_picker.h"

namespace sluice {
namespace {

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

  void take_cpus(std::int64_t count) {
    for (const Device& device : devices_) {
      if (!device.is_taken && gives_cores_) picker_.spare(device.near_cpus);
    }
    for (const Device& device : devices_) {
      if (device.is_taken && has_preference(device)) count -= picker_.take(count, &device.near_cpus);
    }
    picker_.take(count);
  }

  // Of the CPUs that are still free. Empty if a device that was taken is as near to all.
  [[nodiscard]] std::optional<std::int64_t> free_near_taken() const {
    IndexSet near;
    for (const Device& device : devices_) {
      if (!device.is_taken) continue;
      if (!has_preference(device)) return std::nullopt;
      device.near_cpus.for_each([&](std::uint32_t cpu) { near.insert(cpu); });
    }
    return near.empty() ? std::nullopt : std::optional{picker_.free_among(near)};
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
    return has_preference(device) ? picker_.free_among(device.near_cpus) : INT32_MAX;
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
  if (!gres.empty())
    usher.take_best_placed(usher.take_well_placed(gres, cpus_per_device(node.hardware, cpus, gres), cpus));
  usher.take_cpus(cpus);
  return usher.seats();
}

void keep_to_near_cpus(const SeatedNode& node, const Demand& demand, Supply& supply) {
  const Hardware& hardware = node.hardware;
  Load load = demand.least_on_node();
  if (!demand.gres.fits(hardware, supply.gres, load)) return;
  const std::int64_t each =
      cpus_per_device(hardware, demand.need(hardware, load).cpus, demand.gres.take(hardware, supply.gres, load));
  for (std::size_t pool = 0; pool < supply.gres.size(); ++pool) {
    const auto is_met = [&](const GresNeed& need) { return need.is_met_by(hardware.pools[pool]); };
    if (std::ranges::none_of(demand.gres.needs, is_met)) supply.gres[pool] = 0;
  }
  std::int64_t unspent = INT64_MAX;
  const GresCounts ill_placed = Usher{node, demand}.take_well_placed(supply.gres, each, unspent);
  for (std::size_t pool = 0; pool < supply.gres.size(); ++pool) {
    if (hardware.pools[pool].has_devices) supply.gres[pool] -= ill_placed[pool];
  }

  // More tasks bring no more devices, unless those are counted by the task.
  const auto is_by_task = [](const GresNeed& need) { return need.per_group > 0; };
  if (std::ranges::any_of(demand.gres.needs, is_by_task) || !demand.gres.fits(hardware, supply.gres, load)) return;
  const Load alone{load.tasks, demand.gres.spread_gpus};
  if (demand.min_nodes == 1 && demand.gres.fits(hardware, supply.gres, alone)) load = alone;
  Usher usher{node, demand};
  unspent = INT64_MAX;
  usher.take_well_placed(demand.gres.take(hardware, supply.gres, load), each, unspent);
  if (const auto others = usher.free_near_taken()) {
    supply.resources.cpus = std::min(supply.resources.cpus, INT64_MAX - unspent + *others);
  }
}

}  // namespace sluice
