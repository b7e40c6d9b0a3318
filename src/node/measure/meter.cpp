#include "node/measure/meter.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "model/usage.h"
#include "node/kernel_files.h"

namespace sluice {
namespace {

constexpr char kUninterruptible = 'D';
constexpr char kSleeping = 'S';

std::uint64_t to_microseconds(std::uint64_t ticks) {
  return ticks * 1'000'000 / static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK));
}

std::string read_about(const Process& process, std::string_view file) {
  return read_setting(format("/proc/{}", process.pid), file);
}

std::uint64_t bytes_after(std::string_view text, std::string_view label) {
  return number_after(text, label).value_or(0) * 1024;
}

Amounts amounts_of(const Process& process) {
  const std::string io = read_about(process, "io");
  return {.user_microseconds = to_microseconds(process.user_time),
          .system_microseconds = to_microseconds(process.system_time),
          .major_faults = process.major_faults,
          .bytes_read = number_after(io, "rchar:").value_or(0),
          .bytes_written = number_after(io, "wchar:").value_or(0)};
}

// Its anonymous memory, with each page divided among the processes that share it. This walks its page tables under a
// lock that it may hold while it waits for a disk, so a process that waits is not asked.
std::optional<std::uint64_t> proportional_bytes(const Process& process) {
  if (process.state == kUninterruptible) return std::nullopt;
  const std::string figures = read_about(process, "smaps_rollup");
  if (!figures.contains("Pss_Anon:")) return std::nullopt;
  return bytes_after(figures, "Pss_Anon:") + bytes_after(figures, "Pss_Shmem:");
}

std::uint64_t sum(const std::vector<std::uint64_t>& amounts) { return std::reduce(amounts.begin(), amounts.end()); }

}  // namespace

void Meter::add_task(pid_t pid, std::uint32_t rank) {
  seen_[pid] = {.task = tasks_.size()};
  tasks_.push_back({.rank = rank});
}

void Meter::add_ended(const EndedChild& child) {
  const auto seen = seen_.extract(child.pid);
  Task& task = tasks_[seen ? seen.mapped().task : first_task()];
  task.ended += child.amounts;
  task.peak_resident_bytes = std::max(task.peak_resident_bytes, child.peak_resident_bytes);
  // The last sample may have counted it.
  task.living = {};
}

std::uint64_t Meter::add_sample(const Sample& sample) {
  const std::unordered_map<pid_t, Seen> before = std::exchange(seen_, {});
  for (Task& task : tasks_) task.living = {};
  for (const Process& process : sample.processes) {
    Seen now{.task = first_task(), .cpu_time = process.user_time + process.system_time, .io_delay = process.io_delay};
    if (const auto parent = seen_.find(process.parent); parent != seen_.end()) {
      now.task = parent->second.task;
    } else if (const auto earlier = before.find(process.pid); earlier != before.end()) {
      now.task = earlier->second.task;
    }
    seen_[process.pid] = now;
    tasks_[now.task].living += amounts_of(process);
  }
  // A task that has just ended is in no cgroup's list, and has yet to be collected.
  for (const auto& [pid, seen] : before) {
    if (!seen_.contains(pid) && read_process(pid)) seen_[pid] = seen;
  }
  add_waiting(sample, before);
  return add_memory(sample);
}

