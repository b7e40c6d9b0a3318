#include "node/processes.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "base/files.h"
#include "node/cgroup/run_groups.h"
#include "node/confine/bind_self.h"
#include "node/gpu_variables.h"
#include "node/measure/memory_tally.h"
#include "node/measure/meter.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

// A run that ends sooner pays for no sample.
constexpr microseconds kFirstSample = 100ms;
constexpr Seconds kDefaultInterval{30};
// Samples are spaced so that they take at most this part of a CPU, however many processes there are.
constexpr int kPausePerSampleTime = 20;

}  // namespace

struct Processes::Run {
  explicit Run(const pb::Launch& given) : launch{given}, confinement{given.confinement()}, groups{confinement} {
    if (confinement.has_tally_folder()) tally.emplace(confinement);
    next_sample = after_pause(start);
  }

  // Samples come often at first, so that short runs get figures too.
  [[nodiscard]] Instant after_pause(Instant now) const {
    const Seconds interval = launch.has_sample_interval() ? Seconds{launch.sample_interval()} : kDefaultInterval;
    microseconds pause = kUnlimited;
    if (interval > 0s) pause = std::clamp<microseconds>((now - start) / 2, kFirstSample, interval);
    if (tally) pause = std::min(pause, tally->safe_time());
    if (confinement.oom_ends_run()) pause = std::min<microseconds>(pause, 1s);
    return pause == kUnlimited ? kNever : now + pause;
  }

  [[nodiscard]] Result<pid_t> fork() const {
    TRY_ASSIGN(const pid_t pid, groups.fork());
    // Without a cpuset, affinity has to do. It fails only if the CPUs have all been taken from the daemons.
    if (pid == 0 && !confinement.cpus().empty() &&
        std::ranges::none_of(confinement.hierarchies(), &pb::Confinement::Hierarchy::limits_cores)) {
      static_cast<void>(set_own_cpus(std::vector(confinement.cpus().begin(), confinement.cpus().end())));
    }
    return pid;
  }

  // A process that has left its cgroup is a descendant still, and is found once the group is empty.
  [[nodiscard]] std::vector<Process> find(std::vector<pid_t> (*otherwise)()) const {
    const std::vector<pid_t> members = groups.processes().value_or(std::vector<pid_t>{});
    std::vector<Process> found = descendants_among(members);
    return found.empty() ? descendants_among(otherwise()) : found;
  }

  [[nodiscard]] pb::Usage usage() const {
    pb::Usage used = meter.usage(launch.job_share().node());
    // A cgroup also knows of the children that nobody waited for.
    if (const auto times = last_sample > start ? groups.times() : std::nullopt) {
      if (times->user_microseconds + times->system_microseconds >
          used.user_microseconds() + used.system_microseconds()) {
        used.set_user_microseconds(times->user_microseconds);
        used.set_system_microseconds(times->system_microseconds);
      }
      if (times->io_stall_microseconds) used.set_io_stall_microseconds(*times->io_stall_microseconds);
    }
    return used;
  }

  const pb::Launch& launch;
  const pb::Confinement& confinement;
  cgroup::RunGroups groups;
  std::optional<MemoryTally> tally;
  Meter meter;
  Instant start = wall_clock();
  Instant last_sample = start;
  Instant next_sample;
};

Processes::Processes() = default;
Processes::~Processes() = default;

Result<> Processes::begin(const pb::Launch& launch) {
  overrun_.reset();
  run_ = std::make_unique<Run>(launch);
  Result<> created = run_->groups.create();
  if (!created) run_->groups.remove();
  return created;
}

pb::Usage Processes::end() {
  if (!run_) return {};
  memory_overrun();
  pb::Usage usage = run_->usage();
  run_->groups.remove();
  if (run_->tally) run_->tally->remove();
  run_.reset();
  return usage;
}

Result<pid_t> Processes::fork_task(TaskPlace task) {
  TRY_ASSIGN(const pid_t pid, run_->fork());
  if (pid > 0) run_->meter.add_task(pid, task.rank);
  return pid;
}

Result<pid_t> Processes::fork_helper() {
  TRY_ASSIGN(const pid_t pid, run_->fork());
  if (pid > 0) run_->meter.add_helper(pid);
  return pid;
}

Result<std::string> Processes::bind_self(TaskPlace task) const {
  TRY(bind_task(run_->launch, task.rank, task.local));
  const GpuVariables gpus = gpu_variables(run_->launch, task.local);
  write_all(STDERR_FILENO, gpus.report);
  return run_->confinement.variables() + gpus.variables;
}

void Processes::signal_all(std::initializer_list<int> signals) {
  if (!run_) return;
  for (const Process& process : run_->find(all_processes)) signal_process(process, signals);
  if (std::ranges::find(signals, SIGKILL) != signals.end()) run_->groups.kill();
}

// By signals and not by the freezer, under which a process could not be killed. It goes on until a sweep finds nothing
// that was started during the one before.
void Processes::suspend() {
  constexpr int kMostSweeps = 100;
  std::set<pid_t> stopped;
  for (int sweep = 0; run_ && sweep < kMostSweeps; ++sweep) {
    const std::size_t before = stopped.size();
    for (const Process& process : run_->find(all_processes)) {
      signal_process(process, {SIGSTOP});
      stopped.insert(process.pid);
    }
    if (stopped.size() == before) return;
  }
}

void Processes::resume() { signal_all({SIGCONT}); }

bool Processes::reap(const std::function<void(const Exit&)>& on_exit) {
  while (const std::optional<EndedChild> child = children_.collect()) {
    if (run_) run_->meter.add_ended(*child);
    on_exit({child->pid, child->status, child->status != 0 && memory_overrun()});
  }
  if (overrun_ && run_ && run_->confinement.oom_ends_run() && children_.are_left()) signal_all({SIGKILL});
  return children_.are_left();
}

void Processes::sample(Instant now) {
  const std::clock_t cpu_before = std::clock();
  Run& run = *run_;
  const std::uint64_t held = run.meter.add_sample({.processes = run.find(likely_descendants),
                                                   .duration = std::max(now - run.last_sample, 0us),
                                                   .anonymous_bytes = run.groups.anonymous_bytes(),
                                                   .allowed_bytes = run.tally ? run.tally->allowance() : UINT64_MAX});
  const std::optional<MemoryOverrun> overrun = run.tally ? run.tally->record(held) : std::nullopt;
  if (overrun && !overrun_) overrun_ = describe(*overrun, run.launch.control().run());
  if (overrun || (run.confinement.oom_ends_run() && memory_overrun())) signal_all({SIGKILL});

  static_assert(CLOCKS_PER_SEC == microseconds::period::den);
  run.last_sample = now;
  run.next_sample = std::max(run.after_pause(now), now + kPausePerSampleTime * microseconds{std::clock() - cpu_before});
}

void Processes::advance(Instant now) {
  // The clock may have been set back.
  if (run_ && children_.are_left() && (now >= run_->next_sample || now + 1s < run_->last_sample)) sample(now);
}

Instant Processes::next_deadline() const { return run_ && children_.are_left() ? run_->next_sample : kNever; }

pb::Usage Processes::usage_so_far() {
  if (!run_) return {};
  sample(wall_clock());
  return run_->usage();
}

std::optional<std::string> Processes::memory_overrun() {
  if (const auto overrun = run_ ? run_->groups.overrun() : std::nullopt)
    overrun_ = describe(*overrun, run_->launch.control().run());
  return overrun_;
}

}  // namespace sluice
