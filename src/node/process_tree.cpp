#include "node/process_tree.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace sluice {
namespace {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::uint64_t start_time = 0;
};

std::optional<Process> read_process(pid_t pid) {
  // Fields 4 and 22 of proc(5), counted from the one after the name, which may hold anything.
  constexpr std::size_t kParent = 1;
  constexpr std::size_t kStartTime = 19;
  const Result<std::string> text = read_file(format("/proc/{}/stat", pid), 4096);
  if (!text) return std::nullopt;
  const auto fields = split(std::string_view{*text}.substr(text->rfind(')') + 1), " ");
  if (fields.size() <= kStartTime) return std::nullopt;
  return Process{pid, parse_number<pid_t>(fields[kParent]).value_or(0),
                 parse_number<std::uint64_t>(fields[kStartTime]).value_or(0)};
}

std::vector<Process> descendants(const std::set<pid_t>& spared) {
  std::multimap<pid_t, Process> by_parent;
  for (const std::string& name : list_folder("/proc")) {
    const auto pid = parse_number<pid_t>(name);
    if (const auto process = pid && !spared.contains(*pid) ? read_process(*pid) : std::nullopt)
      by_parent.emplace(process->parent, *process);
  }
  std::vector<Process> found;
  const auto add_children = [&](pid_t parent) {
    const auto [first, end] = by_parent.equal_range(parent);
    for (auto child = first; child != end; ++child) found.push_back(child->second);
    by_parent.erase(first, end);
  };
  add_children(::getpid());
  for (std::size_t next = 0; next < found.size();) add_children(found[next++].pid);
  return found;
}

}  // namespace

void become_subreaper() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::set<pid_t> signal_descendants(std::initializer_list<int> signals, const std::set<pid_t>& spared) {
  std::set<pid_t> signalled;
  for (const Process& process : descendants(spared)) {
    // Through a handle, checked after it is taken, so that a number that has been given out again is never hit.
    const Descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0))};
    const std::optional<Process> now = read_process(process.pid);
    if (!handle || !now || now->start_time != process.start_time) continue;
    for (const int signal : signals) ::syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0);
    signalled.insert(process.pid);
  }
  return signalled;
}

void stop_descendants() {
  constexpr int kMostSweeps = 100;
  std::set<pid_t> before;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    std::set<pid_t> stopped = signal_descendants({SIGSTOP});
    if (std::ranges::includes(before, stopped)) return;
    before = std::move(stopped);
  }
}

}  // namespace sluice
