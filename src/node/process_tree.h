// Finds and signals all that descends from this process. As a subreaper it stays the ancestor of whatever its
// children leave behind, so neither setsid nor a double fork gets a process out of the tree.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace sluice {

// From /proc/PID/stat. Times are in clock ticks, and counts include the children that it has waited for.
struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  char state = '?';
  std::uint64_t start_time = 0;
  std::uint64_t user_time = 0;
  std::uint64_t system_time = 0;
  std::uint64_t major_faults = 0;
  std::uint64_t io_delay = 0;  // Its main thread's, where the kernel accounts for delays.
};

std::optional<Process> read_process(pid_t pid);

void become_subreaper();

std::vector<pid_t> all_processes();
// Costs less than all_processes on a busy machine, but may miss a process whose sibling ends meanwhile.
std::vector<pid_t> likely_descendants();

// Parents before their children.
std::vector<Process> descendants_among(std::span<const pid_t> candidates);

// Never hits another process that has been given the same number since.
void signal_process(const Process& process, std::initializer_list<int> signals);

// Parents before their children. The trees of `spared` children are left alone.
void signal_descendants(std::initializer_list<int> signals, const std::set<pid_t>& spared = {});

}  // namespace sluice
