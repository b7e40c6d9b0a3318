#include "config/cluster_words.h"

#include <array>

#include "config/gaps.h"

namespace sluice::conf {
namespace {

using Word = Key<ClusterDraft>;

template <auto... flags>
Result<> turn_on(ClusterDraft& draft, const Field& /*word*/) {
  ((draft.*flags = true), ...);
  return {};
}

template <Granularity granularity, bool with_memory>
Result<> consume(ClusterDraft& draft, const Field& /*word*/) {
  draft.granularity = granularity;
  draft.memory_is_consumed = with_memory;
  return {};
}

Result<> fill_sockets_in_turn(ClusterDraft& draft, const Field& /*word*/) {
  draft.confinement.set_fills_sockets_in_turn(true);
  return {};
}

template <KeptChanges kept>
Result<> keep(ClusterDraft& draft, const Field& /*word*/) {
  draft.kept_by_reconfigure = std::max(draft.kept_by_reconfigure, kept);
  return {};
}

constexpr auto enforce_associations = turn_on<&Config::enforce_associations>;
constexpr auto enforce_qos = turn_on<&Config::enforce_associations, &Config::enforce_qos>;

constexpr auto kEnforcementWords = std::to_array<Word>({
    {"none"},
    {"0"},
    {.name = "associations", .read = enforce_associations},
    {.name = "1", .read = enforce_associations},
    {.name = "qos", .read = enforce_qos},
    {.name = "limits", .gap = &gap::kAccountLimits, .read = enforce_associations},
    {.name = "2", .gap = &gap::kAccountLimits, .read = enforce_associations},
    {.name = "safe", .gap = &gap::kAccountLimits, .read = enforce_associations},
    {.name = "wckeys", .gap = &gap::kRestriction, .read = enforce_associations},
    {.name = "all", .gap = &gap::kAccountLimits, .read = enforce_qos},
    {"nojobs", &gap::kAccounting},
    {"nosteps", &gap::kAccounting},
});

constexpr auto kPrivateDataWords = std::to_array<Word>({
    {"none"},
    {.name = "jobs", .read = turn_on<&Config::private_jobs>},
    {.name = "all", .gap = &gap::kPrivacy, .read = turn_on<&Config::private_jobs>},
    {"accounts", &gap::kPrivacy},
    {"events", &gap::kPrivacy},
    {"nodes", &gap::kPrivacy},
    {"partitions", &gap::kPrivacy},
    {"reservations", &gap::kPrivacy},
    {"usage", &gap::kPrivacy},
    {"users", &gap::kPrivacy},
    {"cloud", &gap::kRetired},
});

constexpr auto kReconfigureWords = std::to_array<Word>({
    {.name = "KeepPartInfo", .read = keep<KeptChanges::kAll>},
    {.name = "KeepPartState", .read = keep<KeptChanges::kStates>},
});

constexpr auto kSelectWords = std::to_array<Word>({
    {"NONE"},
    {.name = "CR_CPU", .read = consume<Granularity::kCpu, false>},
    {.name = "CR_CPU_Memory", .read = consume<Granularity::kCpu, true>},
    {.name = "CR_Core", .read = consume<Granularity::kCore, false>},
    {.name = "CR_Core_Memory", .read = consume<Granularity::kCore, true>},
    {.name = "CR_Socket", .read = consume<Granularity::kSocket, false>},
    {.name = "CR_Socket_Memory", .read = consume<Granularity::kSocket, true>},
    {.name = "CR_Memory", .read = turn_on<&Config::memory_is_consumed>},
    {.name = "CR_ONE_TASK_PER_CORE", .read = turn_on<&Config::one_task_per_core>},
    {.name = "CR_LLN", .read = turn_on<&Config::least_loaded_first>},
    {"CR_ALLOCATE_FULL_SOCKET", &gap::kRetired},
    {.name = "CR_CORE_DEFAULT_DIST_BLOCK", .read = fill_sockets_in_turn},
    {"CR_NO_DIST_TOPO_BLOCK", &gap::kTopology},
    {"CR_Pack_Nodes", &gap::kFeature},
    {.name = "ENFORCE_BINDING_GRES", .read = turn_on<&Config::cores_near_gres>},
    {"LL_SHARED_GRES", &gap::kGpuSharing},
    {"MULTIPLE_SHARING_GRES_PJ", &gap::kGpuSharing},
    {"ONE_TASK_PER_SHARING_GRES", &gap::kGpuSharing},
    {"NHC_No", &gap::kRetired},
    {"NHC_No_Steps", &gap::kRetired},
    {"other_cons_res", &gap::kRetired},
    {"other_cons_tres", &gap::kRetired},
});

constexpr auto kDependencyWords = std::to_array<Word>({
    {.name = "kill_invalid_depend", .read = turn_on<&Config::kill_invalid_dependencies>},
    {"disable_remote_singleton", &gap::kPlumbing},
    {"max_depend_depth", &gap::kTuning},
});

Result<> read_max_script_size(ClusterDraft& draft, const Field& field) {
  TRY_ASSIGN(const std::size_t bytes, read_count<1>(field.value));
  if (bytes > kMaxScriptBytes) field.report(gap::kLargeScripts);
  draft.max_script_bytes = std::min(bytes, kMaxScriptBytes);
  return {};
}

constexpr auto kSchedulerWords = std::to_array<Word>({
    {.name = "bf_max_job_test", .read = store<&Config::plan_depth, read_count<1, 1'000'000>>},
    {.name = "max_job_bf", .read = store<&Config::plan_depth, read_count<1, 1'000'000>>},
    {.name = "kill_invalid_depend", .read = turn_on<&Config::kill_invalid_dependencies>},
    {.name = "max_array_tasks", .read = store<&Config::max_array_tasks, read_count<>>},
    {.name = "max_script_size", .read = read_max_script_size},
    {"allow_zero_lic", &gap::kFeature},
    {"assoc_limit_continue", &gap::kTuning},
    {"assoc_limit_stop", &gap::kAccountLimits},
    {"batch_sched_delay", &gap::kTuning},
    {"bb_array_stage_cnt", &gap::kFeature},
    {"bf_allow_magnetic_slot", &gap::kTuning},
    {"bf_busy_nodes", &gap::kTuning},
    {"bf_continue", &gap::kTuning},
    {"bf_hetjob_immediate", &gap::kFeature},
    {"bf_hetjob_prio", &gap::kFeature},
    {"bf_interval", &gap::kTuning},
    {"bf_job_part_count_reserve", &gap::kTuning},
    {"bf_licenses", &gap::kTuning},
    {"bf_max_job_array_resv", &gap::kTuning},
    {"bf_max_job_assoc", &gap::kTuning},
    {"bf_max_job_part", &gap::kTuning},
    {"bf_max_job_start", &gap::kTuning},
    {"bf_max_job_user", &gap::kTuning},
    {"bf_max_job_user_part", &gap::kTuning},
    {"bf_max_time", &gap::kTuning},
    {"bf_min_age_reserve", &gap::kTuning},
    {"bf_min_prio_reserve", &gap::kTuning},
    {"bf_node_space_size", &gap::kTuning},
    {"bf_one_resv_per_job", &gap::kTuning},
    {"bf_resolution", &gap::kTuning},
    {"bf_running_job_reserve", &gap::kTuning},
    {"bf_topopt_enable", &gap::kTopology},
    {"bf_topopt_iterations", &gap::kTopology},
    {"bf_window", &gap::kTuning},
    {"bf_window_linear", &gap::kTuning},
    {"bf_yield_interval", &gap::kTuning},
    {"bf_yield_rpc_cnt", &gap::kTuning},
    {"bf_yield_sleep", &gap::kTuning},
    {"build_queue_timeout", &gap::kTuning},
    {"default_queue_depth", &gap::kTuning},
    {"defer", &gap::kTuning},
    {"defer_batch", &gap::kTuning},
    {"disable_hetjob_steps", &gap::kRestriction},
    {"disable_user_top", &gap::kRetired},
    {"enable_job_state_cache", &gap::kFeature},
    {"enable_user_top", &gap::kFeature},
    {"extra_constraints", &gap::kFeature},
    {"ignore_constraint_validation", &gap::kTuning},
    {"Ignore_NUMA", &gap::kFeature},
    {"ignore_prefer_validation", &gap::kTuning},
    {"max_depend_depth", &gap::kTuning},
    {"max_rpc_cnt", &gap::kTuning},
    {"max_sched_time", &gap::kTuning},
    {"max_submit_line_size", &gap::kRestriction},
    {"max_switch_wait", &gap::kTopology},
    {"no_env_cache", &gap::kFeature},
    {"nohold_on_prolog_fail", &gap::kFeature},
    {"pack_serial_at_end", &gap::kFeature},
    {"partition_job_depth", &gap::kTuning},
    {"preempt_reorder_count", &gap::kPreemption},
    {"preempt_strict_order", &gap::kPreemption},
    {"preempt_youngest_first", &gap::kPreemption},
    {"reduce_completing_frag", &gap::kTuning},
    {"requeue_delay", &gap::kTuning},
    {"requeue_on_resume_failure", &gap::kPowerSaving},
    {"requeue_setup_env_fail", &gap::kFeature},
    {"salloc_wait_nodes"},
    {"sbatch_wait_nodes", &gap::kPowerSaving},
    {"sched_interval", &gap::kTuning},
    {"sched_max_job_start", &gap::kTuning},
    {"sched_min_interval", &gap::kTuning},
    {"spec_cores_first", &gap::kFeature},
    {"step_retry_count", &gap::kTuning},
    {"step_retry_time", &gap::kTuning},
    {"time_min_as_soft_limit", &gap::kFeature},
    {"whole_hetjob", &gap::kFeature},
    {"whole_pack", &gap::kFeature},
});

constexpr auto kTuningWords = std::to_array<Word>({
    {"Contain", &gap::kAdoption},
    {"contain_spank", &gap::kPlugins},
    {"disable_token_creation", &gap::kAuthentication},
    {"enable_nss_slurm", &gap::kFeature},
    {"enable_stepmgr", &gap::kPlumbing},
    {"rl_enable", &gap::kRateLimit},
    {"ulimit_pam_adopt", &gap::kRestriction},
    {.name = "use_interactive_step", .read = turn_on<&Config::use_interactive_step>},
    {"user_resv_delete", &gap::kReservations},
});

// For words that may be written without a prefix or a suffix, such as "LLN" for "CR_LLN", or "job" for "jobs".
Result<> apply_loosely(Keys<ClusterDraft> table, ClusterDraft& draft, const Field& field, std::string_view prefix,
                       std::string_view suffix) {
  std::vector<std::string> words;
  for (const std::string_view word : items_of(field.value)) {
    const std::string whole = format("{}{}{}", prefix, word, suffix);
    words.push_back(find_named(table, whole) != nullptr ? whole : std::string{word});
  }
  return apply_words(table, draft, field.with_value(join(words)));
}

std::string_view granularity_word(Granularity granularity) {
  constexpr auto kWords = std::to_array<std::string_view>({"CR_CPU", "CR_CORE", "CR_SOCKET", "CR"});
  return kWords.at(std::to_underlying(granularity));
}

}  // namespace

Result<> read_dependency_parameters(ClusterDraft& draft, const Field& field) {
  return apply_words<ClusterDraft>(kDependencyWords, draft, field, &gap::kUnknownWord);
}

Result<> read_enforcement(ClusterDraft& draft, const Field& field) {
  draft.enforce_associations = false;
  draft.enforce_qos = false;
  return apply_words<ClusterDraft>(kEnforcementWords, draft, field);
}

Result<> read_private_data(ClusterDraft& draft, const Field& field) {
  draft.private_jobs = false;
  return apply_loosely(kPrivateDataWords, draft, field, "", "s");
}

Result<> read_reconfigure_flags(ClusterDraft& draft, const Field& field) {
  draft.kept_by_reconfigure = KeptChanges::kNone;
  return apply_words<ClusterDraft>(kReconfigureWords, draft, field, &gap::kPlumbing);
}

Result<> read_scheduler_parameters(ClusterDraft& draft, const Field& field) {
  draft.plan_depth = Config{}.plan_depth;
  draft.max_array_tasks.reset();
  draft.max_script_bytes.reset();
  return apply_words<ClusterDraft>(kSchedulerWords, draft, field, &gap::kUnknownWord);
}

Result<> read_select_parameters(ClusterDraft& draft, const Field& field) {
  draft.one_task_per_core = false;
  draft.least_loaded_first = false;
  draft.cores_near_gres = false;
  draft.confinement.clear_fills_sockets_in_turn();
  return apply_loosely(kSelectWords, draft, field, "CR_", "");
}

Result<> read_tuning_words(ClusterDraft& draft, const Field& field) {
  return apply_words<ClusterDraft>(kTuningWords, draft, field, &gap::kPlumbing);
}

std::string show_dependency_parameters(const ClusterDraft& draft) {
  return show_text(draft.kill_invalid_dependencies ? "kill_invalid_depend" : "");
}

std::string show_enforcement(const ClusterDraft& draft) {
  if (!draft.enforce_associations) return "none";
  return draft.enforce_qos ? "associations,qos" : "associations";
}

std::string show_private_data(const ClusterDraft& draft) { return draft.private_jobs ? "jobs" : "none"; }

std::string show_reconfigure_flags(const ClusterDraft& draft) {
  if (draft.kept_by_reconfigure == KeptChanges::kNone) return "(null)";
  return draft.kept_by_reconfigure == KeptChanges::kAll ? "KeepPartInfo" : "KeepPartState";
}

std::string show_scheduler_parameters(const ClusterDraft& draft) {
  std::string words = format("bf_max_job_test={}", draft.plan_depth);
  if (draft.max_array_tasks) words += format(",max_array_tasks={}", *draft.max_array_tasks);
  if (draft.max_script_bytes) words += format(",max_script_size={}", *draft.max_script_bytes);
  return words;
}

std::string show_select_parameters(const ClusterDraft& draft) {
  std::vector<std::string> words;
  if (draft.granularity != Granularity::kNode || draft.memory_is_consumed) {
    words.push_back(format("{}{}", granularity_word(draft.granularity), draft.memory_is_consumed ? "_MEMORY" : ""));
  }
  if (draft.one_task_per_core) words.emplace_back("CR_ONE_TASK_PER_CORE");
  if (draft.confinement.fills_sockets_in_turn()) words.emplace_back("CR_CORE_DEFAULT_DIST_BLOCK");
  if (draft.least_loaded_first) words.emplace_back("CR_LLN");
  if (draft.cores_near_gres) words.emplace_back("ENFORCE_BINDING_GRES");
  return words.empty() ? "NONE" : join(words);
}

}  // namespace sluice::conf
