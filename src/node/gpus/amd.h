// AMD's GPUs, through the files of the kernel's amdgpu driver.
#pragma once

#include <string_view>
#include <vector>

#include "node/gpus/gpu.h"

namespace sluice {

// In the order of the driver's topology, which is ROCm's.
std::vector<FoundGpu> find_amd_gpus();

// `file` is such as /dev/dri/renderD128.
GpuReading read_amd_gpu(std::string_view file);

}  // namespace sluice
