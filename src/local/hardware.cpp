#include "local/hardware.h"

#include <hwloc.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/limits.h"
#include "daemon/presence.h"

namespace sluice {

Result<pb::NodeSpec> detect_hardware() {
  // The plugins find devices, and loading them takes longer than all the rest of starting a cluster.
  ::setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return fail_errno("cannot detect the hardware");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner{topology, hwloc_topology_destroy};
  if (hwloc_topology_load(topology) != 0) return fail_errno("cannot detect the hardware");

  const auto count = [&](hwloc_obj_type_t type) {
    return static_cast<std::uint32_t>(std::max(hwloc_get_nbobjs_by_type(topology, type), 1));
  };
  const std::uint32_t threads = count(HWLOC_OBJ_PU);
  // Slurm's counts can describe only a regular machine. On others, each thread is called a core.
  const std::uint32_t cores = threads % count(HWLOC_OBJ_CORE) == 0 ? count(HWLOC_OBJ_CORE) : threads;
  const std::uint32_t sockets = cores % count(HWLOC_OBJ_PACKAGE) == 0 ? count(HWLOC_OBJ_PACKAGE) : 1;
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
