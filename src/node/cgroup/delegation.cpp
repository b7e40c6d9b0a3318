#include "node/cgroup/delegation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"

namespace sluice::cgroup {
namespace {

constexpr std::string_view kLeaf = "sluice-daemons";
// A process may fork while its group is being emptied.
constexpr int kMostRounds = 20;

bool lists(const Group& group, std::string_view file, std::string_view word) {
  const std::string text = group.read(file);
  const std::vector<std::string_view> words = split(text, " ");
  return std::ranges::find(words, word) != words.end();
}

void move_to(const std::vector<pid_t>& pids, const Group& to) {
  for (const pid_t pid : pids) to.try_write("cgroup.procs", std::to_string(pid));
}

}  // namespace

Group home_of(const Group& current) {
  return current.name() == kLeaf ? Group{parent_folder(current.folder())} : current;
}

Result<> Delegation::enable(std::string_view controller) {
  if (!lists(home_, "cgroup.controllers", controller))
    return fail("the {} controller is not delegated to {}", controller, home_.folder());
  const bool is_root = home_.read("cgroup.type").empty();
  if (!is_root) TRY(vacate());
  if (lists(home_, "cgroup.subtree_control", controller)) return {};
  return home_.write("cgroup.subtree_control", format("+{}", controller));
}

Result<> Delegation::hold_leaf() {
  const Group leaf = home_.child(kLeaf);
  TRY(leaf.create(0700));
  TRY_ASSIGN(leaf_lock_, open_file(leaf.folder(), O_RDONLY | O_DIRECTORY));
  ::flock(leaf_lock_.get(), LOCK_SH);
  return {};
}

Result<> Delegation::vacate() {
  const auto is_foreign = [&](pid_t pid) {
    // A process in another namespace is listed as 0, and one that has ended is no obstacle.
    const Result<std::string> program = read_link(format("/proc/{}/exe", pid));
    if (!program) return pid == 0 || errno != ENOENT;
    return !program->starts_with(helper_program(prefix_, "")) && *program != path_from(prefix_, "bin/sluice");
  };
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<pid_t> residents = home_.own_processes();
    if (std::ranges::any_of(residents, is_foreign))
      return fail("the daemons share their cgroup, {}, with other programs", home_.folder());
    // The leaf may be taken away by an agent that is leaving, up to the moment that the lock is ours.
    if (hold_leaf() && residents.empty() && home_.own_processes().empty()) return {};
    move_to(residents, home_.child(kLeaf));
  }
  return fail("the daemons cannot be moved out of {}", home_.folder());
}

void undo_delegation(const Group& home) {
  const Group leaf = home.child(kLeaf);
  const Result<Descriptor> lock = open_file(leaf.folder(), O_RDONLY | O_DIRECTORY);
  if (!lock || ::flock(lock->get(), LOCK_EX | LOCK_NB) != 0 || home.children().size() > 1) return;
  home.try_write("cgroup.subtree_control", "-cpuset -memory");
  for (int round = 0; round < kMostRounds && !leaf.remove(); ++round) move_to(leaf.own_processes(), home);
}

}  // namespace sluice::cgroup
