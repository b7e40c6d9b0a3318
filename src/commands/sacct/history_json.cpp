#include "commands/sacct/history_json.h"

#include <array>
#include <optional>

#include "commands/listing/json_members.h"

namespace sluice {
namespace {

using enum Shape;

constexpr auto kJobMembers = std::to_array<Member>({
    {"account", kText, "Account"},
    {"allocation_nodes", kNumber, "AllocNodes"},
    {"array/job_id", kNumber, "ArrayJobId"},
    {"array/limits/max/running/tasks", kNumber, "ArrayTaskThrottle"},
    {"array/task", kRange, "ArrayTaskId"},
    {"array/task_id", kOptional, "ArrayTaskId"},
    {"association/account", kText, "Account"},
    {"association/cluster", kText, "Cluster"},
    {"association/id", kNumber},
    {"association/partition", kText},
    {"association/user", kText, "User"},
    {"block", kText},
    {"cluster", kText, "Cluster"},
    {"comment/administrator", kText, "AdminComment"},
    {"comment/job", kText, "Comment"},
    {"comment/system", kText, "SystemComment"},
    {"constraints", kText, "Features"},
    {"container", kText},
    {"derived_exit_code", kExit, "DerivedExitCode"},
    {"exclusive", kText, "Exclusive"},
    {"exit_code", kExit, "ExitCode"},
    {"extra", kText, "Extra"},
    {"failed_node", kText, "FailedNode"},
    {"flags", kWords, "StartFlag"},
    {"group", kText, "Group"},
    {"het/job_id", kNumber, "HetJobId"},
    {"het/job_offset", kOptional, "HetJobOffset"},
    {"hold", kFlag, "Held"},
    {"job_id", kNumber, "JobId"},
    {"kill_request_user", kText},
    {"licenses", kText, "Licenses"},
    {"mcs/label", kText},
    {"name", kText, "JobName"},
    {"nodes", kText, "NodeList"},
    {"oversubscribe", kText, "OverSubscribe"},
    {"partition", kText, "Partition"},
    {"priority", kSet, "Priority"},
    {"qos", kText, "QOS"},
    {"qosreq", kText},
    {"required/CPUs", kNumber, "ReqCPUS"},
    {"required/memory_per_cpu", kOptional, "MinMemoryCPU"},
    {"required/memory_per_node", kOptional, "MinMemoryNode"},
    {"reservation/id", kNumber},
    {"reservation/name", kText},
    {"reservation/requested", kText},
    {"restart_cnt", kNumber, "Restarts"},
    {"script", kText},
    {"segment_size", kNumber},
    {"sluid", kText},
    {"state/current", kWords, "JobState"},
    {"state/reason", kText, "ReasonText"},
    {"stderr", kText, "ErrorPattern"},
    {"stderr_expanded", kText, "StdErr"},
    {"stdin", kText, "InputPattern"},
    {"stdin_expanded", kText, "StdIn"},
    {"stdout", kText, "OutputPattern"},
    {"stdout_expanded", kText, "StdOut"},
    {"submit_line", kText, "SubmitLine"},
    {"time/elapsed", kNumber, "RunTime"},
    {"time/eligible", kNumber, "EligibleTime"},
    {"time/end", kNumber, "EndTime"},
    {"time/limit", kMinutes, "TimeLimit"},
    {"time/planned", kSet, "Planned"},
    {"time/start", kNumber, "StartTime"},
    {"time/submission", kNumber, "SubmitTime"},
    {"time/suspended", kNumber, "Suspended"},
    {"time/system/microseconds", kMicroseconds, "SystemCPU"},
    {"time/system/seconds", kSeconds, "SystemCPU"},
    {"time/total/microseconds", kMicroseconds, "TotalCPU"},
    {"time/total/seconds", kSeconds, "TotalCPU"},
    {"time/user/microseconds", kMicroseconds, "UserCPU"},
    {"time/user/seconds", kSeconds, "UserCPU"},
    {"tres/allocated", kResources, "AllocTRES"},
    {"tres/requested", kResources, "ReqTRES"},
    {"used_gres", kText},
    {"user", kText, "User"},
    {"wckey/flags", kWords},
    {"wckey/wckey", kText, "WCKey"},
    {"working_directory", kText, "WorkDir"},
});

constexpr auto kStepMembers = std::to_array<Member>({
    {"CPU/governor", kText, "ReqCPUFreqGov"},
    {"CPU/requested_frequency/max", kSet, "ReqCPUFreqMax"},
    {"CPU/requested_frequency/min", kSet, "ReqCPUFreqMin"},
    {"exit_code", kExit, "ExitCode"},
    {"kill_request_user", kText},
    {"nodes/count", kNumber, "NodeCount"},
    {"nodes/list", kWords, "ShareNodes"},
    {"nodes/range", kText, "NodeList"},
    {"pid", kText},
    {"state", kWords, "JobState"},
    {"statistics/CPU/actual_frequency", kNumber},
    {"statistics/energy/consumed", kSet},
    {"step/id", kText, "RawLabel"},
    {"step/name", kText, "JobName"},
    {"submit_line", kText, "SubmitLine"},
    {"task/distribution", kText, "Dist"},
    {"tasks/count", kNumber, "NumTasks"},
    {"time/elapsed", kNumber, "RunTime"},
    {"time/end", kSet, "EndTime"},
    {"time/limit", kMinutes, "TimeLimit"},
    {"time/start", kSet, "StartTime"},
    {"time/suspended", kNumber, "Suspended"},
    {"time/system/microseconds", kMicroseconds, "SystemCPU"},
    {"time/system/seconds", kSeconds, "SystemCPU"},
    {"time/total/microseconds", kMicroseconds, "TotalCPU"},
    {"time/total/seconds", kSeconds, "TotalCPU"},
    {"time/user/microseconds", kMicroseconds, "UserCPU"},
    {"time/user/seconds", kSeconds, "UserCPU"},
    {"tres/allocated", kResources, "AllocTRES"},
    {"tres/consumed/average", kResources, "TRESUsageOutAve"},
    {"tres/consumed/max", kResources, "TRESUsageOutMax"},
    {"tres/consumed/min", kResources, "TRESUsageOutMin"},
    {"tres/consumed/total", kResources, "TRESUsageOutTot"},
    {"tres/requested/average", kResources, "TRESUsageInAve"},
    {"tres/requested/max", kResources, "TRESUsageInMax"},
    {"tres/requested/min", kResources, "TRESUsageInMin"},
    {"tres/requested/total", kResources, "TRESUsageInTot"},
});

}  // namespace

Result<> print_history_json(Console& console, JobQuery query, Words words) {
  query.message().clear_max_indices_bytes();
  // A step can only be shown within its job.
  for (pb::JobRef& ref : *query.filter().mutable_jobs()) ref.clear_step();
  const std::size_t is_step = query.want("IsStep");
  JsonMembers job_members{query, kJobMembers};
  JsonMembers step_members{query, kStepMembers};

  std::optional<JsonDocument> json;
  std::string cluster;
  bool job_is_open = false;
  const auto close_job = [&] {
    if (!std::exchange(job_is_open, false)) return;
    json->end_array();
    json->end_object();
  };
  const auto begin = [&](std::string_view name) {
    cluster = name;
    json.emplace(console).key("jobs").begin_array();
  };
  const auto take_row = [&](Cells cells) {
    if (cells[is_step].number != 0) {
      json->object([&] { step_members.write(*json, cells); });
      return;
    }
    close_job();
    json->begin_object();
    job_members.write(*json, cells);
    json->key("steps").begin_array();
    job_is_open = true;
  };
  TRY(query.fetch(begin, take_row));
  close_job();
  json->end_array();
  json->finish(cluster, words);
  return {};
}

}  // namespace sluice
