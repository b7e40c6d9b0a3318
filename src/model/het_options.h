// How the options of a heterogeneous job's components bear on one another.
#pragma once

#include <cstddef>
#include <string_view>

namespace sluice {

inline constexpr std::size_t kMaxHetComponents = 128;

// Whether an option, by its long name, also holds for the later components. The others start afresh in each.
bool carries_over(std::string_view option);

}  // namespace sluice
