// What a run's tasks have used, from the processes that have ended and from samples of those that have not.
//
// A process counts for the task that it descends from. An orphan that no sample has seen counts for the first task,
// and a helper of ours for none.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/job.pb.h"
#include "node/measure/children.h"
#include "node/measure/waits.h"
#include "node/process_tree.h"

namespace sluice {

class Meter {
 public:
  void add_task(pid_t pid, std::uint32_t rank);
  void add_helper(pid_t pid) { seen_[pid] = {.task = kHelpers}; }
  void add_ended(const EndedChild& child);

  struct Sample {
    std::span<const Process> processes;            // Parents before their children.
    std::chrono::microseconds duration;            // Since the one before.
    std::optional<std::uint64_t> anonymous_bytes;  // Of them all, if a cgroup knows it.
    std::uint64_t allowed_bytes = UINT64_MAX;      // A figure above this must be exact.
  };
  // Gives the anonymous memory that the processes hold.
  std::uint64_t add_sample(const Sample& sample);

  [[nodiscard]] pb::Usage usage(const std::string& node) const;

 private:
  static constexpr std::size_t kHelpers = 0;  // Their place among the tasks.

  struct Task {
    std::uint32_t rank = 0;
    Amounts ended;
    Amounts living;
    std::uint64_t peak_resident_bytes = 0;
    std::uint64_t peak_virtual_bytes = 0;
  };
  struct Seen {
    std::size_t task = 0;
    std::uint64_t cpu_time = 0;  // These two as in Process.
    std::uint64_t io_delay = 0;
  };

  [[nodiscard]] std::size_t first_task() const { return tasks_.size() > 1 ? 1 : kHelpers; }
  void add_waiting(const Sample& sample, const std::unordered_map<pid_t, Seen>& before);
  std::uint64_t add_memory(const Sample& sample);

  std::vector<Task> tasks_{1};
  std::unordered_map<pid_t, Seen> seen_;
  WaitFinder wait_finder_;
  pb::Usage sampled_;  // Its waits and its peak.
  std::uint64_t io_delay_microseconds_ = 0;
  std::uint64_t blocked_microseconds_ = 0;
};

}  // namespace sluice
