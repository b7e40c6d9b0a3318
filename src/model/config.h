// A cluster's configuration: the part of slurm.conf that has an effect.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/log_level.h"
#include "base/time.h"
#include "model/cluster.pb.h"
#include "model/confinement.pb.h"

namespace sluice {

// The least that a job is given of a node. From SelectType and SelectTypeParameters.
enum class Granularity : std::uint8_t { kCpu, kCore, kSocket, kNode };

// EnforcePartLimits: whether a job over the limits of its partitions is refused, or waits.
enum class LimitCheck : std::uint8_t { kNo, kAny, kAll };

// Which nodes that are down come back when they register.
enum class ReturnToService : std::uint8_t { kByHand, kAfterSilence, kAlways };

// Which of scontrol's changes to partitions outlast a reading of the file.
enum class KeptChanges : std::uint8_t { kNone, kStates, kAll };

using NodeIndices = std::vector<std::uint32_t>;
using NodeSets = std::map<std::string, NodeIndices, std::less<>>;

struct Config {
  std::string cluster_name = "sluice";
  std::vector<std::string> controller_hosts;

  std::vector<pb::NodeSpec> nodes;  // In host_less order. A NodeId is an index.
  NodeSets node_sets;
  std::vector<pb::Partition> partitions;
  KeptChanges kept_by_reconfigure = KeptChanges::kNone;  // ReconfigFlags.
  std::vector<pb::License> licenses;

  Seconds node_timeout{300};  // SlurmdTimeout. Zero: never.
  ReturnToService return_to_service = ReturnToService::kByHand;

  // Scheduling.
  bool backfill = true;
  std::uint32_t plan_depth = 1000;  // How many waiting jobs hold plans: bf_max_job_test.
  Granularity granularity = Granularity::kCore;
  bool memory_is_consumed = true;
  bool one_task_per_core = false;
  bool least_loaded_first = false;
  pb::MemoryRule default_memory;
  pb::MemoryRule max_memory;
  LimitCheck enforce_partition_limits = LimitCheck::kNo;

  // Generic resources.
  std::vector<std::string> gres_names;    // GresTypes, and any others that nodes have.
  std::vector<std::string> tracked_gres;  // AccountingStorageTRES: gpu, gpu:a100.
  std::uint32_t default_cpus_per_gpu = 0;
  std::uint64_t default_memory_per_gpu = 0;
  bool cores_near_gres = false;  // ENFORCE_BINDING_GRES.

  // Jobs.
  std::uint32_t first_job_id = 1;
  std::uint32_t max_job_id = 67'043'328;
  std::uint32_t max_job_count = 1'000'000;
  std::uint32_t max_array_size = 1'000'001;  // Indices are below this.
  std::optional<std::uint32_t> max_array_tasks;
  std::optional<std::size_t> max_script_bytes;  // Can only lower kMaxScriptBytes.
  std::uint32_t max_batch_requeue = 5;          // Automatic requeues before a job is held.
  std::vector<std::uint32_t> requeue_exit;
  std::vector<std::uint32_t> requeue_exit_hold;
  bool job_requeue = true;
  bool job_file_append = false;
  bool kill_invalid_dependencies = false;
  bool disable_root_jobs = false;
  Seconds min_job_age{300};  // kUnlimited for MinJobAge=0.
  Seconds kill_wait{30};
  Seconds over_time_limit{0};
  std::uint32_t propagated_limits = UINT32_MAX;  // Bit N stands for the RLIMIT_* of value N.

  // Steps, and what nodes do with a run.
  std::uint32_t max_step_count = 1'000'000;
  std::uint32_t max_tasks_per_node = 512;  // Or as many as the job has CPUs there.
  Seconds inactive_limit{0};
  bool kill_on_bad_exit = false;
  Seconds wait_time{0};
  std::string srun_prolog, srun_epilog, task_prolog, task_epilog;
  bool use_interactive_step = false;
  std::string interactive_step_options = "--interactive --preserve-env --pty $SHELL";
  Seconds sample_interval{30};  // JobAcctGatherFrequency.
  pb::ConfinementRules confinement;

  // Access.
  std::string administrator;  // SlurmUser.
  bool enforce_associations = false;
  bool enforce_qos = false;
  bool private_jobs = false;  // PrivateData=jobs.

  std::string mail_program = "/usr/bin/mail";
  std::string mail_domain;
  LogLevel controller_log_level = LogLevel::kInfo;
  LogLevel agent_log_level = LogLevel::kInfo;

  // Every key that names a program of the site's, with its path: Prolog, MailProg, SuspendProgram and so on.
  std::vector<pb::Setting> site_programs;
  // For `scontrol show config`, in its order.
  std::vector<pb::Setting> listing;
};

// Those of the site's programs that Sluice runs.
inline constexpr auto kProgramsThatRun = std::to_array<std::pair<std::string_view, std::string Config::*>>({
    {"MailProg", &Config::mail_program},
    {"SrunEpilog", &Config::srun_epilog},
    {"SrunProlog", &Config::srun_prolog},
    {"TaskEpilog", &Config::task_epilog},
    {"TaskProlog", &Config::task_prolog},
});

}  // namespace sluice
