#include "node/confine/confiner.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/index_set.h"
#include "base/text.h"
#include "daemon/log.h"
#include "node/confine/limits.h"
#include "node/confine/task_binding.h"

namespace sluice {
namespace {

using cgroup::Need;

// By Need.
constexpr auto kFallbacks = std::to_array<std::string_view>(
    {"finds jobs' processes by descent", "keeps jobs to their cores by affinity", "limits memory by sampling",
     "cannot keep jobs from devices that they were not given"});

void list_gpus(pb::Launch& launch, const pb::NodeSpec& spec, const NodeCpus* node) {
  for (const pb::Gres& resource : spec.resources()) {
    if (resource.name() != "gpu") continue;
    for (pb::Gres::Device& device : *(*launch.add_gpus() = resource).mutable_devices()) {
      IndexSet near;
      if (node != nullptr && !device.near_cpus().empty()) {
        for (const std::uint32_t id : ids_of(node->of(device.near_cpus()))) near.insert(id);
      }
      *device.mutable_near_cpus() = pack(near);
    }
  }
}

// A job's group may be spared while the group of one of its runs is not.
bool destroy_groups(const cgroup::Group& parent, std::string_view prefix, const std::set<std::string>& spared) {
  bool are_gone = true;
  for (const std::string& name : list_folder(parent.folder())) {
    if (!name.starts_with(prefix)) continue;
    are_gone &=
        spared.contains(name) ? destroy_groups(parent.child(name), prefix, spared) : parent.child(name).destroy();
  }
  return are_gone;
}

}  // namespace

Confiner::Confiner(std::string spool, std::uint64_t spool_id, std::string installation)
    : spool_{std::move(spool)},
      name_prefix_{format("sluice-{:016x}-", spool_id)},
      installation_{std::move(installation)},
      frequencies_{"/sys/devices/system/cpu", path_from(spool_, "frequencies")} {
  const std::string homes = read_setting(spool_, homes_file());
  for (const std::string_view folder : split(homes, "\n")) homes_.emplace(folder);
}

Confiner::~Confiner() {
  hierarchies_.reset();
  for (const std::string& home : homes_) cgroup::undo_delegation(cgroup::Group{home});
}

void Confiner::configure(pb::Welcome site) {
  if (site.SerializeAsString() == site_.SerializeAsString()) return;
  site_ = std::move(site);
  node_cpus_.reset();
  found_.clear();
}

std::string Confiner::job_group(const pb::RunId& run) const {
  return format("{}job_{}.{}", name_prefix_, run.job(), run.number());
}

std::string Confiner::run_group(const pb::RunId& run) const {
  return run.has_step() ? format("{}.step_{}", job_group(run), run.step()) : job_group(run) + ".batch";
}

const NodeCpus* Confiner::node_cpus() {
  if (!node_cpus_) {
    if (Result<Topology> machine = read_topology()) {
      node_cpus_.emplace(NodeCpus{std::move(*machine), site_.node(), site_.rules().tenancy()});
    } else {
      log_error("node {} does not bind jobs to CPUs: {}", site_.node().name(), machine.error().message);
      node_cpus_.emplace(Failure{std::move(machine.error())});
    }
  }
  return *node_cpus_ ? &**node_cpus_ : nullptr;
}

void Confiner::remember_home(const std::string& folder) {
  if (!homes_.insert(folder).second) return;
  if (const auto file = open_file(homes_file(), O_WRONLY | O_CREAT | O_APPEND)) write_all(file->get(), folder + '\n');
}

pb::Confinement::Hierarchy* Confiner::join(pb::Confinement& confinement, Need need) {
  const auto [entry, is_new] = found_.try_emplace(need);
  Result<pb::Confinement::Hierarchy>& found = entry->second;
  if (is_new) {
    if (!hierarchies_) hierarchies_.emplace(name_prefix_ + "probe", installation_);
    found = hierarchies_->find(need, site_.rules().cgroups());
    if (found) remember_home(found->folder());
    if (!found)
      log_info("node {} {}: {}", site_.node().name(), kFallbacks.at(std::to_underlying(need)), found.error().message);
  }
  if (!found) return nullptr;
  auto& joined = *confinement.mutable_hierarchies();
  const auto known = std::ranges::find(joined, found->folder(), &pb::Confinement::Hierarchy::folder);
  return known != joined.end() ? &*known : &(*joined.Add() = *found);
}

void Confiner::confine(pb::Launch& launch) {
  launch.clear_confinement();
  pb::Confinement& confinement = *launch.mutable_confinement();
  confinement.set_job_group(job_group(launch.control().run()));
  confinement.set_run_group(run_group(launch.control().run()));
  // Beyond this one, a run joins only the hierarchies that restrict it, since each adds to the time of its start.
  join(confinement, Need::kTracking);
  const NodeCpus* const node = node_cpus();
  if (node != nullptr) confine_cpus(launch, *node);
  confine_memory(launch);
  confine_devices(launch);
  list_gpus(launch, site_.node(), node);
}

void Confiner::confine_cpus(pb::Launch& launch, const NodeCpus& node) {
  pb::Confinement& confinement = *launch.mutable_confinement();
  const std::vector<std::uint32_t> cpus = ids_of(node.of(own_share(launch).cpu_ids()));
  if (site_.rules().limits_cores() && cpus.size() < node.machine().cpus.size()) {
    confinement.mutable_cpus()->Add(cpus.begin(), cpus.end());
    if (auto* const hierarchy = join(confinement, Need::kCores)) hierarchy->set_limits_cores(true);
  }
  if (!launch.control().run().has_step()) return;
  bind_tasks(launch, site_, node);
  // As in Slurm, a frequency is a request, and the step runs without it.
  if (const Result<> set = set_frequency(launch, node); !set)
    confinement.set_warning(format("the CPUs' frequency is not as asked: {}", set.error().message));
}

Result<> Confiner::set_frequency(const pb::Launch& launch, const NodeCpus& node) {
  const pb::ConfinementRules& rules = site_.rules();
  const bool is_asked = !launch.binding().frequency().empty();
  const auto request = parse_frequency(is_asked ? launch.binding().frequency() : rules.default_frequency());
  // On a crowded machine no CPU is the step's own.
  if (!request || node.is_crowded()) return {};
  if (is_asked && !request->governor.empty() && !rules.governors().empty() &&
      std::ranges::find(rules.governors(), request->governor) == rules.governors().end()) {
    return fail("the governor {} is not among CpuFreqGovernors", request->governor);
  }
  return frequencies_.set(launch.confinement().run_group(), ids_of(node.of(launch.share().cpu_ids())), *request);
}

void Confiner::confine_memory(pb::Launch& launch) {
  limit_memory(launch, site_);
  pb::Confinement& confinement = *launch.mutable_confinement();
  if (!confinement.has_job_memory()) return;
  if (auto* const hierarchy = site_.rules().limits_memory() ? join(confinement, Need::kMemory) : nullptr)
    return hierarchy->set_limits_memory(true);
  // Without the folder, each run is still held to the limit by itself.
  static_cast<void>(make_folders(tally_folder(), 0700));
  confinement.set_tally_folder(tally_folder());
}

void Confiner::confine_devices(pb::Launch& launch) {
  pb::Confinement& confinement = *launch.mutable_confinement();
  if (site_.rules().limits_devices()) deny_others_devices(launch, site_.node());
  if (confinement.denied_devices().empty()) return;
  if (auto* const hierarchy = join(confinement, Need::kDevices)) return hierarchy->set_limits_devices(true);
  confinement.clear_denied_devices();
}

bool Confiner::sweep(std::span<const pb::RunStatus> runs) {
  std::set<std::string> living;
  for (const pb::RunStatus& status : runs) {
    if (!status.has_outcome()) living.insert({job_group(status.run()), run_group(status.run())});
  }
  frequencies_.restore_all_but(living);
  for (const std::string& name : list_folder(tally_folder())) {
    if (!living.contains(name)) ::unlink(path_from(tally_folder(), name).c_str());
  }

  bool is_clean = true;
  for (const std::string& home : homes_) is_clean &= destroy_groups(cgroup::Group{home}, name_prefix_, living);
  return is_clean;
}

}  // namespace sluice
