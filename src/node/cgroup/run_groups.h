// A run's group in each hierarchy, which its supervisor makes and removes and never joins.
//
// Where memory is limited, the groups of a job's runs lie in one for the job. Their supervisors do not know of each
// other: whoever finds it missing makes it, and whoever leaves tries to remove it, which the kernel refuses while it
// holds another's group.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "model/confinement.pb.h"
#include "node/cgroup/group.h"
#include "node/memory_overrun.h"

namespace sluice::cgroup {

class RunGroups {
 public:
  explicit RunGroups(const pb::Confinement& confinement) : confinement_{confinement} {}

  Result<> create();
  // Also after a `create` that failed.
  void remove();

  // As fork, with the child in all the groups. If it cannot join one it says so and exits.
  Result<pid_t> fork() const;

  // All of these are empty where the groups cannot tell.
  [[nodiscard]] std::optional<std::vector<pid_t>> processes() const;
  [[nodiscard]] std::optional<std::uint64_t> anonymous_bytes() const;
  [[nodiscard]] std::optional<MemoryOverrun> overrun() const;
  struct Times {
    std::uint64_t user_microseconds = 0;
    std::uint64_t system_microseconds = 0;
    std::optional<std::uint64_t> io_stall_microseconds;
  };
  [[nodiscard]] std::optional<Times> times() const;

  void kill();

 private:
  struct Member {
    const pb::Confinement::Hierarchy* hierarchy;
    Group group;
  };

  [[nodiscard]] Group job_group(const pb::Confinement::Hierarchy& hierarchy) const;
  Result<> create_in_job(const Member& member) const;
  Result<> set_limits(const Member& member) const;
  Result<> join(bool is_in_unified) const;
  [[nodiscard]] const Member* memory_member() const;

  const pb::Confinement& confinement_;
  std::vector<Member> members_;
  Descriptor unified_folder_;
};

}  // namespace sluice::cgroup
