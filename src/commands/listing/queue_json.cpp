#include "commands/listing/queue_json.h"

#include <array>
#include <optional>

#include "base/time.h"
#include "commands/listing/json_members.h"

namespace sluice {
namespace {

using enum Shape;

constexpr auto kJobMembers = std::to_array<Member>({
    {"account", kText, "Account"},
    {"accrue_time", kSet, "AccrueTime"},
    {"admin_comment", kText, "AdminComment"},
    {"allocating_node", kText, "SubmitHost"},
    {"array_job_id", kSet, "ArrayJobId"},
    {"array_max_tasks", kSet, "ArrayTaskThrottle"},
    {"array_task_id", kOptional, "ArrayTaskId"},
    {"array_task_string", kRange, "ArrayTaskId"},
    {"association_id", kNumber},
    {"batch_features", kText},
    {"batch_flag", kFlag, "BatchFlag"},
    {"batch_host", kText, "BatchHost"},
    {"billable_tres", kOptional, "AllocCPUS"},
    {"burst_buffer", kText},
    {"burst_buffer_state", kText},
    {"cluster", kText, "Cluster"},
    {"cluster_features", kText},
    {"command", kText, "Command"},
    {"comment", kText, "Comment"},
    {"container", kText},
    {"container_id", kText},
    {"contiguous", kFlag, "Contiguous"},
    {"core_spec", kNumber},
    {"cores_per_socket", kOptional, "CoresPerSocket"},
    {"cpu_frequency_governor", kOptional},
    {"cpu_frequency_maximum", kOptional},
    {"cpu_frequency_minimum", kOptional},
    {"cpus", kSet, "NumCPUs"},
    {"cpus_per_task", kSet, "CPUs/Task"},
    {"cpus_per_tres", kText, "CpusPerTres"},
    {"cron", kText},
    {"current_working_directory", kText, "WorkDir"},
    {"deadline", kSet, "Deadline"},
    {"delay_boot", kSet},
    {"dependency", kText, "Dependency"},
    {"derived_exit_code", kExit, "DerivedExitCode"},
    {"eligible_time", kSet, "EligibleTime"},
    {"end_time", kSet, "EndTime"},
    {"excluded_nodes", kText, "ExcNodeList"},
    {"exclusive", kText, "Exclusive"},
    {"exit_code", kExit, "ExitCode"},
    {"extra", kText, "Extra"},
    {"failed_node", kText, "FailedNode"},
    {"features", kText, "Features"},
    {"federation_origin", kText},
    {"federation_siblings_active", kText},
    {"federation_siblings_viable", kText},
    {"flags", kWords},
    {"gres_detail", kByNode, "GresDetail"},
    {"group_id", kNumber, "Gid"},
    {"group_name", kText, "Group"},
    {"het_job_id", kSet, "HetJobId"},
    {"het_job_id_set", kText, "HetJobIdSet"},
    {"het_job_offset", kSet, "HetJobOffset"},
    {"hold", kFlag, "Held"},
    {"job_id", kNumber, "JobId"},
    {"job_resources/cpus", kNumber, "AllocCPUS"},
    {"job_resources/nodes/allocation", kAllocation, "Shares"},
    {"job_resources/nodes/count", kNumber, "AllocNodes"},
    {"job_resources/nodes/list", kText, "NodeList"},
    {"job_resources/threads_per_core", kOptional, "ThreadsPerCore"},
    {"job_size_str", kWords},
    {"job_state", kWords, "JobState"},
    {"last_sched_evaluation", kSet, "LastSchedEval"},
    {"licenses", kText, "Licenses"},
    {"licenses_allocated", kText, "LicensesAlloc"},
    {"mail_type", kWords, "MailType"},
    {"mail_user", kText, "MailUser"},
    {"max_cpus", kSet, "MaxCPUs"},
    {"max_nodes", kSet, "MaxNodes"},
    {"maximum_switch_wait_time", kNumber},
    {"mcs_label", kText},
    {"memory_per_cpu", kOptional, "MinMemoryCPU"},
    {"memory_per_node", kOptional, "MinMemoryNode"},
    {"memory_per_tres", kText, "MemPerTres"},
    {"minimum_cpus_per_node", kSet, "MinCPUsNode"},
    {"minimum_tmp_disk_per_node", kSet, "MinTmpDiskNode"},
    {"name", kText, "JobName"},
    {"network", kText},
    {"nice", kNumber, "Nice"},
    {"node_count", kSet, "NodeCount"},
    {"nodes", kText, "NodeList"},
    {"oversubscribe", kText, "OverSubscribe"},
    {"partition", kText, "Partition"},
    {"power/flags", kWords},
    {"pre_sus_time", kSet, "SecsPreSuspend"},
    {"preempt_time", kSet},
    {"preemptable_time", kSet},
    {"prefer", kText, "Prefer"},
    {"priority", kSet, "Priority"},
    {"priority_by_partition", kWords},
    {"profile", kWords},
    {"qos", kText, "QOS"},
    {"reboot", kFlag},
    {"requeue", kFlag, "Requeue"},
    {"required_nodes", kText, "ReqNodeList"},
    {"required_switches", kNumber},
    {"resize_time", kSet},
    {"restart_cnt", kNumber, "Restarts"},
    {"resv_name", kText},
    {"scheduled_nodes", kText, "SchedNodeList"},
    {"segment_size", kNumber},
    {"selinux_context", kText},
    {"shared", kWords},
    {"sockets_per_board", kNumber},
    {"sockets_per_node", kOptional, "Socks/Node"},
    {"standard_error", kText, "ErrorPattern"},
    {"standard_input", kText, "InputPattern"},
    {"standard_output", kText, "OutputPattern"},
    {"start_time", kSet, "StartTime"},
    {"state_description", kText},
    {"state_reason", kText, "ReasonText"},
    {"stderr_expanded", kText, "StdErr"},
    {"stdin_expanded", kText, "StdIn"},
    {"stdout_expanded", kText, "StdOut"},
    {"submit_line", kText, "SubmitLine"},
    {"submit_time", kSet, "SubmitTime"},
    {"suspend_time", kSet, "SuspendTime"},
    {"system_comment", kText, "SystemComment"},
    {"tasks", kSet, "NumTasks"},
    {"tasks_per_board", kSet},
    {"tasks_per_core", kOptional, "TasksPerCore"},
    {"tasks_per_node", kSet, "TasksPerNode"},
    {"tasks_per_socket", kOptional, "TasksPerSocket"},
    {"tasks_per_tres", kSet, "NtasksPerTRES"},
    {"thread_spec", kNumber},
    {"threads_per_core", kOptional, "ThreadsPerCore"},
    {"time_limit", kMinutes, "TimeLimit"},
    {"time_minimum", kMinutes, "TimeMin"},
    {"tres_alloc_str", kText, "AllocTRES"},
    {"tres_bind", kText, "TresBind"},
    {"tres_freq", kText},
    {"tres_per_job", kText, "TresPerJob"},
    {"tres_per_node", kText, "TresPerNode"},
    {"tres_per_socket", kText, "TresPerSocket"},
    {"tres_per_task", kText, "TresPerTask"},
    {"tres_req_str", kText, "ReqTRES"},
    {"user_id", kNumber, "Uid"},
    {"user_name", kText, "User"},
    {"wckey", kText, "WCKey"},
});

constexpr auto kStateMembers = std::to_array<Member>({{"job_id", kText, "Label"}, {"state", kWords, "JobState"}});

constexpr auto kStepMembers = std::to_array<Member>({
    {"array/job_id", kNumber, "ArrayJobId"},
    {"array/task_id", kNumber, "ArrayTaskId"},
    {"cluster", kText, "Cluster"},
    {"id", kText, "RawLabel"},
    {"name", kText, "JobName"},
    {"nodes", kText, "NodeList"},
    {"number_cpus", kNumber, "NumCPUs"},
    {"number_tasks", kNumber, "NumTasks"},
    {"partition", kText, "Partition"},
    {"start_time", kSet, "StartTime"},
    {"state", kWords, "JobState"},
    {"submit_line", kText, "SubmitLine"},
    {"task/distribution", kText, "Dist"},
    {"time/elapsed", kNumber, "RunTime"},
    {"time_limit", kMinutes, "TimeLimit"},
    {"tres/allocated", kText, "AllocTRES"},
    {"user_id", kNumber, "Uid"},
    {"user_name", kText, "User"},
});

// In the order of QueueDocument.
constexpr auto kDocuments = std::to_array<std::span<const Member>>({kJobMembers, kStateMembers, kStepMembers});

}  // namespace

Result<> print_queue_json(Console& console, JobQuery query, QueueDocument document, Words words) {
  query.message().clear_max_indices_bytes();
  JsonMembers members{query, kDocuments.at(std::to_underlying(document))};
  std::optional<JsonDocument> json;
  std::string cluster;
  const auto begin = [&](std::string_view name) {
    cluster = name;
    json.emplace(console).key(document == QueueDocument::kSteps ? "steps" : "jobs").begin_array();
  };
  TRY(query.fetch(begin, [&](Cells cells) { json->object([&] { members.write(*json, cells); }); }));
  json->end_array();
  // Plans are kept up to date, so both are always now.
  for (const std::string_view key : {"last_backfill", "last_update"}) {
    json->key(key).optional_number(epoch_seconds(to_time(wall_clock())));
  }
  json->finish(cluster, words);
  return {};
}

}  // namespace sluice
