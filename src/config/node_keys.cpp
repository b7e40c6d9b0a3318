#include "config/node_keys.h"

#include <array>

#include "config/confinement_keys.h"
#include "config/gaps.h"
#include "config/gres_values.h"
#include "model/job.h"

namespace sluice::conf {
namespace {

using pb::NodeSpec;

constexpr std::uint32_t kMaxCpus = 65533;

template <auto setter, auto parse>
Result<> set(NodeDraft& draft, const Field& field) {
  TRY_ASSIGN(const auto value, parse(field.value));
  (draft.spec.*setter)(value);
  return {};
}

Result<std::uint32_t> read_parts(std::string_view text) { return read_count<1, kMaxCpus>(text); }
Result<std::vector<std::uint32_t>> read_cpu_ids(std::string_view text) { return read_numbers(text, kMaxCpus); }
Result<std::vector<std::uint32_t>> read_ports(std::string_view text) { return read_numbers(text, UINT16_MAX); }

Result<std::uint32_t> read_weight(std::string_view text) { return is_unlimited(text) ? UINT32_MAX : read_count(text); }

// The two ways to count sockets replace each other, so that a line can overrule a DEFAULT of the other kind.
template <bool per_board>
Result<> read_sockets(NodeDraft& draft, const Field& field) {
  TRY_ASSIGN(const std::uint32_t count, read_parts(field.value));
  draft.sockets_per_board = per_board ? count : 0;
  draft.spec.set_sockets(per_board ? 0 : count);
  return {};
}

Result<> read_features(NodeDraft& draft, const Field& field) {
  draft.spec.clear_features();
  for (const std::string_view feature : items_of(field.value)) draft.spec.add_features(std::string{feature});
  return {};
}

Result<> read_gres(NodeDraft& draft, const Field& field) { return read_node_gres(draft.spec, field); }

Result<> read_binding(NodeDraft& draft, const Field& field) {
  TRY_ASSIGN(*draft.spec.mutable_cpu_binding(), read_cpu_bind(field.value));
  return {};
}

Result<> read_reason(NodeDraft& draft, const Field& field) {
  draft.spec.mutable_initial_status()->set_reason(std::string{field.value});
  return {};
}

enum class State : std::uint8_t { kUsable, kDown, kDrain, kFail, kFuture };

constexpr auto kStates = std::to_array<Choice<State>>({
    {"UNKNOWN", State::kUsable},
    {"IDLE", State::kUsable},
    {"CLOUD", State::kUsable},
    {"POWERED_DOWN", State::kUsable},
    {"DOWN", State::kDown},
    {"DRAIN", State::kDrain},
    {"DRAINED", State::kDrain},
    {"FAIL", State::kFail},
    {"FAILING", State::kFail},
    {"FUTURE", State::kFuture},
    {"EXTERNAL", State::kFuture},
});

Result<> read_state(NodeDraft& draft, const Field& field) {
  TRY_ASSIGN(const State state, read_choice<kStates>(field.value));
  pb::NodeStatus& status = *draft.spec.mutable_initial_status();
  status.set_down(state == State::kDown);
  status.set_drain(state == State::kDrain);
  status.set_fail(state == State::kFail);
  draft.spec.set_future(state == State::kFuture);
  return {};
}

constexpr auto kNodeKeys = std::to_array<Key<NodeDraft>>({
    {"BcastAddr", &gap::kNetwork},
    {.name = "Boards", .read = set<&NodeSpec::set_boards, read_parts>},
    {.name = "CoreSpecCount", .read = store<&NodeDraft::reserved_cores, read_count<0, kMaxCpus>>},
    {.name = "CoresPerSocket", .read = set<&NodeSpec::set_cores_per_socket, read_parts>},
    {.name = "CpuBind", .read = read_binding},
    {.name = "CPUs", .read = set<&NodeSpec::set_cpus, read_parts>},
    {.name = "CpuSpecList", .read = store<&NodeDraft::reserved_cpus, read_cpu_ids>},
    {.name = "Features", .read = read_features},
    {.name = "Feature", .read = read_features},
    {.name = "Gres", .read = read_gres},
    {.name = "MemSpecLimit", .read = set<&NodeSpec::set_reserved_memory, read_mebibytes>},
    {.name = "NodeAddr", .read = store<&NodeDraft::addresses, read_hosts>},
    {.name = "NodeHostname", .read = store<&NodeDraft::host_names, read_hosts>},
    {"Parameters", &gap::kPlumbing},
    {.name = "Port", .read = store<&NodeDraft::ports, read_ports>},
    {.name = "Procs", .read = set<&NodeSpec::set_cpus, read_parts>},
    {.name = "RealMemory", .read = set<&NodeSpec::set_memory, read_mebibytes>},
    {.name = "Reason", .read = read_reason},
    {"RestrictedCoresPerGPU", &gap::kRestriction, "0"},
    {.name = "Sockets", .read = read_sockets<false>},
    {.name = "SocketsPerBoard", .read = read_sockets<true>},
    {.name = "State", .read = read_state},
    {"SuspendTime", &gap::kPowerSaving, "INFINITE|-1"},
    {.name = "ThreadsPerCore", .read = set<&NodeSpec::set_threads_per_core, read_parts>},
    {.name = "TmpDisk", .read = set<&NodeSpec::set_tmp_disk, read_mebibytes>},
    {"Topology", &gap::kTopology},
    {"TRESWeights", &gap::kRetired},
    {.name = "Weight", .read = set<&NodeSpec::set_weight, read_weight>},
});

constexpr auto kDownNodeKeys = std::to_array<Key<NodeDraft>>({
    {.name = "Reason", .read = read_reason},
    {.name = "State", .read = read_state},
});

constexpr auto kNodeSetKeys = std::to_array<Key<NodeSetDraft>>({
    {.name = "Feature", .read = store<&NodeSetDraft::feature, read_text>},
    {.name = "Nodes", .read = read_nodes},
});

Result<> complete_cpus(NodeDraft& draft, const Field& names) {
  NodeSpec& spec = draft.spec;
  spec.set_boards(std::max(spec.boards(), 1U));
  spec.set_cores_per_socket(std::max(spec.cores_per_socket(), 1U));
  spec.set_threads_per_core(std::max(spec.threads_per_core(), 1U));
  const std::uint32_t socket_threads = spec.cores_per_socket() * spec.threads_per_core();
  if (draft.sockets_per_board > 0) spec.set_sockets(spec.boards() * draft.sockets_per_board);
  if (spec.sockets() == 0) spec.set_sockets(std::max(spec.cpus() / socket_threads, spec.boards()));
  if (spec.sockets() < spec.boards()) return fail("there are fewer Sockets than Boards");

  const std::uint64_t threads = std::uint64_t{spec.sockets()} * socket_threads;
  if (threads > kMaxCpus) return fail("a node can have at most {} threads, and this has {}", kMaxCpus, threads);
  const std::uint32_t cores = spec.sockets() * spec.cores_per_socket();
  if (spec.cpus() == spec.sockets() || spec.cpus() == cores || spec.cpus() == threads) return {};
  if (spec.cpus() > 0) {
    names.suspect(format("CPUs={} of {} counts neither its {} sockets, {} cores nor {} threads; CPUs={} is used",
                         spec.cpus(), excerpt(names.value), spec.sockets(), cores, threads, threads));
  }
  spec.set_cpus(static_cast<std::uint32_t>(threads));
  return {};
}

// Whole cores: those that hold a listed CPU, or else the last ones of each socket in turn, from the last socket.
Result<IndexSet> reserved_cpus(const NodeDraft& draft) {
  const NodeSpec& spec = draft.spec;
  const std::uint32_t core_cpus = std::max(spec.cpus() / (spec.sockets() * spec.cores_per_socket()), 1U);
  const std::uint32_t cores = spec.cpus() / core_cpus;
  IndexSet ids;
  const auto reserve_core = [&](std::uint32_t core) {
    for (std::uint32_t cpu = core * core_cpus; cpu < (core + 1) * core_cpus; ++cpu) ids.insert(cpu);
  };
  for (const std::uint32_t cpu : draft.reserved_cpus) {
    if (cpu >= spec.cpus()) return fail("CpuSpecList has {}, but the node's CPUs are 0-{}", cpu, spec.cpus() - 1);
    reserve_core(cpu / core_cpus);
  }
  const std::uint32_t counted = ids.empty() ? std::min(draft.reserved_cores, cores) : 0;
  for (std::uint32_t turn = 0; turn < counted; ++turn) {
    reserve_core(cores - 1 - (turn % spec.sockets() * (cores / spec.sockets())) - (turn / spec.sockets()));
  }
  if (ids.size() == spec.cpus())
    return fail("{} leaves no CPU for jobs", counted > 0 ? "CoreSpecCount" : "CpuSpecList");
  return ids;
}

Result<> reserve_for_system(NodeDraft& draft) {
  NodeSpec& spec = draft.spec;
  TRY_ASSIGN(const IndexSet cpus, reserved_cpus(draft));
  if (!cpus.empty()) spec.set_reserved_cpus(cpus.size());
  *spec.mutable_reserved_cpu_ids() = pack(cpus);
  if (spec.reserved_memory() > 0 && spec.reserved_memory() >= spec.memory()) {
    return fail("MemSpecLimit={} leaves nothing of the node's {} MB for jobs", spec.reserved_memory(), spec.memory());
  }
  return {};
}

}  // namespace

Keys<NodeDraft> node_keys() { return kNodeKeys; }
Keys<NodeDraft> down_node_keys() { return kDownNodeKeys; }
Keys<NodeSetDraft> node_set_keys() { return kNodeSetKeys; }

Result<> complete_hardware(NodeDraft& draft, const pb::NodeSpec& hardware, const Field& names) {
  NodeSpec& spec = draft.spec;
  if (!spec.has_cpus() && !spec.has_boards() && !spec.has_sockets() && !spec.has_cores_per_socket() &&
      !spec.has_threads_per_core()) {
    spec.set_boards(std::max(hardware.boards(), 1U));
    spec.set_cpus(std::max(hardware.cpus(), 1U));
    spec.set_sockets(hardware.sockets() > 0 ? hardware.sockets() : spec.cpus());
    spec.set_cores_per_socket(std::max(hardware.cores_per_socket(), 1U));
    spec.set_threads_per_core(std::max(hardware.threads_per_core(), 1U));
    draft.takes_detected_gpus = !spec.has_gres();
  } else {
    TRY(complete_cpus(draft, names));
  }
  if (!spec.has_memory()) spec.set_memory(hardware.memory());
  if (!spec.has_weight()) spec.set_weight(1);
  return reserve_for_system(draft);
}

}  // namespace sluice::conf
