#include "node/gpus/amd.h"

#include <unistd.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

namespace sluice {
namespace {

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string folder_of(std::string_view file) { return format("/sys/class/drm/{}/device", last_part(file)); }

std::string attribute(std::string_view file, std::string_view name) {
  return std::string{trim(read_file(path_from(folder_of(file), name), kMebibyte).value_or(""))};
}

// From lines such as "simd_count 416".
std::uint64_t property(std::string_view properties, std::string_view name) {
  for (const std::string_view line : split(properties, "\n")) {
    if (const auto [key, value] = split_once(line, ' '); key == name)
      return parse_number<std::uint64_t>(value).value_or(0);
  }
  return 0;
}

}  // namespace

std::vector<FoundGpu> find_amd_gpus() {
  std::vector<FoundGpu> gpus;
  if (::access("/dev/kfd", F_OK) != 0) return gpus;
  constexpr std::string_view kNodes = "/sys/class/kfd/kfd/topology/nodes";
  const std::size_t count = list_folder(std::string{kNodes}).size();
  for (std::size_t node = 0; node < count; ++node) {
    // The CPUs are nodes too, and the properties of a GPU that a cgroup hides cannot be read.
    const std::string properties = read_file(format("{}/{}/properties", kNodes, node), kMebibyte).value_or("");
    const std::string file = format("/dev/dri/renderD{}", property(properties, "drm_render_minor"));
    if (property(properties, "simd_count") == 0 || ::access(file.c_str(), F_OK) != 0) continue;
    gpus.push_back({.model = attribute(file, "product_name"),
                    .file = file,
                    .bus_id = std::string{last_part(read_link(folder_of(file)).value_or(""))}});
  }
  return gpus;
}

GpuReading read_amd_gpu(std::string_view file) {
  return {parse_number<std::uint32_t>(attribute(file, "gpu_busy_percent")),
          parse_number<std::uint64_t>(attribute(file, "mem_info_vram_used"))};
}

}  // namespace sluice
