#include "node/process_tree.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "base/files.h"
#include "base/text.h"
#include "node/kernel_files.h"

namespace sluice {

std::optional<Process> read_process(pid_t pid) {
  // Fields have the numbers of proc(5). The second is the name, which may hold anything.
  constexpr std::size_t kFirstField = 3;
  constexpr std::size_t kLastField = 42;
  const Result<std::string> text = read_file(format("/proc/{}/stat", pid), 4096);
  if (!text) return std::nullopt;
  const auto fields = split(std::string_view{*text}.substr(text->rfind(')') + 1), " ");
  if (fields.size() <= kLastField - kFirstField) return std::nullopt;
  const auto field = [&](std::size_t number) {
    return parse_number<std::uint64_t>(fields[number - kFirstField]).value_or(0);
  };
  return Process{.pid = pid,
                 .parent = static_cast<pid_t>(field(4)),
                 .state = fields.front().front(),
                 .start_time = field(22),
                 .user_time = field(14) + field(16),
                 .system_time = field(15) + field(17),
                 .major_faults = field(12) + field(13),
                 .io_delay = field(kLastField)};
}

void become_subreaper() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  for (const std::string& name : list_folder("/proc")) {
    if (const auto pid = parse_number<pid_t>(name)) pids.push_back(*pid);
  }
  return pids;
}

std::vector<pid_t> likely_descendants() {
  if (::access("/proc/thread-self/children", R_OK) != 0) return all_processes();
  std::vector<pid_t> pids;
  const auto add_children = [&](pid_t parent) {
    const std::string threads = format("/proc/{}/task", parent);
    for (const std::string& thread : list_folder(threads)) {
      const std::string children = read_setting(threads, thread + "/children");
      for (const std::string_view child : split(children, " ")) pids.push_back(parse_number<pid_t>(child).value_or(0));
    }
  };
  add_children(::getpid());
  for (std::size_t next = 0; next < pids.size();) add_children(pids[next++]);
  return pids;
}

std::vector<Process> descendants_among(std::span<const pid_t> candidates) {
  std::multimap<pid_t, Process> by_parent;
  // A list that was read in parts may name a process twice.
  for (const pid_t pid : std::set(candidates.begin(), candidates.end())) {
    if (const auto process = read_process(pid)) by_parent.emplace(process->parent, *process);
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

void signal_process(const Process& process, std::initializer_list<int> signals) {
  // Through a handle, which is checked after it is taken.
  const Descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0))};
  const std::optional<Process> now = read_process(process.pid);
  if (!handle || !now || now->start_time != process.start_time) return;
  for (const int signal : signals) ::syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0);
}

void signal_descendants(std::initializer_list<int> signals, const std::set<pid_t>& spared) {
  std::vector<pid_t> candidates = all_processes();
  std::erase_if(candidates, [&](pid_t pid) { return spared.contains(pid); });
  for (const Process& process : descendants_among(candidates)) signal_process(process, signals);
}

}  // namespace sluice
