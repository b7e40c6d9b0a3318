// Chooses the CPUs and NUMA nodes of each of a step's tasks on a node. docs/containment.md has the rules.
#pragma once

#include "model/orders.pb.h"
#include "node/confine/node_cpus.h"

namespace sluice {

// Fills in the tasks of the launch's confinement, with their variables and reports, or else its refusal.
void bind_tasks(pb::Launch& launch, const pb::Welcome& site, const NodeCpus& node);

}  // namespace sluice
