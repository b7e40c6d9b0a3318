#pragma once

#include <string_view>

namespace sluice {

// The release of Slurm whose behaviour the commands follow. Tools parse it, and switch features on by it.
inline constexpr std::string_view kSlurmVersion = "26.05.0";

std::string_view sluice_version();

}  // namespace sluice
