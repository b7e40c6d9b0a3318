#include "schedule/hardware.h"

#include <algorithm>

#include "model/gres.h"

namespace sluice {
namespace {

void add_pools(const pb::NodeSpec& node, GresWords& words, Hardware& hardware) {
  for (const pb::Gres& gres : node.resources()) {
    const bool is_gpu = gres.name() == kGpu;
    GresPool pool{.name = words.add(gres.name()),
                  .type = words.add(gres.type()),
                  .count = static_cast<std::int64_t>(gres.count()),
                  .is_shared = gres.is_shared(),
                  .has_devices = is_gpu || !gres.devices().empty()};
    for (const GresPool& earlier : hardware.pools) {
      const auto devices = earlier.has_devices ? static_cast<std::uint32_t>(earlier.count) : 0;
      pool.first_device += devices;
      if (earlier.name == pool.name) pool.first_index += devices;
    }
    if (is_gpu) hardware.gpus += pool.count;
    hardware.pools.push_back(pool);
  }
}

}  // namespace

GresCounts Hardware::all_gres() const {
  GresCounts counts;
  for (const GresPool& pool : pools) counts.push_back(pool.count);
  return counts;
}

std::uint32_t GresWords::add(const std::string& word) {
  if (find(word) == kUnknown) words_.push_back(word);
  return find(word);
}

std::uint32_t GresWords::find(const std::string& word) const {
  const auto found = std::ranges::find(words_, word);
  return found == words_.end() ? kUnknown : static_cast<std::uint32_t>(found - words_.begin());
}

Hardware hardware_of(const pb::NodeSpec& node, Granularity granularity, GresWords& words) {
  const std::uint32_t sockets = std::max(node.sockets(), 1U);
  const std::uint32_t cpus_per_core = std::max(node.cpus() / (sockets * std::max(node.cores_per_socket(), 1U)), 1U);
  Hardware hardware{.total = {.cpus = std::int64_t{node.cpus()} - node.reserved_cpus(),
                              .memory = static_cast<std::int64_t>(node.memory() - node.reserved_memory())},
                    .sockets = sockets,
                    .cpus_per_core = cpus_per_core,
                    .weight = node.weight()};
  if (granularity == Granularity::kCore) hardware.cpus_per_unit = cpus_per_core;
  if (granularity == Granularity::kSocket) {
    hardware.cpus_per_unit = std::max(static_cast<std::uint32_t>(hardware.total.cpus) / sockets, 1U);
  }
  add_pools(node, words, hardware);
  return hardware;
}

}  // namespace sluice
