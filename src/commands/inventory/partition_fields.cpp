#include <array>
#include <functional>

#include "base/memory_text.h"
#include "base/text.h"
#include "base/time.h"
#include "commands/inventory/fields.h"
#include "model/gres_text.h"

namespace sluice::inventory {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace): every row names one.
using Spec = pb::Partition;
using Names = const google::protobuf::RepeatedPtrField<std::string>& (Spec::*)() const;

template <auto getter>
Value get(const Partition& partition) {
  return (partition.spec->*getter)();
}

template <auto has, auto getter>
Value get_if_set(const Partition& partition) {
  return if_known((partition.spec->*has)(), get<getter>(partition));
}

Value allowed_groups(const Partition& partition) { return join(partition.spec->allow_groups()); }

template <Names denied>
Value deny_list(const Partition& partition) {
  return only_if_any(join((partition.spec->*denied)()));
}

template <Names allowed, Names denied>
Value allow_list(const Partition& partition) {
  return only_if((partition.spec->*denied)().empty(), join((partition.spec->*allowed)()));
}

template <auto rule>
Value per_cpu(const Partition& partition) {
  const pb::MemoryRule& memory = (partition.spec->*rule)();
  return only_if(memory.has_per_cpu(), memory.per_cpu());
}

template <auto rule>
Value per_node(const Partition& partition) {
  const pb::MemoryRule& memory = (partition.spec->*rule)();
  return only_if(!memory.has_per_cpu(), if_known(memory.has_per_node(), memory.per_node()));
}

Value starred_name(const Partition& partition) {
  return partition.spec->name() + (partition.spec->is_default() ? "*" : "");
}

Value state(const Partition& partition) {
  constexpr std::array kRising{Spec::INACTIVE, Spec::DOWN, Spec::DRAIN, Spec::UP};
  const Spec::State now = partition.spec->state();
  return {std::ranges::find(kRising, now) - kRising.begin(), Spec::State_Name(now)};
}

Value job_size(const Partition& partition) {
  const Spec& spec = *partition.spec;
  const std::uint32_t least = std::max(spec.min_nodes(), 1U);
  if (!spec.has_max_nodes()) return {UINT32_MAX, format("{}-infinite", least)};
  return {spec.max_nodes(), least == spec.max_nodes() ? format("{}", least) : format("{}-{}", least, spec.max_nodes())};
}

Value over_time_limit(const Partition& partition) {
  if (!partition.spec->has_over_time_limit()) return {};
  const Seconds limit{partition.spec->over_time_limit()};
  return limit == kUnlimited ? Value{"UNLIMITED"} : Value{std::chrono::floor<std::chrono::minutes>(limit).count()};
}

Value over_subscribe(const Partition& partition) { return partition.spec->exclusive() ? "EXCLUSIVE" : "NO"; }
Value exclusive(const Partition& partition) { return partition.spec->exclusive() ? "NODE" : "NO"; }
Value jobs_per_cpu(const Partition& partition) { return partition.spec->exclusive() ? 0 : 1; }
Value preempt_mode(const Partition& /*partition*/) { return "OFF"; }
Value node_list(const Partition& partition) { return fold_names(partition.nodes); }
Value node_count(const Partition& partition) { return partition.nodes.size(); }

std::uint64_t total(const Partition& partition, auto amount_of) {
  std::uint64_t sum = 0;
  for (const Node* const node : partition.nodes) sum += std::invoke(amount_of, node->spec());
  return sum;
}

Value cpu_count(const Partition& partition) { return total(partition, &pb::NodeSpec::cpus); }

Value tres(const Partition& partition) {
  if (partition.nodes.empty()) return {};
  pb::NodeSpec all;
  for (const Node* const node : partition.nodes) all.mutable_resources()->MergeFrom(node->spec().resources());
  return format("cpu={0},mem={1},node={2},billing={0}{3}", total(partition, effective_cpus),
                format_mebibytes(total(partition, &pb::NodeSpec::memory)), partition.nodes.size(),
                gres_tres(all, partition.nodes.front()->cluster->tracked_gres()));
}

Value job_defaults(const Partition& partition) {
  const Spec& spec = *partition.spec;
  std::vector<std::string> items;
  if (spec.has_default_cpus_per_gpu()) items.push_back(format("DefCpuPerGPU={}", spec.default_cpus_per_gpu()));
  if (spec.has_default_memory_per_gpu()) items.push_back(format("DefMemPerGPU={}", spec.default_memory_per_gpu()));
  return join(items);
}

Value flags(const Partition& partition) {
  const Spec& spec = *partition.spec;
  const std::pair<bool, std::string_view> all[] = {{spec.is_default(), "DEFAULT"},
                                                   {spec.hidden(), "HIDDEN"},
                                                   {spec.disable_root_jobs(), "NO_ROOT"},
                                                   {spec.root_only(), "ROOT_ONLY"},
                                                   {spec.least_loaded_first(), "LLN"}};
  std::vector<std::string_view> names;
  for (const auto& [is_set, name] : all) {
    if (is_set) names.push_back(name);
  }
  return join(names);
}

constexpr auto default_time = get_if_set<&Spec::has_default_time, &Spec::default_time>;
constexpr auto max_time = get_if_set<&Spec::has_max_time, &Spec::max_time>;
constexpr auto job_factor = get<&Spec::priority_job_factor>;

