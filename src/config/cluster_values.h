// How the keys that apply to the whole cluster are read, and how `scontrol show config` shows what is in force.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/values.h"
#include "model/config.h"

namespace sluice::conf {

// A Config, and what can be settled only once every line has been read.
struct ClusterDraft : Config {
  bool has_name = false;
  bool has_task_plugin = true;                       // Unless TaskPlugin=task/none.
  bool whole_nodes = false;                          // SelectType=select/linear.
  std::optional<std::uint32_t> unpropagated_limits;  // Overrules PropagateResourceLimits.
};

void settle(ClusterDraft& draft);

// Ids above this have another meaning to Slurm's tools.
inline constexpr std::uint32_t kMaxJobId = 67'108'863;

Result<> read_cluster_name(ClusterDraft& draft, const Field& field);
Result<> read_controller(ClusterDraft& draft, const Field& field);
Result<> read_mail_program(ClusterDraft& draft, const Field& field);
Result<> read_max_job_id(ClusterDraft& draft, const Field& field);

Result<bool> read_backfill(std::string_view text);
Result<bool> read_whole_nodes(std::string_view text);
Result<std::vector<std::uint32_t>> read_exit_codes(std::string_view text);
Result<std::vector<pb::License>> read_licenses(std::string_view text);
Result<LimitCheck> read_limit_check(std::string_view text);
Result<LogLevel> read_log_level(std::string_view text);
Result<Seconds> read_min_job_age(std::string_view text);
Result<std::uint32_t> read_resource_limits(std::string_view text);

Result<ReturnToService> read_return_to_service(std::string_view text);
std::string show_return_to_service(ReturnToService rule);
std::string show_count(std::uint32_t count);
std::string show_exit_codes(const std::vector<std::uint32_t>& codes);
std::string show_flag(bool flag);
std::string show_licenses(const std::vector<pb::License>& licenses);
std::string show_limit_check(LimitCheck check);
std::string show_log_level(LogLevel level);
std::string show_memory(const pb::MemoryRule& rule, MemoryPer per);
std::string show_minutes(Seconds duration);
std::string show_scheduler(bool backfill);
std::string show_seconds(Seconds duration);
std::string show_select_type(bool whole_nodes);
std::string show_text(std::string_view text);

}  // namespace sluice::conf
