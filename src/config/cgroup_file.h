// cgroup.conf. What it leaves out is limited, where Slurm would leave it free.
#pragma once

#include <string>

#include "config/cluster_values.h"

namespace sluice::conf {

// Reads the one beside slurm.conf, if any, once the draft has all of slurm.conf.
Result<> read_cgroup_file(const std::string& main_file, ClusterDraft& draft, Findings& findings);

}  // namespace sluice::conf
