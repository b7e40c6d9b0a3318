// The values of slurm.conf that name generic resources.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/cluster_values.h"

namespace sluice::conf {

// mps and shard divide a GPU among jobs.
bool is_part_of_gpu(std::string_view name);
// For a name or a type.
Result<> check_gres_word(std::string_view word);

// Gres= on a NodeName line: NAME[:TYPE][:no_consume][:COUNT],...
Result<> read_node_gres(pb::NodeSpec& node, const Field& field);

Result<> read_gres_names(ClusterDraft& draft, const Field& field);
std::string show_gres_names(const ClusterDraft& draft);
Result<> read_tracked_resources(ClusterDraft& draft, const Field& field);
std::string show_tracked_resources(const ClusterDraft& draft);

// Once the nodes are known.
void settle_gres_names(Config& config);

}  // namespace sluice::conf
