// The keys for the whole cluster whose values are lists of words.
#pragma once

#include <string>

#include "config/cluster_values.h"

namespace sluice::conf {

Result<> read_dependency_parameters(ClusterDraft& draft, const Field& field);
Result<> read_enforcement(ClusterDraft& draft, const Field& field);
Result<> read_private_data(ClusterDraft& draft, const Field& field);
Result<> read_reconfigure_flags(ClusterDraft& draft, const Field& field);
Result<> read_scheduler_parameters(ClusterDraft& draft, const Field& field);
Result<> read_select_parameters(ClusterDraft& draft, const Field& field);

// For the lists that tune Slurm's daemons and plugins, of which only a few words matter to users.
Result<> read_tuning_words(ClusterDraft& draft, const Field& field);

std::string show_dependency_parameters(const ClusterDraft& draft);
std::string show_enforcement(const ClusterDraft& draft);
std::string show_private_data(const ClusterDraft& draft);
std::string show_reconfigure_flags(const ClusterDraft& draft);
std::string show_scheduler_parameters(const ClusterDraft& draft);
std::string show_select_parameters(const ClusterDraft& draft);

}  // namespace sluice::conf
