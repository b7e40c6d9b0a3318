// What `scontrol` has made of the file's partitions, in a form that can be laid over a later reading of the file.
#pragma once

#include "model/config.h"
#include "model/partitions.pb.h"

namespace sluice {

pb::PartitionChanges partition_changes(const Config& configured, const Config& current);

// The file has the last word: a change is undone if the partition's definition there has changed since. A state that
// was set holds even then, unless the file's state is what has changed.
Config with_partition_changes(const Config& configured, const pb::PartitionChanges& changes, KeptChanges kept);

}  // namespace sluice