void Meter::add_waiting(const Sample& sample, const std::unordered_map<pid_t, Seen>& before) {
  using enum Waiter::Mounts;
  const auto duration = static_cast<std::uint64_t>(sample.duration.count());
  std::unordered_set<pid_t> parents;
  for (const Process& process : sample.processes) parents.insert(process.parent);

  std::vector<Waiter> waiters;
  std::uint64_t longest_delay = 0;
  for (const Process& process : sample.processes) {
    const Seen& now = seen_.at(process.pid);
    if (now.task == kHelpers) continue;
    const Seen earlier = before.contains(process.pid) ? before.at(process.pid) : Seen{};
    longest_delay = std::max(longest_delay, now.io_delay - std::min(earlier.io_delay, now.io_delay));
    // The state is that of the main thread, which may sleep while others work.
    const bool was_idle = to_microseconds(now.cpu_time - std::min(earlier.cpu_time, now.cpu_time)) <= duration / 2;
    if (process.state == kUninterruptible) waiters.push_back({process.pid, kAll});
    if (process.state == kSleeping && was_idle)
      waiters.push_back({process.pid, parents.contains(process.pid) ? kNone : kRemote});
  }
  io_delay_microseconds_ += std::min(to_microseconds(longest_delay), duration);
  if (std::ranges::find(waiters, kAll, &Waiter::mounts) != waiters.end()) blocked_microseconds_ += duration;
  wait_finder_.add_sample(waiters, std::chrono::round<std::chrono::milliseconds>(sample.duration), sampled_);
}

std::uint64_t Meter::add_memory(const Sample& sample) {
  std::vector<std::uint64_t> anonymous;
  std::vector<std::uint64_t> virtual_by_task(tasks_.size());
  for (const Process& process : sample.processes) {
    const std::string status = read_about(process, "status");
    const std::size_t task = seen_.at(process.pid).task;
    anonymous.push_back(bytes_after(status, "RssAnon:") + bytes_after(status, "RssShmem:"));
    virtual_by_task[task] += bytes_after(status, "VmSize:");
    tasks_[task].peak_virtual_bytes =
        std::max({tasks_[task].peak_virtual_bytes, virtual_by_task[task], bytes_after(status, "VmPeak:")});
    tasks_[task].peak_resident_bytes = std::max(tasks_[task].peak_resident_bytes, bytes_after(status, "VmHWM:"));
  }
  // Pages that are shared, as after a fork, are in that sum more than once. The dear figure is fetched only where the
  // cheap one would matter.
  if (!sample.anonymous_bytes && anonymous.size() > 1 &&
      sum(anonymous) > std::min(sampled_.peak_node_bytes(), sample.allowed_bytes)) {
    for (std::size_t i = 0; i < anonymous.size(); ++i)
      anonymous[i] = proportional_bytes(sample.processes[i]).value_or(anonymous[i]);
  }
  const std::uint64_t total = sample.anonymous_bytes.value_or(sum(anonymous));
  sampled_.set_peak_node_bytes(std::max(sampled_.peak_node_bytes(), total));

  std::vector<std::uint64_t> by_task(tasks_.size());
  for (std::size_t i = 0; i < anonymous.size(); ++i) by_task[seen_.at(sample.processes[i].pid).task] += anonymous[i];
  for (std::size_t task = 0; task < tasks_.size(); ++task)
    tasks_[task].peak_resident_bytes = std::max(tasks_[task].peak_resident_bytes, std::min(by_task[task], total));
  return total;
}

pb::Usage Meter::usage(const std::string& node) const {
  pb::Usage usage = sampled_;
  // Delays are all zero unless the kernel accounts for them.
  usage.set_io_stall_microseconds(io_delay_microseconds_ > 0 ? io_delay_microseconds_ : blocked_microseconds_);
  for (const Task& task : std::span{tasks_}.subspan(kHelpers + 1)) {
    Amounts used = task.ended;
    used += task.living;
    const auto add = [&](pb::Spread* spread, std::uint64_t amount) { add_to_spread(*spread, amount, task.rank, node); };
    add(usage.mutable_cpu_microseconds(), used.user_microseconds + used.system_microseconds);
    add(usage.mutable_peak_resident_bytes(), task.peak_resident_bytes);
    add(usage.mutable_peak_virtual_bytes(), task.peak_virtual_bytes);
    add(usage.mutable_major_faults(), used.major_faults);
    add(usage.mutable_bytes_read(), used.bytes_read);
    add(usage.mutable_bytes_written(), used.bytes_written);
    usage.set_user_microseconds(usage.user_microseconds() + used.user_microseconds);
    usage.set_system_microseconds(usage.system_microseconds() + used.system_microseconds);
    usage.set_tasks(usage.tasks() + 1);
  }
  return usage;
}

}  // namespace sluice
