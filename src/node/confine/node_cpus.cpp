#include "node/confine/node_cpus.h"

#include <algorithm>
#include <map>

namespace sluice {
namespace {

bool all_have(const std::vector<Cpus>& groups, std::size_t least) {
  return std::ranges::all_of(groups, [&](const Cpus& group) { return group.size() >= least; });
}

// A node of the machine's own shape, or smaller in each socket, keeps to the machine's sockets.
std::vector<Cpus> cores_by_socket(const Topology& machine, const pb::NodeSpec& node) {
  const std::vector<Cpus> sockets = group_by(machine.cpus, &Cpu::socket);
  std::vector<Cpus> chosen;
  if (sockets.size() != node.sockets()) return chosen;
  for (const Cpus& socket : sockets) {
    const std::vector<Cpus> cores = group_by(socket, &Cpu::core);
    if (cores.size() < node.cores_per_socket()) return {};
    chosen.insert(chosen.end(), cores.begin(), cores.begin() + node.cores_per_socket());
  }
  return chosen;
}

}  // namespace

std::vector<std::uint32_t> ids_of(std::span<const Cpu> cpus) {
  std::vector<std::uint32_t> ids(cpus.size());
  std::ranges::transform(cpus, ids.begin(), &Cpu::id);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::vector<Cpus> group_by(std::span<const Cpu> cpus, std::uint32_t Cpu::* part) {
  std::vector<Cpus> groups;
  std::map<std::uint32_t, std::size_t> places;
  for (const Cpu& cpu : cpus) {
    const auto [place, is_new] = places.try_emplace(cpu.*part, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(cpu);
  }
  return groups;
}

NodeCpus::NodeCpus(Topology machine, const pb::NodeSpec& node, const pb::Tenancy& tenancy)
    : machine_{std::move(machine)}, is_crowded_{tenancy.threads() > machine_.cpus.size()} {
  const std::uint32_t core_count = node.sockets() * node.cores_per_socket();
  const std::uint32_t thread_count = core_count * node.threads_per_core();
  is_alone_ = !is_crowded_ && tenancy.threads() == thread_count;
  threads_per_cpu_ = thread_count / node.cpus();
  if (is_crowded_) {
    threads_ = machine_.cpus;
    return;
  }
  // Every node of the machine comes to the same verdict here, so their parts cannot overlap.
  std::vector<Cpus> cores = group_by(machine_.cpus, &Cpu::core);
  if (cores.size() < tenancy.cores() || !all_have(cores, tenancy.most_threads_per_core())) {
    const auto first = machine_.cpus.begin() + tenancy.threads_before();
    threads_.assign(first, first + thread_count);
    return;
  }
  if (auto by_socket = cores_by_socket(machine_, node); is_alone_ && !by_socket.empty()) cores = std::move(by_socket);
  for (const Cpus& core : std::span{cores}.subspan(tenancy.cores_before(), core_count))
    threads_.insert(threads_.end(), core.begin(), core.begin() + node.threads_per_core());
}

Cpus NodeCpus::of(const PackedIndices& ids) const {
  if (is_crowded_) return threads_;
  Cpus cpus;
  unpack(ids).for_each([&](std::uint32_t id) {
    // The node may have shrunk under a running job.
    for (std::size_t thread = id * threads_per_cpu_; thread < std::min((id + 1) * threads_per_cpu_, threads_.size());)
      cpus.push_back(threads_[thread++]);
  });
  return cpus.empty() ? threads_ : cpus;
}

}  // namespace sluice
