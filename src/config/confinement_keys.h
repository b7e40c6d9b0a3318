// The keys of slurm.conf that say how runs are confined, bound and sampled.
#pragma once

#include <string>

#include "config/cluster_values.h"

namespace sluice::conf {

// A node's or a partition's CpuBind, as the value of --cpu-bind.
Result<std::string> read_cpu_bind(std::string_view text);

Result<> read_default_frequency(ClusterDraft& draft, const Field& field);
Result<> read_governors(ClusterDraft& draft, const Field& field);
Result<> read_memory_enforcement(ClusterDraft& draft, const Field& field);
Result<> read_sample_interval(ClusterDraft& draft, const Field& field);
Result<> read_sampling_words(ClusterDraft& draft, const Field& field);
Result<> read_task_parameters(ClusterDraft& draft, const Field& field);
Result<> read_task_plugins(ClusterDraft& draft, const Field& field);
Result<> read_virtual_percent(ClusterDraft& draft, const Field& field);

std::string show_default_frequency(const ClusterDraft& draft);
std::string show_governors(const ClusterDraft& draft);
std::string show_sample_interval(const ClusterDraft& draft);
std::string show_sampling_words(const ClusterDraft& draft);
std::string show_task_parameters(const ClusterDraft& draft);
std::string show_task_plugins(const ClusterDraft& draft);
std::string show_virtual_percent(const ClusterDraft& draft);

}  // namespace sluice::conf
