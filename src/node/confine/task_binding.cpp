#include "node/confine/task_binding.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "model/variables.h"
#include "node/confine/bind_self.h"
#include "node/confine/cpu_dealer.h"

namespace sluice {
namespace {

using Kind = BindRequest::Kind;
using Method = Distribution::Method;
using Ids = std::vector<std::uint32_t>;
using Part = std::uint32_t Cpu::*;

Cpus first_threads(std::span<const Cpu> cpus, std::size_t most) {
  Cpus kept;
  for (const Cpus& core : group_by(cpus, &Cpu::core))
    kept.insert(kept.end(), core.begin(), core.begin() + static_cast<std::ptrdiff_t>(std::min(most, core.size())));
  return kept;
}

Ids parts_of(std::span<const Cpu> cpus, Part part) {
  std::set<std::uint32_t> parts;
  for (const Cpu& cpu : cpus) parts.insert(cpu.*part);
  return {parts.begin(), parts.end()};
}

Cpus within(std::span<const Cpu> cpus, Part part, const Ids& wanted) {
  Cpus kept;
  std::ranges::copy_if(cpus, std::back_inserter(kept),
                       [&](const Cpu& cpu) { return std::ranges::binary_search(wanted, cpu.*part); });
  return kept;
}

Part part_for(Kind kind) {
  if (kind == Kind::kCores) return &Cpu::core;
  if (kind == Kind::kSockets) return &Cpu::socket;
  return kind == Kind::kThreads || kind == Kind::kRank || kind == Kind::kList ? &Cpu::id : &Cpu::domain;
}

// The numbers of a list are the kernel's, unless the node only stands in for a machine. Then they count along what it
// has, and if they go beyond that they are closed up, so that 0,2,4,6 does not fold onto one of two.
std::vector<Ids> resolve_list(const BindRequest& request, std::uint32_t tasks, const Ids& present, bool is_literal) {
  std::set<std::uint32_t> distinct;
  for (const BindRequest::Entry& entry : request.entries) distinct.insert(entry.ids.begin(), entry.ids.end());
  const Ids named{distinct.begin(), distinct.end()};
  const auto resolve = [&](std::uint32_t id) {
    if (is_literal) return id;
    if (named.back() < present.size()) return present[id];
    return present[static_cast<std::size_t>(std::ranges::lower_bound(named, id) - named.begin()) % present.size()];
  };
  std::vector<Ids> resolved;
  for (const BindRequest::Entry* entry : request.entries_for(tasks)) {
    Ids& ids = resolved.emplace_back(entry->ids);
    std::ranges::transform(ids, ids.begin(), resolve);
    std::ranges::sort(ids);
  }
  return resolved;
}

// How Slurm's variables and verbose lines name a binding.
struct Wording {
  std::string_view type;
  std::string_view label;
  std::string list;
};

Wording word_request(const BindRequest& request) {
  using Label = std::pair<std::string_view, std::string_view>;
  constexpr auto kLabels = std::to_array<Label>({{"none", "NONE"},
                                                 {"rank", "RANK"},
                                                 {"local", "LOC"},
                                                 {"map_cpu:", "MAP "},
                                                 {"map_mem:", "MAP"},
                                                 {"mask_cpu:", "MASK"},
                                                 {"mask_mem:", "MASK"},
                                                 {"rank_ldom", "LDRANK"},
                                                 {"map_ldom:", "LDMAP "},
                                                 {"mask_ldom:", "LDMASK"}});
  const auto* row = std::ranges::find(kLabels, request.word, &Label::first);
  if (row == kLabels.end()) row = kLabels.begin();
  return {row->first, row->second, request.list};
}

void export_binding(pb::Confinement& confinement, std::string_view name, const Wording& wording,
                    const BindRequest& request) {
  // A longer variable could keep the task from starting.
  constexpr std::size_t kLongestList = 65536;
  if (wording.list.size() > kLongestList) return;
  const std::string_view verbosity = request.is_verbose == true ? "verbose" : "quiet";
  Variables variables;
  variables.set(name,
                format("{},{}{}{}", verbosity, request.only_prefers ? "prefer," : "", wording.type, wording.list));
  variables.set(format("{}_LIST", name), wording.list);
  variables.set(format("{}_TYPE", name), wording.type);
  variables.set(format("{}_VERBOSE", name), verbosity);
  if (request.only_prefers) variables.set(format("{}_PREFER", name), "prefer");
  *confinement.mutable_variables() += variables.take();
}

class Binder {
 public:
  Binder(pb::Launch& launch, const pb::Welcome& site, const NodeCpus& node)
      : launch_{launch},
        binding_{launch.binding()},
        confinement_{*launch.mutable_confinement()},
        site_{site},
        node_{node},
        tasks_{std::max(launch.share().tasks(), 1U)},
        cpus_per_task_{std::max(binding_.cpus_per_task(), 1U)},
        usable_{node.of(launch.share().cpu_ids())} {
    const bool hints_one_thread = binding_.has_hint() && binding_.hint() != "multithread";
    const std::uint32_t most_threads = hints_one_thread ? 1 : binding_.threads_per_core();
    if (most_threads > 0 && !node.is_crowded()) usable_ = first_threads(usable_, most_threads);
  }

