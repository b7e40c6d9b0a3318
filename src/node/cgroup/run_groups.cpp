#include "node/cgroup/run_groups.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "base/limits.h"
#include "base/text.h"
#include "node/cgroup/devices.h"

namespace sluice::cgroup {
namespace {

using Hierarchy = pb::Confinement::Hierarchy;

struct MemoryFiles {
  std::string_view limit, peak, events, anonymous, shared;  // The last two are labels in memory.stat.
};

const MemoryFiles& memory_files(const Hierarchy& hierarchy) {
  static constexpr MemoryFiles kUnified{"memory.max", "memory.peak", "memory.events", "anon ", "shmem "};
  static constexpr MemoryFiles kVersion1{"memory.limit_in_bytes", "memory.max_usage_in_bytes", "memory.oom_control",
                                         "total_rss ", "total_shmem "};
  return hierarchy.is_unified() ? kUnified : kVersion1;
}

// No limit reads as "max", or as a number near the greatest.
bool has_memory_limit(const Group& group, const Hierarchy& hierarchy) {
  return parse_number<std::uint64_t>(group.read(memory_files(hierarchy).limit)).value_or(UINT64_MAX) < UINT64_MAX / 4;
}

Result<> limit_memory(const Group& group, const Hierarchy& hierarchy, const pb::Confinement::MemoryLimit& limit) {
  TRY(group.write(memory_files(hierarchy).limit, std::to_string(limit.bytes())));
  if (!limit.has_swap_bytes()) return {};
  if (hierarchy.is_unified()) {
    group.try_write("memory.swap.max", std::to_string(limit.swap_bytes()));
  } else if (!group.write("memory.memsw.limit_in_bytes", std::to_string(limit.bytes() + limit.swap_bytes()))) {
    // The kernel does not count swap, so the group must do without.
    group.try_write("memory.swappiness", "0");
  }
  return {};
}

Result<> limit_cores(const Group& group, const Hierarchy& hierarchy, const pb::Confinement& confinement) {
  std::string cpus;
  for (const std::uint32_t cpu : confinement.cpus()) cpus += format("{}{}", cpus.empty() ? "" : ",", cpu);
  if (!hierarchy.is_unified()) TRY(group.write("cpuset.mems", read_setting(hierarchy.folder(), "cpuset.mems")));
  return group.write("cpuset.cpus", cpus);
}

// Daemons are often shielded from the OOM killer. A job that inherited that would hang at its limit.
bool is_shielded() {
  static const bool shielded = read_setting("/proc/self", "oom_score_adj").starts_with('-');
  return shielded;
}

}  // namespace

Group RunGroups::job_group(const Hierarchy& hierarchy) const {
  return Group{hierarchy.folder()}.child(confinement_.job_group());
}

Result<> RunGroups::create() {
  for (const Hierarchy& hierarchy : confinement_.hierarchies()) {
    const Group parent = hierarchy.limits_memory() ? job_group(hierarchy) : Group{hierarchy.folder()};
    const Member& member = members_.emplace_back(&hierarchy, parent.child(confinement_.run_group()));
    TRY(hierarchy.limits_memory() ? create_in_job(member) : member.group.create());
    TRY(set_limits(member));
    if (hierarchy.is_unified()) {
      TRY_ASSIGN(unified_folder_, open_file(member.group.folder(), O_PATH | O_DIRECTORY));
    }
  }
  return {};
}

Result<> RunGroups::create_in_job(const Member& member) const {
  const Hierarchy& hierarchy = *member.hierarchy;
  const Group job = job_group(hierarchy);
  const auto create_both = [&]() -> Result<> {
    TRY(job.create());
    if (has_memory_limit(job, hierarchy)) return member.group.create();
    if (!hierarchy.is_unified()) {
      // Groups inherit these when they are made.
      job.try_write("memory.use_hierarchy", "1");
      job.try_write("memory.oom_control", "0");
      if (confinement_.has_swappiness()) job.try_write("memory.swappiness", std::to_string(confinement_.swappiness()));
    }
    TRY(limit_memory(job, hierarchy, confinement_.job_memory()));
    return member.group.create();
  };
  // Until ours is in it, another supervisor may remove the job's group.
  constexpr int kMostAttempts = 100;
  for (int attempt = 1;; ++attempt) {
    Result<> created = create_both();
    if (created || attempt == kMostAttempts) return created;
  }
}

Result<> RunGroups::set_limits(const Member& member) const {
  const Hierarchy& hierarchy = *member.hierarchy;
  if (hierarchy.limits_memory() && hierarchy.is_unified())
    TRY(job_group(hierarchy).write("cgroup.subtree_control", hierarchy.limits_cores() ? "+memory +cpuset" : "+memory"));
  if (hierarchy.limits_memory() && confinement_.has_own_memory())
    TRY(limit_memory(member.group, hierarchy, confinement_.own_memory()));
  if (hierarchy.limits_cores()) TRY(limit_cores(member.group, hierarchy, confinement_));
  if (hierarchy.limits_devices())
    TRY(deny_devices(member.group, hierarchy.is_unified(), confinement_.denied_devices()));
  return {};
}

void RunGroups::remove() {
  unified_folder_.close();
  for (const Member& member : std::exchange(members_, {})) {
    // What is still in the way is left to the agent.
    if (member.group.destroy() && member.hierarchy->limits_memory()) job_group(*member.hierarchy).remove();
  }
}

Result<pid_t> RunGroups::fork() const {
  const bool sheds_shield = memory_member() != nullptr && is_shielded();
  // Moving a whole process takes a lock that can cost tens of milliseconds. Being born in a group does not.
  clone_args arguments{
      .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = static_cast<std::uint64_t>(unified_folder_.get())};
  auto pid = static_cast<pid_t>(unified_folder_ ? ::syscall(SYS_clone3, &arguments, sizeof arguments) : -1);
  const bool is_in_unified = pid >= 0;
  if (!is_in_unified) pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid > 0) return pid;

