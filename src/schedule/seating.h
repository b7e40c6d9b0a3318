// Which CPUs and devices of a node jobs hold, and which the next job gets. The timelines have said how many.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <vector>

#include "schedule/demand.h"

namespace sluice {

struct Seats {
  absl::InlinedVector<std::uint32_t, 4> cpus;     // A packed IndexSet.
  absl::InlinedVector<std::uint32_t, 4> devices;  // Rising. See GresPool::first_device.
  friend bool operator==(const Seats&, const Seats&) = default;
};

// A suspended job lends its CPUs out, so one can have two holders when that job is resumed.
class Seating {
 public:
  enum class Use : std::uint8_t { kFree, kSuspended, kRunning };

  void change(const Seats& seats, Use use, int sign);

  [[nodiscard]] Use cpu(std::uint32_t id) const {
    if (id >= cpus_.size()) return Use::kFree;
    if (cpus_[id].running > 0) return Use::kRunning;
    return cpus_[id].suspended > 0 ? Use::kSuspended : Use::kFree;
  }
  [[nodiscard]] bool holds_device(std::uint32_t device) const {
    return device < devices_.size() && devices_[device] > 0;
  }

 private:
  struct Holders {
    int running = 0;
    int suspended = 0;
  };
  std::vector<Holders> cpus_;
  std::vector<int> devices_;
};

struct SeatedNode {
  const pb::NodeSpec& spec;
  const Hardware& hardware;
  const Seating& seating;
};

// The counts must be free. Each device gets its part of the CPUs next to it if it can. The rest are whole cores in few
// sockets, and away from the devices that are left.
Seats choose_seats(const SeatedNode& node, const Demand& demand, std::int64_t cpus, const GresCounts& gres);

// For Demand::needs_near_cpus: cuts the supply down to the CPUs next to the devices that the job is likely to get.
void keep_to_near_cpus(const SeatedNode& node, const Demand& demand, Supply& supply);

// Whether that many of the free devices can be chosen so that each of the CPUs is next to one of them.
bool has_near_cpus_for(const SeatedNode& node, const Demand& demand, std::int64_t cpus, const GresCounts& gres);

}  // namespace sluice
