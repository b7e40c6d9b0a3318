#include <array>

#include "base/memory_text.h"
#include "base/text.h"
#include "base/time_text.h"
#include "commands/inventory/fields.h"
#include "model/gres_text.h"

namespace sluice::inventory {
namespace {

using namespace form;  // NOLINT(google-build-using-namespace): every row names one.
using pb::Machine;
using pb::NodeSpec;
using pb::NodeStatus;
using pb::NodeView;

const NodeView& part_of(const Node& node, auto (NodeView::*)() const) { return *node.view; }
const NodeSpec& part_of(const Node& node, auto (NodeSpec::*)() const) { return node.spec(); }
const NodeStatus& part_of(const Node& node, auto (NodeStatus::*)() const) { return node.status(); }
const Machine& part_of(const Node& node, auto (Machine::*)() const) { return node.machine(); }

template <auto getter>
Value get(const Node& node) {
  return (part_of(node, getter).*getter)();
}

// For a field that scontrol leaves out when it is empty or zero.
template <auto getter>
Value get_if_any(const Node& node) {
  Value value = get<getter>(node);
  const bool applies = !value.text.empty() || value.number.value_or(0) != 0;
  return only_if(applies, std::move(value));
}

template <auto getter>
Value moment(const Node& node) {
  const Value value = get<getter>(node);
  return if_known(value.number != 0, value);
}

template <auto getter>
Value reading(const Node& node) {
  return if_known(node.view->has_machine(), get<getter>(node));
}

Value usable_cpus(const Node& node) { return effective_cpus(node.spec()); }
Value idle_cpus(const Node& node) { return effective_cpus(node.spec()) - node.view->allocated_cpus(); }
Value features(const Node& node) { return join(node.spec().features()); }
Value partitions(const Node& node) { return only_if_any(node.partitions); }

Value reserved_cores(const Node& node) {
  const NodeSpec& spec = node.spec();
  if (spec.reserved_cpus() == 0) return only_if(false, {});
  return spec.reserved_cpus() / std::max(spec.cpus() / (spec.sockets() * spec.cores_per_socket()), 1U);
}

// In a cluster that counts GPUs, a node with none says so, and exporters expect the word.
Value used_gres(const Node& node) {
  std::string text = used_gres_text(*node.view);
  if (text.empty() && std::ranges::count(node.cluster->tracked_gres(), "gpu") > 0) text = "gpu:0";
  return text;
}

// A line of sinfo's that has no nodes has no state either.
template <std::string (NodeCondition::*words)() const>
Value state(const Node& node) {
  return if_known(node.view->has_spec(), {node.state.rank(), (node.state.*words)()});
}

Value configured_tres(const Node& node) {
  return format("cpu={0},mem={1},billing={0}{2}", effective_cpus(node.spec()), format_mebibytes(node.spec().memory()),
                gres_tres(node.spec(), node.cluster->tracked_gres()));
}

Value allocated_tres(const Node& node) {
  std::vector<std::string> items;
  if (node.view->allocated_cpus() > 0) items.push_back(format("cpu={}", node.view->allocated_cpus()));
  if (node.view->allocated_memory() > 0) items.push_back("mem=" + format_mebibytes(node.view->allocated_memory()));
  const std::string gres = gres_tres(node.view->allocated_gres(), node.cluster->tracked_gres());
  if (!gres.empty()) items.push_back(gres.substr(1));
  return join(items);
}

Value reason_user_and_uid(const Node& node) {
  const NodeStatus& status = node.status();
  return if_known(!status.reason_user().empty(), format("{}({})", status.reason_user(), status.reason_uid()));
}

Value signed_reason(const Node& node) {
  const NodeStatus& status = node.status();
  if (status.reason().empty() || status.reason_time() == 0) return only_if_any(status.reason());
  return format("{} [{}@{}]", status.reason(), status.reason_user(), format_time(to_time(status.reason_time())));
}

using enum Merge;

constexpr auto kFields = std::to_array<Field<Node>>({
    {get<&NodeSpec::name>, kText, "NodeName", "name"},
    {get_if_any<&Machine::architecture>, kText, "Arch", "architecture"},
    {get<&NodeSpec::cores_per_socket>, kNumber, "CoresPerSocket", "cores", {'Y', "Cores", "CORES", kLeast}},
    {},
    {get<&NodeView::allocated_cpus>, kNumber, "CPUAlloc", "alloc_cpus"},
    {usable_cpus, kNumber, "CPUEfctv", "effective_cpus"},
    {get<&NodeSpec::cpus>, kNumber, "CPUTot", "cpus", {'c', "CPUs", "CPUS", kLeast}},
    {reading<&Machine::load_hundredths>, kLoad, "CPULoad", "cpu_load", {'O', "CPUsLoad", "CPU_LOAD", kRange}},
    {},
    {features, kList, "AvailableFeatures", "features", {'f', "Features", "AVAIL_FEATURES"}},
    {},
    {features, kList, "ActiveFeatures", "active_features", {'b', "features_act", "ACTIVE_FEATURES"}},
    {},
    {get<&NodeSpec::gres>, kText, "Gres", "gres", {'G', "Gres", "GRES"}},
    {},
    {nothing, kName, "GresDrain", "gres_drained", {}, true},
    {},
    {used_gres, kText, "GresUsed", "gres_used", {0, "GresUsed", "GRES_USED"}, true},
    {},
    {get<&NodeSpec::address>, kBareText, "NodeAddr", "address", {'o', "NodeAddr", "NODE_ADDR", kHosts}},
    {get<&NodeSpec::host_name>, kBareText, "NodeHostName", "hostname", {'n', "NodeHost", "HOSTNAMES", kHosts}},
    {get_if_any<&NodeSpec::port>, kNumber, "Port", "port", {0, "Port", "PORT", kRange}},
    {get_if_any<&Machine::version>, kName, "Version", "version", {'v', "Version", "VERSION"}},
    {},
    {get_if_any<&Machine::system>, kText, "OS", "operating_system"},
    {},
    {get<&NodeSpec::memory>, kNumber, "RealMemory", "real_memory", {'m', "Memory", "MEMORY", kLeast}},
    {get<&NodeView::allocated_memory>, kNumber, "AllocMem", "alloc_memory", {0, "AllocMem", "ALLOCMEM"}},
    {reading<&Machine::free_memory>, kReading, "FreeMem", "free_mem", {'e', "FreeMem", "FREE_MEM", kRange}},
    {get<&NodeSpec::sockets>, kNumber, "Sockets", "sockets", {'X', "Sockets", "SOCKETS", kLeast}},
    {get<&NodeSpec::boards>, kNumber, "Boards", "boards"},
    {},
    {reserved_cores, kNumber, "CoreSpecCount", "specialized_cores"},
    {get_if_any<&NodeSpec::reserved_memory>, kNumber, "MemSpecLimit", "specialized_memory"},
    {},
    {state<&NodeCondition::complete>, kStates, "State", "state", {0, "StateComplete", "STATECOMPLETE"}},
    {get<&NodeSpec::threads_per_core>, kNumber, "ThreadsPerCore", "threads", {'Z', "Threads", "THREADS", kLeast}},
    {get<&NodeSpec::tmp_disk>, kNumber, "TmpDisk", "temporary_disk", {'d', "Disk", "TMP_DISK", kLeast}},
    {get<&NodeSpec::weight>, kNumber, "Weight", "weight", {'w', "Weight", "WEIGHT", kLeast}},
    {nothing, kName, "Owner", "owner"},
    {nothing, kName, "MCS_label", "mcs_label"},
    {},
    {partitions, kList, "Partitions", "partitions"},
    {},
    {moment<&Machine::boot_time>, kMoment, "BootTime", "boot_time"},
    {moment<&Machine::agent_start_time>, kMoment, "SlurmdStartTime", "slurmd_start_time"},
    {},
    {moment<&NodeView::last_busy_time>, kMoment, "LastBusyTime", "last_busy"},
    {nothing, kMoment, "ResumeAfterTime", "resume_after"},
    {},
    {configured_tres, kBareText, "CfgTRES", "tres"},
    {},
    {allocated_tres, kBareText, "AllocTRES", "tres_used"},
    {},
    {nothing, kNumber, "CurrentWatts"},
    {nothing, kNumber, "AveWatts", "energy/average_watts"},
    {},
    {signed_reason, kReason, "Reason"},
    {},
    {get_if_any<&NodeStatus::comment>, kText, "Comment", "comment", {0, "Comment", "COMMENT"}},
    {},
    {get_if_any<&NodeStatus::extra>, kText, "Extra", "extra", {0, "Extra", "EXTRA"}},

    {state<&NodeCondition::code>, kStates, "", "", {'t', "StateCompact", "STATE"}},
    {state<&NodeCondition::name>, kStates, "", "", {'T', "StateLong", "STATE"}},
    {get<&NodeStatus::reason>, kReason, "", "reason", {'E', "Reason", "REASON"}},
    {moment<&NodeStatus::reason_time>, kMoment, "", "reason_changed_at", {'H', "TimeStamp", "TIMESTAMP"}},
    {get<&NodeStatus::reason_user>, kUser, "", "reason_set_by_user", {'u', "User", "USER"}},
    {reason_user_and_uid, kUser, "", "", {'U', "UserLong", "USER"}},
    {idle_cpus, kNumber, "", "alloc_idle_cpus"},
    {nothing, kName, "", "cluster_name", {'V', "Cluster", "CLUSTER"}},
    {nothing, kBareText, "", "reservation", {'i', "Reservation", "RESERVATION"}},
    {nothing, kText, "", "burstbuffer_network_address"},
    {nothing, kList, "", "cert_flags"},
    {nothing, kNumber, "", "cpu_binding"},
    {nothing, kNumber, "", "energy/consumed_energy"},
    {nothing, kOptionalNumber, "", "energy/current_watts"},
    {nothing, kText, "", "gpu_spec"},
    {nothing, kText, "", "instance_id"},
    {nothing, kText, "", "instance_type"},
    {nothing, kList, "", "next_state_after_reboot"},
    {nothing, kNumber, "", "res_cores_per_gpu"},
    {nothing, kText, "", "specialized_cpus"},
    {nothing, kOptionalNumber, "", "suspend_time"},
    {nothing, kMoment, "", "tls_cert_last_renewal"},
    {nothing, kText, "", "topology"},
});

}  // namespace

Fields<Node> node_fields() { return kFields; }

}  // namespace sluice::inventory