  if (const Result<> joined = join(is_in_unified); !joined) {
    write_all(STDERR_FILENO, format("sluice-supervisor: cannot confine a process: {}\n", joined.error().message));
    ::_exit(1);
  }
  if (sheds_shield) static_cast<void>(write_setting("/proc/self", "oom_score_adj", "0"));
  return 0;
}

Result<> RunGroups::join(bool is_in_unified) const {
  for (const Member& member : members_) {
    // A thread that moves itself is spared the lock too, and this is the only one.
    if (!member.hierarchy->is_unified()) {
      TRY(member.group.write("tasks", "0"));
    } else if (!is_in_unified) {
      TRY(member.group.write("cgroup.procs", "0"));
    }
  }
  return {};
}

void RunGroups::kill() {
  if (members_.empty()) return;
  members_.front().group.kill();
  // Some kernels kill whatever is born into a group that has once been killed.
  unified_folder_.close();
}

std::optional<std::vector<pid_t>> RunGroups::processes() const {
  if (members_.empty()) return std::nullopt;
  return members_.front().group.processes();
}

const RunGroups::Member* RunGroups::memory_member() const {
  const auto member =
      std::ranges::find_if(members_, [](const Member& each) { return each.hierarchy->limits_memory(); });
  return member == members_.end() ? nullptr : &*member;
}

std::optional<std::uint64_t> RunGroups::anonymous_bytes() const {
  const Member* const member = memory_member();
  if (member == nullptr) return std::nullopt;
  const MemoryFiles& files = memory_files(*member->hierarchy);
  const std::string figures = member->group.read("memory.stat");
  return number_after(figures, files.anonymous).value_or(0) + number_after(figures, files.shared).value_or(0);
}

std::optional<MemoryOverrun> RunGroups::overrun() const {
  using enum MemoryOverrun::Limit;
  const Member* const member = memory_member();
  if (member == nullptr) return std::nullopt;
  const MemoryFiles& files = memory_files(*member->hierarchy);
  const std::uint64_t kills = number_after(member->group.read(files.events), "oom_kill ").value_or(0);
  if (kills == 0) return std::nullopt;

  // A kernel that keeps no peak has stopped the group at its limit.
  const auto measure = [&](MemoryOverrun::Limit kind, const Group& group, std::uint64_t limit) {
    return MemoryOverrun{kind, limit, parse_number<std::uint64_t>(group.read(files.peak)).value_or(limit), kills};
  };
  const auto was_full = [](const MemoryOverrun& each) { return each.peak_bytes + 4 * kMebibyte >= each.limit_bytes; };
  if (confinement_.has_own_memory()) {
    if (const auto own = measure(kStep, member->group, confinement_.own_memory().bytes()); was_full(own)) return own;
  }
  MemoryOverrun job = measure(kJob, job_group(*member->hierarchy), confinement_.job_memory().bytes());
  if (!was_full(job)) job.reached = kNode;
  return job;
}

std::optional<RunGroups::Times> RunGroups::times() const {
  if (members_.empty() || !members_.front().hierarchy->is_unified()) return std::nullopt;
  const Group& group = members_.front().group;
  const std::string cpu = group.read("cpu.stat");
  // The first line of a pressure file is the time for which any process was stalled.
  return Times{number_after(cpu, "user_usec ").value_or(0), number_after(cpu, "system_usec ").value_or(0),
               number_after(group.read("io.pressure"), "total=")};
}

}  // namespace sluice::cgroup
