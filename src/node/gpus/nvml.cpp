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

struct Memory {
  unsigned long long total, free, used;  // NOLINT(google-runtime-int): the library's own type.
};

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

std::optional<GpuReading> Nvml::read(const FoundGpu& gpu) const {
  Handle handle = nullptr;
  Utilization utilization{};
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", gpu.bus_id.c_str(), &handle) ||
      !call("nvmlDeviceGetUtilizationRates", handle, &utilization)) {
    return std::nullopt;
  }
  // A GPU that shares the system's memory does not tell how much is in use.
  Memory memory{};
  call("nvmlDeviceGetMemoryInfo", handle, &memory);
  return GpuReading{utilization.gpu, memory.used};
}

}  // namespace sluice