constexpr auto kFields = std::to_array<Field<Partition>>({
    {get<&Spec::name>, kText, "PartitionName", "name", {'R', "PartitionName", "PARTITION"}},
    {},
    {allowed_groups, kAllowed, "AllowGroups", "groups/allowed", {'g', "Groups", "GROUPS"}},
    {allow_list<&Spec::allow_accounts, &Spec::deny_accounts>, kAllowed, "AllowAccounts", "accounts/allowed"},
    {deny_list<&Spec::deny_accounts>, kText, "DenyAccounts", "accounts/deny"},
    {allow_list<&Spec::allow_qos, &Spec::deny_qos>, kAllowed, "AllowQos", "qos/allowed"},
    {deny_list<&Spec::deny_qos>, kText, "DenyQos", "qos/deny"},
    {},
    {nothing, kAllowed, "AllocNodes", "nodes/allowed_allocation", {'S', "AllocNodes", "ALLOCNODES"}},
    {get<&Spec::is_default>, kFlag, "Default"},
    {nothing, kName, "QoS", "qos/assigned"},
    {},
    {default_time, kOptionalDuration, "DefaultTime", "defaults/time", {'L', "DefaultTime", "DEFAULTTIME"}},
    {get<&Spec::disable_root_jobs>, kFlag, "DisableRootJobs"},
    {exclusive, kText, "Exclusive", "", {0, "Exclusive", "EXCLUSIVE"}},
    {nothing, kNumber, "GraceTime", "grace_time"},
    {get<&Spec::hidden>, kFlag, "Hidden"},
    {},
    {get_if_set<&Spec::has_max_nodes, &Spec::max_nodes>, kLimit, "MaxNodes", "maximums/nodes"},
    {max_time, kTimeLimit, "MaxTime", "maximums/time", {'l', "Time", "TIMELIMIT"}},
    {get<&Spec::min_nodes>, kNumber, "MinNodes", "minimums/nodes"},
    {get<&Spec::least_loaded_first>, kFlag, "LLN"},
    {nothing, kLimit, "MaxCPUsPerNode", "maximums/cpus_per_node", {'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE"}},
    {nothing, kLimit, "MaxCPUsPerSocket", "maximums/cpus_per_socket"},
    {},
    {node_list, kText, "Nodes", "nodes/configured"},
    {},
    {job_factor, kNumber, "PriorityJobFactor", "priority/job_factor", {'I', "PriorityJobFactor", "PRIO_JOB_FACTOR"}},
    {get<&Spec::priority_tier>, kNumber, "PriorityTier", "priority/tier", {'p', "PriorityTier", "PRIO_TIER"}},
    {get<&Spec::root_only>, kFlag, "RootOnly", "", {'r', "Root", "ROOT"}},
    {nothing, kFlag, "ReqResv"},
    {over_subscribe, kText, "OverSubscribe", "", {'h', "OverSubscribe", "OVERSUBSCRIBE"}},
    {},
    {over_time_limit, kOptionalNumber, "OverTimeLimit", "maximums/over_time_limit"},
    {preempt_mode, kList, "PreemptMode", "preempt_mode", {'M', "PreemptMode", "PREEMPT_MODE"}},
    {},
    {state, kStates, "State", "partition/state", {'a', "Available", "AVAIL"}},
    {cpu_count, kNumber, "TotalCPUs", "cpus/total"},
    {node_count, kNumber, "TotalNodes", "nodes/total"},
    {nothing, kStates, "SelectTypeParameters", "select_type"},
    {},
    {job_defaults, kText, "JobDefaults", "defaults/job"},
    {},
    {per_cpu<&Spec::default_memory>, kLimit, "DefMemPerCPU", "defaults/partition_memory_per_cpu"},
    {per_node<&Spec::default_memory>, kLimit, "DefMemPerNode", "defaults/partition_memory_per_node"},
    {per_cpu<&Spec::max_memory>, kLimit, "MaxMemPerCPU", "maximums/partition_memory_per_cpu"},
    {per_node<&Spec::max_memory>, kLimit, "MaxMemPerNode", "maximums/partition_memory_per_node"},
    {},
    {tres, kText, "TRES", "tres/configured"},

    {starred_name, kText, "", "", {'P', "Partition", "PARTITION"}},
    {job_size, kText, "", "", {'s', "Size", "JOB_SIZE"}},
    {get<&Spec::priority_tier>, kNumber, "", "", {0, "Priority", "PRIO_TIER"}},
    {flags, kList, "", "flags"},
    {per_cpu<&Spec::default_memory>, kNumber, "", "defaults/memory_per_cpu"},
    {per_cpu<&Spec::max_memory>, kNumber, "", "maximums/memory_per_cpu"},
    {jobs_per_cpu, kNumber, "", "maximums/oversubscribe/jobs"},
    {jobs_per_cpu, kNumber, "", "maximums/shares"},
    {nothing, kList, "", "maximums/oversubscribe/flags"},
    {nothing, kText, "", "alternate"},
    {nothing, kText, "", "cluster"},
    {nothing, kList, "", "cpus/task_binding"},
    {nothing, kText, "", "node_sets"},
    {nothing, kOptionalNumber, "", "suspend_time"},
    {nothing, kOptionalNumber, "", "timeouts/resume"},
    {nothing, kOptionalNumber, "", "timeouts/suspend"},
    {nothing, kText, "", "topology"},
    {nothing, kText, "", "tres/billing_weights"},
});

}  // namespace

Fields<Partition> partition_fields() { return kFields; }

}  // namespace sluice::inventory
