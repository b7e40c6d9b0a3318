#include "node/processes.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "model/usage.h"
#include "node/process_tree.h"

namespace sluice {

Result<> Processes::begin(const pb::Launch& launch) {
  launch_ = &launch;
  return {};
}

pb::Usage Processes::end() {
  launch_ = nullptr;
  return std::exchange(usage_, {});
}

Result<pid_t> Processes::fork_task(TaskPlace task) {
  TRY_ASSIGN(const pid_t pid, fork_helper());
  if (pid > 0) tasks_[pid] = task;
  return pid;
}

Result<pid_t> Processes::fork_helper() {
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  return pid;
}

Result<std::string> Processes::bind_self(TaskPlace /*task*/) const { return std::string{}; }

void Processes::signal_all(std::initializer_list<int> signals) { signal_descendants(signals); }
void Processes::suspend() { stop_descendants(); }
void Processes::resume() { signal_descendants({SIGCONT}); }

bool Processes::reap(const std::function<void(const Exit&)>& on_exit) {
  constexpr std::uint64_t kBlockBytes = 512;
  const auto count = [](long number) { return static_cast<std::uint64_t>(number); };
  const auto microseconds = [&](timeval time) { return count(time.tv_sec) * 1'000'000 + count(time.tv_usec); };
  while (true) {
    int status = 0;
    rusage used{};
    const pid_t pid = ::wait4(-1, &status, WNOHANG | __WALL, &used);
    if (pid <= 0) return pid == 0;
    usage_.set_user_microseconds(usage_.user_microseconds() + microseconds(used.ru_utime));
    usage_.set_system_microseconds(usage_.system_microseconds() + microseconds(used.ru_stime));
    if (const auto task = tasks_.extract(pid)) {
      const auto add = [&](pb::Spread* spread, std::uint64_t amount) {
        add_to_spread(*spread, amount, task.mapped().rank, launch_->job_share().node());
      };
      add(usage_.mutable_cpu_microseconds(), microseconds(used.ru_utime) + microseconds(used.ru_stime));
      add(usage_.mutable_peak_resident_bytes(), count(used.ru_maxrss) * 1024);
      add(usage_.mutable_major_faults(), count(used.ru_majflt));
      add(usage_.mutable_bytes_read(), count(used.ru_inblock) * kBlockBytes);
      add(usage_.mutable_bytes_written(), count(used.ru_oublock) * kBlockBytes);
      usage_.set_tasks(usage_.tasks() + 1);
    }
    on_exit({pid, status});
  }
}

void Processes::advance(Instant /*now*/) {}
Instant Processes::next_deadline() const { return kNever; }
pb::Usage Processes::usage_so_far() { return usage_; }
std::optional<std::string> Processes::memory_overrun() { return std::nullopt; }

}  // namespace sluice
