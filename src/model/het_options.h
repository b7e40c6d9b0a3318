// How the options of a heterogeneous job's components bear on one another.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

namespace sluice {

Result<> check_component_count(std::size_t count);

// Whether an option, by its long name, also holds for the later components. The others start afresh in each.
bool carries_over(std::string_view option);

// SLURM_NTASKS_HET_GROUP_1, for SLURM_NTASKS.
std::string het_variable(std::string_view name, std::size_t offset);

}  // namespace sluice
