// `scontrol create`, `update` and `delete` for a partition, through the keys of a PartitionName line.
#pragma once

#include "base/result.h"
#include "model/config.h"
#include "model/partitions.pb.h"

namespace sluice {

// Changes nothing if it fails.
Result<pb::PartitionEdited> edit_partition(Config& config, const pb::EditPartition& edit);

}  // namespace sluice
