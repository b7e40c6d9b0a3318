// Deals a step's CPUs to its tasks, by the second and third levels of --distribution.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/binding.h"
#include "node/confine/node_cpus.h"

namespace sluice {

struct Deal {
  std::uint32_t tasks = 1;
  std::uint32_t cpus_per_task = 1;
  Distribution::Method over_sockets = Distribution::Method::kCyclic;
  Distribution::Method over_cores = Distribution::Method::kCyclic;
  std::uint32_t Cpu::* socket = &Cpu::socket;  // What counts as one.
};

// No CPU is dealt twice before all have been dealt once.
std::vector<Cpus> deal_cpus(std::span<const Cpu> cpus, const Deal& deal);

// Uses all of the CPUs, as evenly as can be.
std::vector<Cpus> deal_evenly(std::span<const Cpu> cpus, std::uint32_t tasks);

}  // namespace sluice
