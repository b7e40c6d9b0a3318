#include "local/hardware.h"

#include <sys/sysinfo.h>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "daemon/presence.h"
#include "model/gres.h"
#include "model/job.h"
#include "node/confine/topology.h"
#include "node/gpus/amd.h"
#include "node/gpus/nvml.h"

namespace sluice {
namespace {

// "NVIDIA A100-SXM4-40GB" is nvidia_a100-sxm4-40gb, as in Slurm.
std::string type_of(std::string_view model) { return to_lower(join(split(model, " \t:,=/\\()\"'#"), "_")); }

// In the node's numbers. Empty if all CPUs are equally near.
PackedIndices cpus_near(const FoundGpu& gpu, const Topology& topology) {
  const std::string list =
      read_file(format("/sys/bus/pci/devices/{}/local_cpulist", gpu.bus_id), kMebibyte).value_or("");
  const IndexSet kernels = IndexSet::parse(trim(list), kMaxArraySize).value_or(IndexSet{});
  const auto count = static_cast<std::uint32_t>(topology.cpus.size());
  IndexSet near;
  for (std::uint32_t cpu = 0; cpu < count; ++cpu) {
    if (kernels.contains(topology.cpus[cpu].id)) near.insert(cpu);
  }
  return near.size() == count ? PackedIndices{} : pack(near);
}

void add_gpus(pb::NodeSpec& node, const std::vector<FoundGpu>& gpus, std::string_view variable,
              const Topology& topology) {
  std::uint32_t number = 0;
  for (const FoundGpu& gpu : gpus) {
    const std::string type = gpu.model.empty() ? "unknown" : type_of(gpu.model);
    auto& kinds = *node.mutable_resources();
    const auto known = std::ranges::find(kinds, type, &pb::Gres::type);
    pb::Gres& kind = known != kinds.end() ? *known : *kinds.Add();
    if (!kind.has_name()) kind.add_variables(std::string{variable});
    kind.set_name(std::string{kGpu});
    kind.set_type(type);
    kind.set_count(kind.count() + 1);
    pb::Gres::Device& device = *kind.add_devices();
    device.add_files(gpu.file);
    device.set_bus_id(gpu.bus_id);
    device.set_number(number++);
    *device.mutable_near_cpus() = cpus_near(gpu, topology);
  }
}

// Beside NVIDIA's, an AMD GPU is nearly always the one in the processor, which nobody wants to be given in their place.
void add_all_gpus(pb::NodeSpec& node, const Topology& topology) {
  if (const std::unique_ptr<Nvml> nvml = Nvml::open()) add_gpus(node, nvml->gpus(), kCudaVariable, topology);
  if (node.resources().empty()) add_gpus(node, find_amd_gpus(), kRocmVariable, topology);
}

}  // namespace

Result<pb::NodeSpec> detect_hardware(Gpus gpus) {
  TRY_ASSIGN(const Topology machine, read_topology());
  const auto threads = static_cast<std::uint32_t>(machine.cpus.size());
  const Cpu& last = machine.cpus.back();
  // Slurm's counts can describe only a regular machine. On others, each thread is called a core.
  const std::uint32_t cores = threads % (last.core + 1) == 0 ? last.core + 1 : threads;
  const std::uint32_t sockets = cores % (last.socket + 1) == 0 ? last.socket + 1 : 1;
  struct sysinfo system{};
  ::sysinfo(&system);

  pb::NodeSpec node;
  node.set_name(short_host_name());
  node.set_cpus(threads);
  node.set_boards(1);
  node.set_sockets(sockets);
  node.set_cores_per_socket(cores / sockets);
  node.set_threads_per_core(threads / cores);
  node.set_memory(system.totalram * system.mem_unit / kMebibyte);
  if (gpus == Gpus::kDetect) add_all_gpus(node, machine);
  return node;
}

}  // namespace sluice
