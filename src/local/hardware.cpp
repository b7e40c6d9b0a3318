#include "local/hardware.h"

#include <sys/sysinfo.h>

#include "base/limits.h"
#include "daemon/presence.h"
#include "node/confine/topology.h"

namespace sluice {

Result<pb::NodeSpec> detect_hardware() {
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
  return node;
}

}  // namespace sluice
