#pragma once

#include <sys/random.h>

#include <cstdint>

namespace sluice {

// From the kernel, which never returns fewer than the bytes asked for when they are this few.
inline std::uint64_t random_number() {
  std::uint64_t number = 0;
  while (::getrandom(&number, sizeof number, 0) < 0) continue;
  return number;
}

}  // namespace sluice