  Result<> bind() {
    TRY_ASSIGN(const BindRequest cpus, cpu_request());
    TRY_ASSIGN(const std::vector<Cpus> chosen, choose_cpus(cpus));
    record_cpus(cpus, chosen);
    TRY_ASSIGN(const BindRequest memory, parse_memory_binding(binding_.memory()));
    TRY_ASSIGN(const std::vector<Ids> domains, choose_memory(memory, chosen));
    record_memory(memory, domains);
    return {};
  }

 private:
  // The user's, else the node's, the partition's or the cluster's.
  [[nodiscard]] Result<BindRequest> cpu_request() const {
    TRY_ASSIGN(BindRequest request, parse_cpu_binding(binding_.cpus()));
    for (const std::string& text :
         {site_.node().cpu_binding(), launch_.partition_binding(), site_.rules().default_binding()}) {
      TRY_ASSIGN(const BindRequest usual, parse_cpu_binding(text));
      if (!request.is_verbose) request.is_verbose = usual.is_verbose;
      if (request.kind != Kind::kUnstated || node_.is_crowded()) continue;
      request.kind = usual.kind;
      request.word = usual.word;
    }
    return request;
  }

  // Empty if the tasks are not bound.
  [[nodiscard]] Result<std::vector<Cpus>> choose_cpus(const BindRequest& request) const {
    switch (request.kind) {
      case Kind::kNone: return {};
      case Kind::kUnstated: return bind_automatically();
      case Kind::kList:
      case Kind::kDomainList: return follow_list(request);
      default: return generate(request.kind, cpus_per_task_ == 1);
    }
  }

  // As in Slurm: to the threads, cores or sockets of which the step has just as many as its tasks ask for.
  [[nodiscard]] Result<std::vector<Cpus>> bind_automatically() const {
    if (node_.is_crowded()) return {};
    for (const Kind kind : {Kind::kThreads, Kind::kCores, Kind::kSockets}) {
      if (parts_of(usable_, part_for(kind)).size() == std::size_t{tasks_} * cpus_per_task_) return generate(kind, true);
    }
    TRY_ASSIGN(const BindRequest fallback, parse_cpu_binding(site_.rules().fallback_binding()));
    if (fallback.kind != Kind::kUnstated) return generate(fallback.kind, cpus_per_task_ == 1);
    return std::vector<Cpus>(tasks_, usable_);
  }

  // Where `counts_cores`, each CPU that a task asks for stands for a core of its own.
  [[nodiscard]] std::vector<Cpus> generate(Kind kind, bool counts_cores) const {
    const Part part = part_for(kind);
    const bool deals_cores =
        (counts_cores && part != &Cpu::id) || (binding_.tasks_per_core() == 1 && cpus_per_task_ == 1);
    std::vector<Cpus> dealt = node_.is_crowded()
                                  ? deal_evenly(usable_, tasks_)
                                  : deal_cpus(deals_cores ? first_threads(usable_, 1) : usable_, deal_for(kind));
    for (Cpus& cpus : dealt) cpus = within(usable_, part, parts_of(cpus, part));
    return dealt;
  }

