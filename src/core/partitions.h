// Partitions that `scontrol` has changed. A core never sees its configuration change: it stores the change, and the
// next core is restored under it.
#pragma once

#include "base/result.h"
#include "core/state.h"

namespace sluice {

inline const RecordKey kPartitionChangesKey{RecordKind::kPartitions, "changes"};

Result<pb::PartitionEdited> edit_partition(State& state, const pb::EditPartition& edit);

// Stores how these partitions differ from the file's, unless that is stored already.
void save_partitions(State& state, const Config& current);

}  // namespace sluice
