// A GPU of this machine, whoever made it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sluice {

struct FoundGpu {
  std::string model;  // As its maker spells it. May be empty.
  std::string file;
  std::string bus_id;  // As sysfs spells it: 0000:3b:00.0.
};

// A GPU that is split by MIG does not tell how busy it is, and one that shares the system's memory how much it uses.
struct GpuReading {
  std::optional<std::uint32_t> busy_percent;
  std::optional<std::uint64_t> used_bytes;
};

}  // namespace sluice
