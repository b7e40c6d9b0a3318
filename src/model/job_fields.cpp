#include "model/job_fields.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text.h"
#include "model/job_field_values.h"
#include "model/job_words.h"

namespace sluice {
namespace {

using namespace field_values;
using enum JobView::Stream;

Value time(std::optional<Time> time) { return time ? number(epoch_seconds(*time), kTime) : Value{}; }
std::string count_or_star(std::uint32_t count) { return count > 0 ? std::to_string(count) : "*"; }

// Jobs of equal priority start in order of arrival. Held jobs are in no line at all.
Value place_in_line(View v) {
  constexpr std::int64_t kIds = std::int64_t{1} << 30;
  return number(v.job().is_held() ? 0 : (v.job().priority() * kIds) - v.family_id());
}

Value submit_time(View v) { return number(v.is_step() ? v.step().start_time() : v.record().submit_time(), kTime); }

Value eligible_time(View v) { return v.is_step() ? submit_time(v) : nonzero(v.record().eligible_time(), kTime); }

Value accrue_time(View v) { return when(to_time(v.record().eligible_time()) <= v.context().now, eligible_time(v)); }

Value start_time(View v) { return v.start() ? time(v.start()) : when(v.job().has_ended(), text("None")); }

Seconds time_limit(View v) {
  if (!v.is_step()) return v.job().time_limit();
  return v.step().has_time_limit() ? Seconds{v.step().time_limit()} : kUnlimited;
}

Value time_left(View v) {
  return duration(time_limit(v) >= kUnlimited ? kUnlimited : std::max(time_limit(v) - v.elapsed(), Seconds{0}));
}

Value limit_in_minutes(View v) {
  if (time_limit(v) >= kUnlimited) return duration(kUnlimited);
  return number(std::chrono::ceil<std::chrono::minutes>(time_limit(v)).count());
}

Seconds planned(View v) {
  return v.record().has_eligible_time() ? v.waited_since(v.record().eligible_time()) : Seconds{0};
}

Value reason_as_one_word(View v) {
  std::string word;
  v.append_reason(word);
  std::ranges::replace(word, ' ', '_');
  return v.keep(word);
}

Value node_range(View v) {
  if (!v.job().is_pending() || !v.request().has_max_nodes()) return number(v.node_count());
  return v.keep(format("{}-{}", v.node_count(), v.request().max_nodes()));
}

Value most_nodes(View v) { return number(std::max(v.node_count(), v.has_started() ? 0 : v.request().max_nodes())); }
Value allocated_cpus(View v) { return number(v.has_started() ? v.cpu_count() : 0); }
std::uint32_t cpus_per_task(View v) { return std::max(v.request().cpus_per_task(), 1U); }

Value cpus_per_node(View v) {
  return number(
      std::max(v.request().min_cpus_per_node(), cpus_per_task(v) * std::max(v.request().tasks_per_node(), 1U)));
}

Value least_memory(View v) {
  return number(std::max(v.request().memory_per_node(), v.request().memory_per_cpu()), kMemory);
}

std::string node_shape(const pb::Request& request) {
  return format("{}:{}:{}", count_or_star(request.sockets_per_node()), count_or_star(request.cores_per_socket()),
                count_or_star(request.threads_per_core()));
}

Value task_shape(View v) {
  return v.keep(format("{}:0:{}:{}", v.request().tasks_per_node(), count_or_star(v.request().tasks_per_socket()),
                       count_or_star(v.request().tasks_per_core())));
}

Value mail_events(View v) {
  std::vector<std::string_view> names;
  for (std::uint32_t bit = 1; bit <= pb::MailEvent_MAX; bit *= 2) {
    if ((v.terms().mail_events() & bit) == 0) continue;
    names.push_back(std::string_view{pb::MailEvent_Name(static_cast<pb::MailEvent>(bit))}.substr(sizeof "MAIL"));
  }
  return v.keep(join(names));
}

Value mail_user(View v) {
  if (!v.details().mail_user().empty()) return text(v.details().mail_user());
  return when(v.terms().mail_events() != 0, text(v.owner().user()));
}

// One of the two texts, by the scheduler that started the job.
Value by_scheduler(View v, std::string_view main, std::string_view backfill) {
  return when(v.has_started(), text(v.run().backfilled() ? backfill : main));
}

Value of_het_job(View v, Value value) { return when(v.record().has_het(), value); }

Value het_ids(View v) {
  const std::uint32_t first = raw(v.job().het_leader());
  return v.record().has_het() ? v.keep(format("{}-{}", first, first + v.job().het_size() - 1)) : Value{};
}

Value submit_line(View v) {
  return when(v.may_see_secrets(), text(v.is_step() ? v.step().submit_line() : v.details().submit_line()));
}

// A row is: the name; squeue's column; sacct's column; how the value is read; and perhaps what it sorts by.
// clang-format off
constexpr auto kFields = std::to_array<JobField>({
    // Which job, and whose.
    {"Label", {"JobArrayID", 'i', "JOBID"}, {"JobID", -12, kBoth}, [](View v) { return v.label(); }, place},
    {"RawLabel", {}, {"JobIDRaw", -12, kBoth}, [](View v) { return v.raw_label(); }},
    {"JobId", {"JobID", 'A', "JOBID"}, {}, [](View v) { return number(v.record().id()); }},
    {"FamilyId", {"ArrayJobID", 'F', "ARRAY_JOB_ID", kBoth}, {}, [](View v) { return number(v.family_id()); }},
    {"ArrayJobId", {}, {}, [](View v) { return nonzero(v.record().array_id()); }},
    {"ArrayTaskId", {"ArrayTaskID", 'K', "ARRAY_TASK_ID", kBoth, "N/A"}, {}, [](View v) { return v.tasks(); },
     [](View v) { return number(v.task().value_or(UINT32_MAX)); }},
    {"ArrayTaskThrottle", {}, {}, [](View v) { return nonzero(v.job().array_throttle); }},
    {"HetJobId", {"HetJobID", 0, "HET_JOB_ID", kJobs, "N/A"}, {},
     [](View v) { return of_het_job(v, number(raw(v.job().het_leader()))); }},
    {"HetJobOffset", {"HetJobOffset", 0, "HET_JOB_OFFSET", kJobs, "N/A"}, {},
     [](View v) { return of_het_job(v, number(v.record().het().offset())); }},
    {"HetJobIdSet", {"HetJobIDSet", 0, "HET_JOB_ID_SET", kJobs, "N/A"}, {}, het_ids},
    {"JobName", {"Name", 'j', "NAME"}, {"JobName", 10, kBoth},
     [](View v) { return Value{kText, 0, v.is_step() ? v.step().name() : v.job().name()}; }},
    {"User", {"UserName", 'u', "USER", kBoth}, {"User", 9}, [](View v) { return text(v.owner().user()); }},
    {"Uid", {"UserID", 'U', "UID", kBoth}, {"UID", 6}, [](View v) { return number(v.owner().uid()); }},
    {"UserId", {}, {}, [](View v) { return v.keep(format("{}({})", v.owner().user(), v.owner().uid())); }},
    {"Group", {"GroupName", 'g', "GROUP"}, {"Group", 9}, [](View v) { return text(v.owner().group()); }},
    {"Gid", {"GroupID", 'G', "GROUP"}, {"GID", 6}, [](View v) { return number(v.owner().gid()); }},
    {"GroupId", {}, {}, [](View v) { return v.keep(format("{}({})", v.owner().group(), v.owner().gid())); }},
    {"Account", {"Account", 'a', "ACCOUNT"}, {"Account", 10, kBoth}, [](View v) { return text(v.owner().account()); }},
    {"QOS", {"QOS", 'q', "QOS"}, {"QOS"}, [](View v) { return text(v.owner().qos()); }},
    {"WCKey", {"WCKey", 'w', "WCKEY"}, {"WCKey"}, [](View v) { return text(v.details().wckey()); }},
    {"Cluster", {"Cluster", 0, "CLUSTER", kBoth}, {"Cluster", 10, kBoth},
     [](View v) { return text(v.context().cluster); }},
    {"Partition", {"Partition", 'P', "PARTITION", kBoth}, {"Partition"}, [](View v) { return text(v.partition()); }},

    // How it stands.
    {"JobState", {"State", 'T', "STATE"}, {}, [](View v) { return text(state_name(v.state())); }},
    {"StateCode", {"StateCompact", 't', "ST"}, {}, [](View v) { return text(state_code(v.state())); }},
    {"StateInFull", {}, {"State", 10, kBoth}, [](View v) { return v.state_in_full(); }},
    {"ReasonText", {"Reason", 'r', "REASON"}, {"Reason", 22}, [](View v) { return v.reason_in_full(); }},
    {"Reason", {}, {}, reason_as_one_word},
    {"NodesOrReason", {"ReasonList", 'R', "NODELIST(REASON)", kJobs, "", kValueAndTitle}, {},
     [](View v) { return v.nodes_or_reason(); }},
    {"Held", {}, {}, [](View v) { return number(v.job().is_held()); }},
    {"Priority", {"PriorityLong", 'Q', "PRIORITY"}, {"Priority"},
     [](View v) { return number(v.job().priority()); }, place_in_line},
    {"PriorityFraction", {"Priority", 'p', "PRIORITY"}, {},
     [](View v) { return number(v.job().priority(), kPriority); }, place_in_line},
    {"Nice", {"Nice", 'y', "NICE"}, {}, [](View v) { return number(v.terms().nice()); }},
    {"Dependency", {"Dependency", 'E', "DEPENDENCY"}, {},
     [](View v) { return v.keep(describe(v.record().dependencies())); }},
    {"Requeue", {"Requeue", 0, "REQUEUE"}, {}, [](View v) { return number(v.terms().requeue()); }},
    {"Restarts", {"RestartCnt", 0, "RESTART_COUNT"}, {"Restarts", 8},
     [](View v) { return number(v.record().restarts()); }},
    {"BatchFlag", {"BatchFlag", 0, "BATCH_FLAG"}, {}, [](View v) { return number(v.job().is_batch()); }},
    {"ExitCode", {"exit_code", 0, "EXIT_CODE"}, {"ExitCode", 8, kBoth},
     [](View v) { return number(v.status(), kStatus); }},
    {"DerivedExitCode", {"DerivedEC", 0, "DERIVED_EC"}, {"DerivedExitCode", 15},
     [](View v) { return number(status_of(v.run().steps_outcome()), kStatus); }},
    {"FailedNode", {}, {"FailedNode"},
     [](View v) { return when(v.run().outcome().kind() == pb::Outcome::LOST, text(v.batch_host())); }},
    {"Scheduler", {}, {}, [](View v) { return by_scheduler(v, "Main", "Backfill"); }},
    {"Flags", {}, {"Flags", 19}, [](View v) { return by_scheduler(v, "SchedMain", "SchedBackfill"); }},
    {"StartFlag", {}, {}, [](View v) { return by_scheduler(v, "STARTED_ON_SCHEDULE", "STARTED_ON_BACKFILL"); }},

    // Times.
    {"SubmitTime", {"SubmitTime", 'V', "SUBMIT_TIME"}, {"Submit", 19, kBoth}, submit_time},
    {"EligibleTime", {"EligibleTime", 0, "ELIGIBLE_TIME", kJobs, "N/A"}, {"Eligible", 19, kBoth, "Unknown"},
     eligible_time},
    {"AccrueTime", {"AccrueTime", 0, "ACCRUE_TIME", kJobs, "N/A"}, {}, accrue_time},
    {"StartTime", {"StartTime", 'S', "START_TIME", kBoth, "N/A"}, {"Start", 19, kBoth, "Unknown"}, start_time},
    {"EndTime", {"EndTime", 'e', "END_TIME", kJobs, "N/A"}, {"End", 19, kBoth, "Unknown"},
     [](View v) { return time(v.end()); }},
    {"Deadline", {"Deadline", 0, "DEADLINE", kJobs, "N/A"}, {},
     [](View v) { return nonzero(v.terms().deadline(), kTime); }},
    // The verdict on a waiting job is kept up to date, and not renewed from time to time.
    {"LastSchedEval", {"LastSchedEval", 0, "LAST_SCHED_EVAL"}, {},
     [](View v) { return time(v.job().is_pending() ? v.context().now : v.start()); }},
    {"SuspendTime", {}, {}, [](View v) { return nonzero(v.run().suspended_since(), kTime); }},
    {"SecsPreSuspend", {}, {}, [](View v) { return number(v.run().has_suspended_since() ? v.elapsed().count() : 0); }},
    {"Suspended", {}, {"Suspended", 10, kBoth}, [](View v) { return duration(v.suspended()); }},
    {"RunTime", {"TimeUsed", 'M', "TIME", kBoth, "", kValue}, {"Elapsed", 10, kBoth},
     [](View v) { return duration(v.elapsed()); }},
    {"RunSeconds", {}, {"ElapsedRaw", 10, kBoth}, [](View v) { return number(v.elapsed().count()); }},
    {"TimeLimit", {"TimeLimit", 'l', "TIME_LIMIT", kBoth, "", kValue}, {"Timelimit"},
     [](View v) { return duration(time_limit(v)); }},
    {"LimitMinutes", {}, {"TimelimitRaw"}, limit_in_minutes},
    {"TimeLeft", {"TimeLeft", 'L', "TIME_LEFT", kJobs, "", kValue}, {}, time_left},
    {"TimeMin", {"MinTime", 0, "TIME_MIN", kJobs, "0:00"}, {},
     [](View v) { return nonzero(v.request().time_min(), kDuration); }},
    {"PendingTime", {"PendingTime", 0, "PENDING_TIME"}, {},
     [](View v) { return number(v.waited_since(v.record().submit_time()).count()); }},
    {"Planned", {}, {"Planned"}, [](View v) { return duration(planned(v)); }},
    {"PlannedCPU", {}, {"PlannedCPU"}, [](View v) { return duration(planned(v) * v.request().least_cpus()); }},
    {"PlannedCPURAW", {}, {"PlannedCPURAW", 13},
     [](View v) { return number(planned(v).count() * v.request().least_cpus()); }},

    // What it asks for.
    {"ReqTRES", {}, {"ReqTRES"}, [](View v) { return v.requested_resources(); }},
    {"ReqNodes", {}, {"ReqNodes", 8, kBoth},
     [](View v) { return number(v.is_step() ? v.node_count() : v.request().least_nodes()); }},
    {"ReqCPUS", {}, {"ReqCPUS", 8, kBoth},
     [](View v) { return number(v.is_step() ? v.cpu_count() : v.request().least_cpus()); }},
    {"ReqMem", {}, {"ReqMem"}, [](View v) { return number(v.request().least_memory(), kMemory); }},
    {"ReqNodeList", {"ReqNodes", 'n', "REQ_NODES", kJobs, "", kValue}, {},
     [](View v) { return text(v.request().required_nodes(), kHosts); }},
    {"ExcNodeList", {"ExcNodes", 'x', "EXC_NODES", kJobs, "", kValue}, {},
     [](View v) { return text(v.request().excluded_nodes(), kHosts); }},
    {"MaxNodes", {"MaxNodes", 0, "MAX_NODES"}, {}, most_nodes},
    {"MaxCPUs", {"MaxCPUs", 0, "MAX_CPUS"}, {}, [](View v) { return number(v.cpu_count()); }},
    {"NumTasks", {"NumTasks", 0, "TASKS"}, {}, [](View v) { return number(v.task_count()); }},
    {"CPUs/Task", {"cpus-per-task", 0, "CPUS_PER_TASK"}, {}, [](View v) { return number(cpus_per_task(v)); }},
    {"MinCPUsNode", {"MinCpus", 'c', "MIN_CPUS"}, {}, cpus_per_node},
    {"MinMemory", {"MinMemory", 'm', "MIN_MEMORY"}, {}, least_memory},
    {"MinMemoryNode", {}, {}, [](View v) { return when(!v.request().has_memory_per_cpu(), least_memory(v)); }},
    {"MinMemoryCPU", {}, {}, [](View v) { return when(v.request().has_memory_per_cpu(), least_memory(v)); }},
    {"MinTmpDiskNode", {"MinTmpDisk", 'd', "MIN_TMP_DISK"}, {},
     [](View v) { return number(v.request().tmp_disk(), kMemory); }},
    {"Socks/Node", {"Sockets", 'H', "SOCKETS_PER_NODE", kJobs, "*"}, {},
     [](View v) { return nonzero(v.request().sockets_per_node()); }},
    {"CoresPerSocket", {"Cores", 'I', "CORES_PER_SOCKET", kJobs, "*"}, {},
     [](View v) { return nonzero(v.request().cores_per_socket()); }},
    {"ThreadsPerCore", {"Threads", 'J', "THREADS_PER_CORE", kJobs, "*"}, {},
     [](View v) { return nonzero(v.request().threads_per_core()); }},
    {"S:C:T", {"SCT", 'z', "S:C:T"}, {}, [](View v) { return v.keep(node_shape(v.request())); }},
    {"ReqB:S:C:T", {}, {},
     [](View v) { return v.keep(format("0:0:{}:{}", count_or_star(v.request().cores_per_socket()),
                                       count_or_star(v.request().threads_per_core()))); }},
    {"TasksPerNode", {"NTPerNode", 0, "NTASKS_PER_NODE"}, {},
     [](View v) { return number(v.request().tasks_per_node()); }},
    {"TasksPerSocket", {"NTPerSocket", 0, "NTASKS_PER_SOCKET", kJobs, "N/A"}, {},
     [](View v) { return nonzero(v.request().tasks_per_socket()); }},
    {"TasksPerCore", {"NTPerCore", 0, "NTASKS_PER_CORE", kJobs, "N/A"}, {},
     [](View v) { return nonzero(v.request().tasks_per_core()); }},
    {"NtasksPerN:B:S:C", {}, {}, task_shape},
    {"Features", {"Feature", 'f', "FEATURES"}, {"Constraints", 19},
     [](View v) { return text(v.request().constraint()); }},
    {"Prefer", {"Prefer", 0, "PREFER"}, {}, [](View v) { return text(v.request().prefer()); }},
    {"Licenses", {"Licenses", 'W', "LICENSES"}, {"Licenses"}, [](View v) { return text(v.request().licenses()); }},
    {"OverSubscribe", {"OverSubscribe", 'h', "OVER_SUBSCRIBE"}, {"OverSubscribe", 13},
     [](View v) { return text(v.request().oversubscribe() ? "YES" : "NO"); }},
    {"Exclusive", {"Exclusive", 0, "EXCLUSIVE"}, {"Exclusive", 9},
     [](View v) { return text(v.request().exclusive() ? "NODE" : "NO"); }},
    {"Contiguous", {"Contiguous", 'O', "CONTIGUOUS"}, {}, [](View v) { return number(v.request().contiguous()); }},

    // What it has. Until it starts, the counts are the least that it needs.
    {"NodeList", {"NodeList", 'N', "NODELIST", kJobs, ""}, {"NodeList", 15, kBoth, "None assigned"},
     [](View v) { return text(v.node_list(), kHosts); }},
    {"SchedNodeList", {"SchedNodes", 'Y', "SCHEDNODES", kJobs, "(null)", kValueAndTitle}, {},
     [](View v) { return v.forecast() != nullptr ? text(v.forecast()->nodes, kHosts) : Value{}; }},
    {"BatchHost", {"BatchHost", 'B', "EXEC_HOST", kJobs, "n/a"}, {},
     [](View v) { return text(v.batch_host(), kHosts); }},
    {"NodeCount", {"NumNodes", 'D', "NODES"}, {"NNodes", 8, kBoth}, [](View v) { return number(v.node_count()); }},
    {"NumNodes", {}, {}, node_range},
    {"NumCPUs", {"NumCPUs", 'C', "CPUS", kBoth}, {}, [](View v) { return number(v.cpu_count()); }},
    {"AllocNodes", {}, {"AllocNodes", 10, kBoth}, [](View v) { return number(v.has_started() ? v.node_count() : 0); }},
    {"AllocCPUS", {}, {"AllocCPUS", 10, kBoth}, allocated_cpus},
    {"NCPUS", {}, {"NCPUS", 10, kBoth}, allocated_cpus},
    {"AllocTRES", {}, {"AllocTRES", 10, kBoth}, [](View v) { return v.allocated_resources(); }},
    {"TRES", {"tres-alloc", 0, "TRES_ALLOC"}, {},
     [](View v) { return v.has_started() ? v.allocated_resources() : v.requested_resources(); }},
    {"LicensesAlloc", {"LicensesAlloc", 0, "LICENSES_ALLOC"}, {},
     [](View v) { return when(v.has_started(), text(v.request().licenses())); }},

    // Where it came from, and what people have said of it.
    {"SubmitHost", {"AllocNodes", 0, "ALLOC_NODES"}, {}, [](View v) { return text(v.details().submit_host()); }},
    {"SubmitSession", {"AllocSID", 0, "ALLOC_SID"}, {}, [](View v) { return number(v.details().submit_session()); }},
    {"AllocNode:Sid", {}, {},
     [](View v) { return v.keep(format("{}:{}", v.details().submit_host(), v.details().submit_session())); }},
    {"SubmitLine", {}, {"SubmitLine", 20, kBoth}, submit_line},
    {"Command", {"Command", 'o', "COMMAND"}, {}, [](View v) { return text(v.details().command()); }},
    {"WorkDir", {"WorkDir", 'Z', "WORK_DIR"}, {"WorkDir", 20}, [](View v) { return text(v.details().work_dir()); }},
    {"StdIn", {}, {}, [](View v) { return v.path(kInput); }},
    {"StdOut", {}, {}, [](View v) { return v.path(kOutput); }},
    {"StdErr", {}, {}, [](View v) { return v.path(kError); }},
    {"InputPattern", {"STDIN", 0, "STDIN"}, {"StdIn", 20}, [](View v) { return v.pattern(kInput); }},
    {"OutputPattern", {"STDOUT", 0, "STDOUT"}, {"StdOut", 20}, [](View v) { return v.pattern(kOutput); }},
    {"ErrorPattern", {"STDERR", 0, "STDERR", kJobs, ""}, {"StdErr", 20}, [](View v) { return v.pattern(kError); }},
    {"MailUser", {}, {}, mail_user},
    {"MailType", {}, {}, mail_events},
    {"Comment", {"Comment", 'k', "COMMENT"}, {"Comment", 14}, [](View v) { return text(v.details().comment()); }},
    {"AdminComment", {"admin_comment", 0, "ADMIN_COMMENT"}, {"AdminComment", 15},
     [](View v) { return text(v.details().admin_comment()); }},
    {"SystemComment", {"system_comment", 0, "SYSTEM_COMMENT"}, {"SystemComment", 15, kBoth},
     [](View v) { return text(v.outcome().cause()); }},
    {"Extra", {}, {"Extra", 14}, [](View v) { return text(v.details().extra()); }},

    // What it was charged.
    {"CPUTime", {}, {"CPUTime", 10, kBoth}, [](View v) { return duration(v.elapsed() * v.cpu_count()); }},
    {"CPUTimeRAW", {}, {"CPUTimeRAW", 10, kBoth}, [](View v) { return number(v.elapsed().count() * v.cpu_count()); }},
});
// clang-format on

auto tables() {
  return std::to_array<std::span<const JobField>>(
      {kFields, gres_fields(), step_fields(), usage_fields(), vacant_job_fields()});
}

}  // namespace

Result<const JobField*> job_field(std::string_view name) {
  for (const std::span<const JobField> table : tables()) {
    if (const auto found = std::ranges::find(table, name, &JobField::name); found != table.end()) return &*found;
  }
  return fail("jobs have no field '{}'", name);
}

std::vector<const JobField*> all_job_fields() {
  std::vector<const JobField*> fields;
  for (const std::span<const JobField> table : tables()) {
    for (const JobField& field : table) fields.push_back(&field);
  }
  return fields;
}

}  // namespace sluice
