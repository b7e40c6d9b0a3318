// Makes the controllers of the unified hierarchy available to the groups beneath the daemons' own.
//
// The kernel allows that only for the root, or for a group with no process of its own. So the daemons move into a leaf,
// and the last agent to leave puts all back as it was. Other people's processes are never moved: a group that holds
// one keeps its controllers.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "node/cgroup/group.h"

namespace sluice::cgroup {

// The group in which the daemons were started, given the one that this process is in now.
Group home_of(const Group& current);

class Delegation {
 public:
  // Programs below `prefix` are ours.
  Delegation(Group home, std::string prefix) : home_{std::move(home)}, prefix_{std::move(prefix)} {}

  Result<> enable(std::string_view controller);

 private:
  Result<> vacate();
  Result<> hold_leaf();

  Group home_;
  std::string prefix_;
  Descriptor leaf_lock_;  // Shared among the agents that need the controllers.
};

// Does nothing while any Delegation of the group lasts, in whatever process, or while it holds a job.
void undo_delegation(const Group& home);

}  // namespace sluice::cgroup
