#include "node/confine/bind_self.h"

#include <linux/mempolicy.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <vector>

#include "base/files.h"

namespace sluice {
namespace {

// The kernel's form of a set of CPUs or NUMA nodes.
using Bits = std::vector<unsigned long>;
constexpr std::size_t kWordBits = CHAR_BIT * sizeof(unsigned long);
constexpr std::size_t kMostCpus = 8192;

Bits to_bits(std::span<const std::uint32_t> ids) {
  Bits bits(std::ranges::max(ids) / kWordBits + 1);
  for (const std::uint32_t id : ids) bits[id / kWordBits] |= 1UL << id % kWordBits;
  return bits;
}

Result<> set_own_memory(std::span<const std::uint32_t> nodes, bool only_prefers) {
  const Bits bits = to_bits(nodes);
  const long status =
      ::syscall(SYS_set_mempolicy, only_prefers ? MPOL_PREFERRED : MPOL_BIND, bits.data(), bits.size() * kWordBits + 1);
  // A kernel without NUMA has one node.
  if (status != 0 && errno != ENOSYS) return fail_errno(format("cannot bind to memory {}", format_mask(nodes)));
  return {};
}

}  // namespace

std::vector<std::uint32_t> own_cpus() {
  Bits bits(kMostCpus / kWordBits);
  ::syscall(SYS_sched_getaffinity, 0, bits.size() * sizeof bits.front(), bits.data());
  std::vector<std::uint32_t> cpus;
  for (std::uint32_t cpu = 0; cpu < kMostCpus; ++cpu) {
    if ((bits[cpu / kWordBits] >> cpu % kWordBits & 1U) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

Result<> set_own_cpus(std::span<const std::uint32_t> cpus) {
  const Bits bits = to_bits(cpus);
  if (::syscall(SYS_sched_setaffinity, 0, bits.size() * sizeof bits.front(), bits.data()) != 0)
    return fail_errno(format("cannot bind to CPUs {}", format_mask(cpus)));
  return {};
}

std::string format_mask(std::span<const std::uint32_t> ids) {
  if (ids.empty()) return "0x0";
  const Bits bits = to_bits(ids);
  std::string text = format("0x{:X}", bits.back());
  for (auto word = bits.rbegin() + 1; word != bits.rend(); ++word) text += format("{:0{}X}", *word, kWordBits / 4);
  return text;
}

Result<> bind_task(const pb::Launch& launch, std::uint32_t rank, std::uint32_t local) {
  const pb::Confinement& confinement = launch.confinement();
  if (confinement.has_refusal()) return refuse(confinement.refusal());
  const int index = static_cast<int>(local);
  const auto& task = index < confinement.tasks_size() ? confinement.tasks(index) : pb::Confinement::Task{};
  const std::vector<std::uint32_t> cpus{task.cpus().begin(), task.cpus().end()};
  const std::vector<std::uint32_t> nodes{task.memory_nodes().begin(), task.memory_nodes().end()};
  if (!cpus.empty()) TRY(set_own_cpus(cpus));
  if (!nodes.empty()) TRY(set_own_memory(nodes, confinement.only_prefers_memory()));
  if (confinement.has_virtual_bytes()) {
    const rlimit limit{confinement.virtual_bytes(), confinement.virtual_bytes()};
    // It fails only where the limit is lower already.
    ::setrlimit(RLIMIT_AS, &limit);
  }

  std::string lines;
  const auto report = [&](const std::string& label, std::span<const std::uint32_t> ids, bool was_set) {
    lines += format("{} - {}, task {:2} {:2} [{}]: mask {}{}\n", label, launch.job_share().node(), rank, local,
                    ::getpid(), format_mask(ids), was_set ? " set" : "");
  };
  if (confinement.has_cpu_report()) report(confinement.cpu_report(), own_cpus(), !cpus.empty());
  if (confinement.has_memory_report()) report(confinement.memory_report(), nodes, !nodes.empty());
  if (confinement.has_warning() && local == 0) lines += format("slurmstepd: error: {}\n", confinement.warning());
  write_all(STDERR_FILENO, lines);
  return {};
}

}  // namespace sluice
