// Every key that applies to the whole cluster, in Slurm 26.05 or before it.
#pragma once

#include "config/cluster_values.h"

namespace sluice::conf {

// In the order of `scontrol show config`.
Keys<ClusterDraft> cluster_keys();

}  // namespace sluice::conf
