// The functions and structures are those of the NVML API reference. Each function returns 0 for success.
#include "node/gpus/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/format.h"

namespace sluice {
namespace {

using Handle = void*;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Utilization {
  unsigned gpu, memory;
};

using Bytes = unsigned long long;  // NOLINT(google-runtime-int): the library's own type.

struct Memory {
  Bytes total, free, used;  // `used` includes what the driver reserves.
};

struct MemoryV2 {
  unsigned version;
  Bytes total, reserved, free, used;
};
constexpr unsigned kMemoryV2 = sizeof(MemoryV2) | 2U << 24;

constexpr unsigned kLongestName = 96;

}  // namespace

template <class... Arguments>
bool Nvml::call(const char* function, Arguments... arguments) const {
  void* const address = ::dlsym(library_, function);
  return address != nullptr && reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) == 0;
}

std::unique_ptr<Nvml> Nvml::open() {
  // The library may leave threads behind, so it is never unmapped.
  void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) return nullptr;
  std::unique_ptr<Nvml> nvml{new Nvml{library}};
  nvml->is_started_ = nvml->call("nvmlInit_v2");
  unsigned count = 0;
  if (!nvml->is_started_ || !nvml->call("nvmlDeviceGetCount_v2", &count)) return nullptr;
  for (unsigned index = 0; index < count; ++index) {
    if (auto gpu = nvml->describe(index)) nvml->gpus_.push_back(std::move(*gpu));
  }
  std::ranges::sort(nvml->gpus_, {}, &FoundGpu::bus_id);
  return nvml;
}

Nvml::~Nvml() {
  if (is_started_) call("nvmlShutdown");
  ::dlclose(library_);
}

// Empty for a GPU that has failed, or that this process may not open.
std::optional<FoundGpu> Nvml::describe(unsigned index) const {
  Handle handle = nullptr;
  PciInfo pci{};
  if (!call("nvmlDeviceGetHandleByIndex_v2", index, &handle) || !call("nvmlDeviceGetPciInfo_v3", handle, &pci)) {
    return std::nullopt;
  }
  std::array<char, kLongestName + 1> name{};
  call("nvmlDeviceGetName", handle, name.data(), kLongestName);
  // Under WSL the GPUs have no minor numbers, and share one file.
  unsigned minor = 0;
  const bool has_own_file = call("nvmlDeviceGetMinorNumber", handle, &minor);
  return FoundGpu{.model = name.data(),
                  .file = has_own_file ? format("/dev/nvidia{}", minor) : "/dev/dxg",
                  .bus_id = format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device)};
}

GpuReading Nvml::read(const FoundGpu& gpu) const {
  GpuReading reading;
  Handle handle = nullptr;
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", gpu.bus_id.c_str(), &handle)) return reading;
  if (Utilization rates{}; call("nvmlDeviceGetUtilizationRates", handle, &rates)) reading.busy_percent = rates.gpu;
  if (MemoryV2 memory{.version = kMemoryV2}; call("nvmlDeviceGetMemoryInfo_v2", handle, &memory)) {
    // Editions of the reference disagree on whether `used` includes `reserved`. This is right either way.
    reading.used_bytes = memory.total - std::min(memory.total, memory.free + memory.reserved);
  } else if (Memory older{}; call("nvmlDeviceGetMemoryInfo", handle, &older)) {
    reading.used_bytes = older.used;
  }
  return reading;
}

}  // namespace sluice
