#include "node/confine/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "node/confine/bind_self.h"

namespace sluice {
namespace {

// Numbers things in the order in which they are first seen.
class Numbering {
 public:
  std::uint32_t of(hwloc_obj_t object) {
    return numbers_.try_emplace(object, static_cast<std::uint32_t>(numbers_.size())).first->second;
  }

 private:
  std::map<hwloc_obj_t, std::uint32_t> numbers_;
};

}  // namespace

Result<Topology> read_topology() {
  // The plugins find devices, and loading them takes longer than all the rest of starting a cluster.
  ::setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) return fail_errno("cannot detect the hardware");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner{machine, hwloc_topology_destroy};
  // This component adds only details, and runs on every CPU in turn to get them.
  hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_cache_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
  if (hwloc_topology_load(machine) != 0) return fail_errno("cannot detect the hardware");

  Topology topology;
  for (hwloc_obj_t node = nullptr; (node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node)) != nullptr;)
    topology.domains.push_back(node->os_index);
  std::ranges::sort(topology.domains);

  const std::vector<std::uint32_t> allowed = own_cpus();
  Numbering cores;
  Numbering sockets;
  for (hwloc_obj_t thread = nullptr; (thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread)) != nullptr;) {
    if (!std::ranges::binary_search(allowed, thread->os_index)) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, thread);
    const int domain = hwloc_bitmap_first(thread->nodeset);
    topology.cpus.push_back({.id = thread->os_index,
                             .core = cores.of(core != nullptr ? core : thread),
                             .socket = sockets.of(hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_PACKAGE, thread)),
                             .domain = domain >= 0 ? static_cast<std::uint32_t>(domain) : topology.domains.at(0)});
  }
  if (topology.cpus.empty()) return fail("cannot detect the hardware: none of the CPUs found may be used");
  return topology;
}

}  // namespace sluice
