#include "core/partitions.h"

#include <algorithm>

#include "base/text.h"
#include "config/partition_changes.h"
#include "config/partition_edit.h"
#include "model/messages.h"

namespace sluice {
namespace {

Result<> check_unused(const State& state, std::string_view partition) {
  for (const auto& [id, job] : state.jobs.unfinished()) {
    if (job->partition() == partition || std::ranges::count(split(job->request->partitions()), partition) > 0)
      return refuse(message::kPartitionInUse, format("job {} has not ended", job->label()));
  }
  return {};
}

}  // namespace

Result<pb::PartitionEdited> edit_partition(State& state, const pb::EditPartition& edit) {
  Config edited = with_partition_changes(*state.configured, state.partition_changes, KeptChanges::kAll);
  TRY_ASSIGN(pb::PartitionEdited reply, edit_partition(edited, edit));
  if (edit.verb() == pb::EditPartition::DELETE) TRY(check_unused(state, edit.name()));
  save_partitions(state, edited);
  return reply;
}

void save_partitions(State& state, const Config& current) {
  const pb::PartitionChanges before =
      std::exchange(state.partition_changes, partition_changes(*state.configured, current));
  const std::string bytes = state.partition_changes.SerializeAsString();
  if (bytes != before.SerializeAsString()) state.effects.changes.records[kPartitionChangesKey] = bytes;
}

}  // namespace sluice
