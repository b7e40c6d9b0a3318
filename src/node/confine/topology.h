// The CPUs and memory of this machine that this process may use.
#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"

namespace sluice {

// A hardware thread.
struct Cpu {
  std::uint32_t id = 0;    // The kernel's.
  std::uint32_t core = 0;  // These two count from 0, through the whole machine.
  std::uint32_t socket = 0;
  std::uint32_t domain = 0;  // The kernel's number for its NUMA node.
};

struct Topology {
  std::vector<Cpu> cpus;               // By socket, core and thread. Never empty.
  std::vector<std::uint32_t> domains;  // Rising, and never empty.
};

// A program that calls this links hwloc.
Result<Topology> read_topology();

}  // namespace sluice
