// A GPU of this machine, whoever made it.
#pragma once

#include <cstdint>
#include <string>

namespace sluice {

struct FoundGpu {
  std::string model;  // As its maker spells it. May be empty.
  std::string file;
  std::string bus_id;  // As sysfs spells it: 0000:3b:00.0.
};

struct GpuReading {
  std::uint32_t busy_percent = 0;
  std::uint64_t used_bytes = 0;
};

}  // namespace sluice
