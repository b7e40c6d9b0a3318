// NVIDIA's management library, opened at run time, since it comes with the driver. Not for static programs.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "node/gpus/gpu.h"

namespace sluice {

class Nvml {
 public:
  // Null if the library or the driver is absent.
  static std::unique_ptr<Nvml> open();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  // In the order of their bus ids, which is CUDA's under CUDA_DEVICE_ORDER=PCI_BUS_ID.
  [[nodiscard]] const std::vector<FoundGpu>& gpus() const { return gpus_; }
  // Of one of gpus().
  [[nodiscard]] GpuReading read(const FoundGpu& gpu) const;

 private:
  explicit Nvml(void* library) : library_{library} {}
  template <class... Arguments>
  bool call(const char* function, Arguments... arguments) const;
  [[nodiscard]] std::optional<FoundGpu> describe(unsigned index) const;

  void* library_;
  bool is_started_ = false;
  std::vector<FoundGpu> gpus_;
};

}  // namespace sluice
