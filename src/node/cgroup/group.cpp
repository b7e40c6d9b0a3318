#include "node/cgroup/group.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/text.h"
#include "node/process_tree.h"

namespace sluice::cgroup {

std::vector<Group> Group::children() const {
  std::vector<Group> groups;
  struct stat status{};
  // A folder has two links, and one for each folder in it.
  if (::stat(folder_.c_str(), &status) != 0 || status.st_nlink == 2) return groups;
  for (const std::string& entry : list_folder(folder_)) {
    Group group = child(entry);
    if (::stat(group.folder_.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) groups.push_back(std::move(group));
  }
  return groups;
}

Result<> Group::create(mode_t mode) const {
  if (::mkdir(folder_.c_str(), mode) != 0 && errno != EEXIST) return fail_errno(folder_);
  return {};
}

bool Group::remove() const { return ::rmdir(folder_.c_str()) == 0 || errno == ENOENT; }

std::vector<pid_t> Group::own_processes() const {
  const std::string text = read("cgroup.procs");
  std::vector<pid_t> pids;
  for (const std::string_view line : split(text, "\n")) pids.push_back(parse_number<pid_t>(line).value_or(0));
  return pids;
}

std::vector<pid_t> Group::processes() const {
  std::vector<pid_t> pids = own_processes();
  for (const Group& group : children()) {
    const std::vector<pid_t> below = group.processes();
    pids.insert(pids.end(), below.begin(), below.end());
  }
  return pids;
}

void Group::kill() const {
  if (write("cgroup.kill", "1")) return;
  // Frozen, nothing can fork faster than it is killed. Under version 1 it dies only when it is thawed.
  try_write("freezer.state", "FROZEN");
  for (const pid_t pid : processes()) {
    // The number may have been given out again since it was listed.
    const std::optional<Process> process = read_process(pid);
    if (process && read_setting(format("/proc/{}", pid), "cgroup").contains(name()))
      signal_process(*process, {SIGKILL});
  }
  try_write("freezer.state", "THAWED");
}

bool Group::remove_tree() const {
  for (const Group& group : children()) group.remove_tree();
  return remove();
}

bool Group::destroy() const {
  if (remove()) return true;
  kill();
  return remove_tree();
}

}  // namespace sluice::cgroup