  [[nodiscard]] Deal deal_for(Kind kind) const {
    if (kind == Kind::kRank) return {tasks_, 1, Method::kBlock, Method::kBlock};
    if (kind == Kind::kDomainRank) return {tasks_, 1, Method::kCyclic, Method::kBlock, &Cpu::domain};
    const Distribution asked = parse_distribution(binding_.distribution()).value_or(Distribution{});
    const bool fills_in_turn = site_.rules().fills_sockets_in_turn() || asked.nodes == Method::kPlane;
    Deal deal{tasks_, cpus_per_task_, asked.sockets, asked.cores, kind == Kind::kDomains ? &Cpu::domain : &Cpu::socket};
    if (deal.over_sockets == Method::kUnstated) deal.over_sockets = fills_in_turn ? Method::kBlock : Method::kCyclic;
    if (deal.over_cores == Method::kUnstated) deal.over_cores = deal.over_sockets;
    return deal;
  }

  [[nodiscard]] Result<std::vector<Cpus>> follow_list(const BindRequest& request) const {
    const Part part = part_for(request.kind);
    const Cpus given = node_.of(launch_.share().cpu_ids());
    std::vector<Cpus> chosen;
    for (const Ids& ids : resolve_list(request, tasks_, parts_of(node_.all(), part), node_.is_alone())) {
      if (chosen.emplace_back(within(part == &Cpu::id ? given : usable_, part, ids)).empty())
        return fail("CPU binding outside of job step allocation, allocated CPUs are: {}.", format_mask(ids_of(given)));
    }
    return chosen;
  }

  [[nodiscard]] Result<std::vector<Ids>> choose_memory(const BindRequest& request,
                                                       const std::vector<Cpus>& cpus) const {
    const Ids& present = node_.machine().domains;
    std::vector<Ids> chosen;
    if (request.kind == Kind::kDomainList) chosen = resolve_list(request, tasks_, present, node_.is_alone());
    for (std::uint32_t task = 0; task < tasks_; ++task) {
      if (request.kind == Kind::kLocal) chosen.push_back(parts_of(cpus.empty() ? usable_ : cpus[task], &Cpu::domain));
      if (request.kind == Kind::kDomainRank) chosen.push_back({present[task % present.size()]});
    }
    for (Ids& ids : chosen) {
      const std::string asked = format_mask(ids);
      std::erase_if(ids, [&](std::uint32_t id) { return !std::ranges::binary_search(present, id); });
      if (ids.empty())
        return fail("--mem-bind asks for the NUMA nodes {}, and there are only {}", asked, format_mask(present));
    }
    return chosen;
  }

  pb::Confinement::Task& task(std::size_t local) {
    while (static_cast<std::size_t>(confinement_.tasks_size()) <= local) confinement_.add_tasks();
    return *confinement_.mutable_tasks(static_cast<int>(local));
  }

  void record_cpus(const BindRequest& request, const std::vector<Cpus>& chosen) {
    std::vector<std::string> masks;
    for (const Cpus& cpus : chosen) {
      const Ids ids = ids_of(cpus);
      task(masks.size()).mutable_cpus()->Add(ids.begin(), ids.end());
      masks.push_back(format_mask(ids));
    }
    Wording wording = word_request(request);
    if (!chosen.empty() && wording.type == "none") wording = {"mask_cpu:", "MASK", join(masks)};
    if (!chosen.empty() || !binding_.cpus().empty()) export_binding(confinement_, "SLURM_CPU_BIND", wording, request);
    if (request.is_verbose == true) confinement_.set_cpu_report(format("cpu-bind={}", wording.label));
  }

  void record_memory(const BindRequest& request, const std::vector<Ids>& chosen) {
    for (std::size_t local = 0; local < chosen.size(); ++local)
      task(local).mutable_memory_nodes()->Add(chosen[local].begin(), chosen[local].end());
    if (binding_.memory().empty()) return;
    const Wording wording = word_request(request);
    confinement_.set_only_prefers_memory(request.only_prefers);
    export_binding(confinement_, "SLURM_MEM_BIND", wording, request);
    if (request.is_verbose == true)
      confinement_.set_memory_report(format("mem-bind{}{}", request.only_prefers ? " PREFER " : "=", wording.label));
  }

  const pb::Launch& launch_;
  const pb::Binding& binding_;
  pb::Confinement& confinement_;
  const pb::Welcome& site_;
  const NodeCpus& node_;
  std::uint32_t tasks_;
  std::uint32_t cpus_per_task_;
  Cpus usable_;  // The step's, less the threads that it is not to use.
};

}  // namespace

void bind_tasks(pb::Launch& launch, const pb::Welcome& site, const NodeCpus& node) {
  const Result<> bound = Binder{launch, site, node}.bind();
  if (!bound) launch.mutable_confinement()->set_refusal(bound.error().message);
}

}  // namespace sluice
