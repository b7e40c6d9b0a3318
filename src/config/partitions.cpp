#include "config/partitions.h"

#include <array>

#include "config/confinement_keys.h"
#include "config/gaps.h"
#include "config/values.h"

namespace sluice::conf {
namespace {

using pb::Partition;

template <auto setter, auto parse>
Result<> set(PartitionDraft& draft, const Field& field) {
  TRY_ASSIGN(const auto value, parse(field.value));
  (draft.partition.*setter)(value);
  return {};
}

// A limit that is absent is unlimited.
template <auto setter, auto clear, auto parse>
Result<> set_limit(PartitionDraft& draft, const Field& field) {
  if (!is_unlimited(field.value) && !equals_ignoring_case(field.value, "NONE")) return set<setter, parse>(draft, field);
  (draft.partition.*clear)();
  return {};
}

template <auto rule, MemoryPer per>
Result<> set_memory(PartitionDraft& draft, const Field& field) {
  return read_memory_rule(*(draft.partition.*rule)(), per, field);
}

Result<> read_binding(PartitionDraft& draft, const Field& field) {
  TRY_ASSIGN(*draft.partition.mutable_cpu_binding(), read_cpu_bind(field.value));
  return {};
}

using Names = google::protobuf::RepeatedPtrField<std::string>;

enum class List : std::uint8_t { kAllowed, kAllowedGroups, kDenied };

// The names of accounts and QOS are kept in lower case, as the accounting store keeps them.
template <Names* (Partition::*list)(), List kind>
Result<> set_names(PartitionDraft& draft, const Field& field) {
  Names& names = *(draft.partition.*list)();
  names.Clear();
  if (kind != List::kDenied && equals_ignoring_case(field.value, "ALL")) return {};
  for (const std::string_view name : items_of(field.value)) {
    names.Add(kind == List::kAllowedGroups ? std::string{name} : to_lower(name));
  }
  return {};
}

Result<std::int64_t> read_time(std::string_view text) {
  TRY_ASSIGN(const Seconds limit, read_time_limit(text));
  return limit.count();
}

constexpr auto read_priority = read_count<0, 65533>;

Result<> read_both_priorities(PartitionDraft& draft, const Field& field) {
  TRY(set<&Partition::set_priority_tier, read_priority>(draft, field));
  return set<&Partition::set_priority_job_factor, read_priority>(draft, field);
}

Result<> take_whole_nodes(PartitionDraft& draft, const Field& word) {
  (word.key == "Exclusive" ? draft.exclusive : draft.never_shared) = true;
  return {};
}

constexpr auto kOverSubscribeWords = std::to_array<Key<PartitionDraft>>({
    {"NO"},
    {"YES", &gap::kSharing},
    {"FORCE", &gap::kSharing},
    {.name = "EXCLUSIVE", .read = take_whole_nodes},
});

Result<> read_over_subscribe(PartitionDraft& draft, const Field& field) {
  draft.never_shared = false;
  const Field without_count = field.with_value(field.value.substr(0, field.value.find(':')));  // As in FORCE:4.
  return apply_words<PartitionDraft>(kOverSubscribeWords, draft, without_count);
}

constexpr auto kExclusiveWords = std::to_array<Key<PartitionDraft>>({
    {"NO"},
    {.name = "NODE", .read = take_whole_nodes},
    {"USER", &gap::kIsolation},
    {.name = "TOPO", .gap = &gap::kRestriction, .read = take_whole_nodes},
});

Result<> read_exclusive(PartitionDraft& draft, const Field& field) {
  draft.exclusive = false;
  return apply_words<PartitionDraft>(kExclusiveWords, draft, field);
}

constexpr auto kStates = std::to_array<Choice<Partition::State>>({
    {"UP", Partition::UP},
    {"DOWN", Partition::DOWN},
    {"DRAIN", Partition::DRAIN},
    {"INACTIVE", Partition::INACTIVE},
});

constexpr auto kKeys = std::to_array<Key<PartitionDraft>>({
    {"AllocNodes", &gap::kRestriction, "ALL"},
    {.name = "AllowAccounts", .read = set_names<&Partition::mutable_allow_accounts, List::kAllowed>},
    {.name = "AllowGroups", .read = set_names<&Partition::mutable_allow_groups, List::kAllowedGroups>},
    {.name = "AllowQos", .read = set_names<&Partition::mutable_allow_qos, List::kAllowed>},
    {"Alternate", &gap::kFeature},
    {.name = "CpuBind", .read = read_binding},
    {.name = "Default", .read = set<&Partition::set_is_default, read_flag>},
    {.name = "DefaultTime", .read = set_limit<&Partition::set_default_time, &Partition::clear_default_time, read_time>},
    {.name = "DefCpuPerGPU", .read = set<&Partition::set_default_cpus_per_gpu, read_count<0, 65533>>},
    {.name = "DefMemPerCPU", .read = set_memory<&Partition::mutable_default_memory, MemoryPer::kCpu>},
    {.name = "DefMemPerGPU", .read = set<&Partition::set_default_memory_per_gpu, read_mebibytes>},
    {.name = "DefMemPerNode", .read = set_memory<&Partition::mutable_default_memory, MemoryPer::kNode>},
    {.name = "DenyAccounts", .read = set_names<&Partition::mutable_deny_accounts, List::kDenied>},
    {.name = "DenyQos", .read = set_names<&Partition::mutable_deny_qos, List::kDenied>},
    {.name = "DisableRootJobs", .read = set<&Partition::set_disable_root_jobs, read_flag>},
    {.name = "Exclusive", .read = read_exclusive},
    {"ExclusiveTopo", &gap::kRestriction, "NO|0"},
    {"ExclusiveUser", &gap::kIsolation, "NO|0"},
    {"GraceTime", &gap::kPreemption, "0"},
    {.name = "Hidden", .read = set<&Partition::set_hidden, read_flag>},
    {.name = "LLN", .read = set<&Partition::set_least_loaded_first, read_flag>},
    {"MaxCPUsPerNode", &gap::kRestriction, "UNLIMITED|INFINITE"},
    {"MaxCPUsPerSocket", &gap::kRestriction, "UNLIMITED|INFINITE"},
    {.name = "MaxMemPerCPU", .read = set_memory<&Partition::mutable_max_memory, MemoryPer::kCpu>},
    {.name = "MaxMemPerNode", .read = set_memory<&Partition::mutable_max_memory, MemoryPer::kNode>},
    {.name = "MaxNodes", .read = set_limit<&Partition::set_max_nodes, &Partition::clear_max_nodes, read_count<>>},
    {.name = "MaxTime", .read = set_limit<&Partition::set_max_time, &Partition::clear_max_time, read_time>},
    {.name = "MinNodes", .read = set<&Partition::set_min_nodes, read_count<>>},
    {.name = "Nodes", .read = read_nodes},
    {.name = "OverSubscribe", .read = read_over_subscribe},
    {.name = "OverTimeLimit", .read = set<&Partition::set_over_time_limit, read_time>},
    {"PowerDownOnIdle", &gap::kPowerSaving, "NO|0"},
    {"PreemptMode", &gap::kPreemption, "OFF"},
    {.name = "Priority", .read = read_both_priorities},
    {.name = "PriorityJobFactor", .read = set<&Partition::set_priority_job_factor, read_priority>},
    {.name = "PriorityTier", .read = set<&Partition::set_priority_tier, read_priority>},
    {"QOS", &gap::kAccountLimits, "N/A"},
    {"ReqResv", &gap::kRestriction, "NO|0"},
    {"ResumeTimeout", &gap::kPowerSaving},
    {.name = "RootOnly", .read = set<&Partition::set_root_only, read_flag>},
    {"SelectTypeParameters", &gap::kFeature, "NONE"},
    {.name = "Shared", .read = read_over_subscribe},
    {.name = "State", .read = set<&Partition::set_state, read_choice<kStates>>},
    {"SuspendTime", &gap::kPowerSaving, "INFINITE|-1"},
    {"SuspendTimeout", &gap::kPowerSaving},
    {"Topology", &gap::kTopology},
    {"TRESBillingWeights", &gap::kBilling},
});

// Where two settings contradict each other, keeps the one that Slurm keeps.
void settle_conflicts(Partition& partition, const Field& name) {
  if (partition.has_max_time() && partition.default_time() > partition.max_time()) {
    name.suspect(format("DefaultTime of partition {} is over its MaxTime, which is used instead", name.value));
    partition.clear_default_time();
  }
  if (partition.has_max_nodes() && partition.min_nodes() > partition.max_nodes()) {
    name.suspect(format("MinNodes of partition {} is over its MaxNodes, so no job fits it", name.value));
  }
  const auto prefer_allowed = [&](const Names& allowed, Names& denied, std::string_view what) {
    if (allowed.empty() || denied.empty()) return;
    name.suspect(format("Deny{0} of partition {1} is not used, since it has Allow{0}", what, name.value));
    denied.Clear();
  };
  prefer_allowed(partition.allow_accounts(), *partition.mutable_deny_accounts(), "Accounts");
  prefer_allowed(partition.allow_qos(), *partition.mutable_deny_qos(), "Qos");
}

// A line's memory rule overrules a DEFAULT line's of the other kind without being a contradiction.
Result<> apply_over(PartitionDraft& draft, Line line, Findings& findings) {
  Partition& partition = draft.partition;
  for (const Entry& entry : line) {
    if (is_one_of(entry.key, "DefMemPerCPU|DefMemPerNode")) partition.clear_default_memory();
    if (is_one_of(entry.key, "MaxMemPerCPU|MaxMemPerNode")) partition.clear_max_memory();
  }
  TRY(apply_record<PartitionDraft>(kKeys, draft, line, findings));
  if (partition.default_memory().amount_case() == pb::MemoryRule::AMOUNT_NOT_SET) partition.clear_default_memory();
  if (partition.max_memory().amount_case() == pb::MemoryRule::AMOUNT_NOT_SET) partition.clear_max_memory();
  return {};
}

}  // namespace

std::vector<std::string_view> partition_key_names() { return names_in(kKeys); }

Result<> amend_partition(pb::Partition& partition, Line line, Findings& findings) {
  // Which of its two keys asked for whole nodes is not known any more, so either undoes it.
  const bool sets_exclusive = std::ranges::count(line, "Exclusive", &Entry::key) > 0;
  PartitionDraft draft{.partition = partition, .never_shared = partition.exclusive() && !sets_exclusive};
  draft.partition.clear_exclusive();
  TRY(apply_over(draft, line, findings));
  if (draft.takes_whole_nodes()) draft.partition.set_exclusive(true);
  // A setting that is overruled is kept, since the next change may undo the other. Only the findings are wanted.
  partition = draft.partition;
  const Entry& head = line.front();
  settle_conflicts(draft.partition, {.key = head.key, .value = head.value, .place = head.place, .findings = findings});
  return {};
}

bool PartitionReader::has_key(std::string_view name) { return find_named(kKeys, name) != nullptr; }

Result<> PartitionReader::take(Line line) {
  const Entry& head = line.front();
  if (equals_ignoring_case(head.value, "DEFAULT")) return apply_over(defaults_, line, findings_);
  PartitionDraft draft = defaults_;
  TRY(apply_over(draft, line, findings_));
  const Field name{.key = "PartitionName", .value = head.value, .place = head.place, .findings = findings_};
  const Result<> added = add(std::move(draft), name);
  if (!added) return name.error(added.error().message);
  return {};
}

Result<> PartitionReader::add(PartitionDraft draft, const Field& name) {
  TRY(check_name(name.value));
  Partition& partition = draft.partition;
  partition.set_name(std::string{name.value});
  const auto [earlier, is_new] = definitions_.try_emplace(partition.name(), name.place);
  if (!is_new) return fail("the partition is already defined at {}", earlier->second.to_string());
  if (draft.takes_whole_nodes()) partition.set_exclusive(true);
  settle_conflicts(partition, name);

  if (partition.is_default()) {
    if (default_partition_) {
      Partition& former = drafts_[*default_partition_].partition;
      name.suspect(format("Default=YES is on both {0} and {1}; {1} is the default", former.name(), name.value));
      former.clear_is_default();
    }
    default_partition_ = drafts_.size();
  }
  drafts_.push_back(std::move(draft));
  return {};
}

Result<> PartitionReader::finish(const NodeReader& nodes, Config& config) {
  for (PartitionDraft& draft : drafts_) {
    Partition& partition = draft.partition;
    TRY_ASSIGN(const std::vector<std::uint32_t> indices, nodes.find(draft.nodes));
    partition.mutable_nodes()->Add(indices.begin(), indices.end());
    if (config.disable_root_jobs && !partition.has_disable_root_jobs()) partition.set_disable_root_jobs(true);
    config.partitions.push_back(std::move(partition));
  }
  return {};
}

}  // namespace sluice::conf
