// Finds and signals all that descends from this process. As a subreaper it stays the ancestor of whatever its
// children leave behind, so neither setsid nor a double fork gets a process out of the tree.
#pragma once

#include <sys/types.h>

#include <initializer_list>
#include <set>

namespace sluice {

void become_subreaper();

// Parents before their children. The trees of `spared` children are left alone. Returns the processes signalled.
std::set<pid_t> signal_descendants(std::initializer_list<int> signals, const std::set<pid_t>& spared = {});

// Goes on until a sweep finds nothing that was started during the one before.
void stop_descendants();

}  // namespace sluice
