// How long the loop has spent on calls, by their kind and by their caller, for sdiag.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "core/caller.h"
#include "core/tally.h"

namespace sluice {

inline std::uint64_t microseconds_since(std::chrono::steady_clock::time_point start) {
  const auto taken = std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  return static_cast<std::uint64_t>(taken.count());
}

void count_call(pb::Statistics& counts, std::uint32_t kind, std::string_view name, const Caller& caller,
                std::uint64_t microseconds);

}  // namespace sluice
