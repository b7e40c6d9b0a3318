// The part of confinement that a task's own process carries out.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/orders.pb.h"

namespace sluice {

// As Slurm writes it, such as 0x0F.
std::string format_mask(std::span<const std::uint32_t> ids);

// Those on which this process may run.
std::vector<std::uint32_t> own_cpus();
Result<> set_own_cpus(std::span<const std::uint32_t> cpus);

// Binds this process as the launch's confinement says, and reports on its standard error where that is asked for.
Result<> bind_task(const pb::Launch& launch, std::uint32_t rank, std::uint32_t local);

}  // namespace sluice
