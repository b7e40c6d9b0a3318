#include "node/confine/limits.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/limits.h"
#include "model/gres.h"

namespace sluice {
namespace {

std::uint64_t percent_of(std::uint64_t mebibytes, double percent) {
  constexpr double kMostBytes = 1e18;
  return static_cast<std::uint64_t>(std::min(static_cast<double>(mebibytes) * kMebibyte * percent / 100, kMostBytes));
}

pb::Confinement::MemoryLimit limit_for(std::uint64_t given, const pb::Welcome& site) {
  const pb::ConfinementRules& rules = site.rules();
  const std::uint64_t whole = site.node().memory();
  std::uint64_t bytes = percent_of(given, rules.memory_percent());
  if (rules.most_memory_percent() < 100) bytes = std::min(bytes, percent_of(whole, rules.most_memory_percent()));
  pb::Confinement::MemoryLimit limit;
  limit.set_bytes(std::max(bytes, percent_of(rules.least_memory(), 100)));
  if (!rules.limits_swap()) return limit;
  const std::uint64_t most_with_swap = std::max(percent_of(whole, rules.most_swap_percent()), limit.bytes());
  limit.set_swap_bytes(std::min(percent_of(given, rules.swap_percent()), most_with_swap - limit.bytes()));
  return limit;
}

bool is_given(const pb::Share& share, const std::string& name, std::uint32_t index) {
  return std::ranges::any_of(share.gres(), [&](const pb::GresShare& held) {
    return held.name() == name && std::ranges::find(held.indices(), index) != held.indices().end();
  });
}

// Whether it is a block device, and its number.
using DeviceId = std::pair<bool, dev_t>;

void add_file(std::set<DeviceId>& ids, const std::string& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
    ids.emplace(S_ISBLK(status.st_mode), status.st_rdev);
}

void add_files(std::set<DeviceId>& ids, const pb::Gres::Device& device) {
  for (const std::string& file : device.files()) add_file(ids, file);
}

// /dev/nvidia for /dev/nvidia3. Empty for any file but a GPU's own, such as /dev/nvidiactl, which all jobs need.
std::string_view gpu_stem(std::string_view file) {
  const std::string_view stem = file.substr(0, file.find_last_not_of("0123456789") + 1);
  return stem != file && (stem.ends_with("/nvidia") || stem.ends_with("/renderD")) ? stem : std::string_view{};
}

// A GPU that the node does not list would be open to every job, and would shift the numbers of the job's own.
void add_all_gpus(std::set<DeviceId>& ids, const pb::NodeSpec& node) {
  std::set<std::string_view> stems;
  for (const pb::Gres& resource : node.resources()) {
    if (resource.name() != kGpu) continue;
    for (const pb::Gres::Device& device : resource.devices()) {
      for (const std::string& file : device.files()) stems.insert(gpu_stem(file));
    }
  }
  stems.erase("");
  for (const std::string_view stem : stems) {
    const std::string folder = parent_folder(stem);
    for (const std::string& name : list_folder(folder)) {
      if (const std::string file = path_from(folder, name); gpu_stem(file) == stem) add_file(ids, file);
    }
  }
}

}  // namespace

void limit_memory(pb::Launch& launch, const pb::Welcome& site) {
  const pb::ConfinementRules& rules = site.rules();
  pb::Confinement& confinement = *launch.mutable_confinement();
  // A share without an amount may use all of the node's, or of its job's.
  const std::uint64_t jobs = launch.job_share().memory() > 0 ? launch.job_share().memory() : site.node().memory();
  const std::uint64_t own = own_share(launch).memory() > 0 ? own_share(launch).memory() : jobs;
  if (rules.virtual_percent() > 0) confinement.set_virtual_bytes(percent_of(own, rules.virtual_percent()));
  if (jobs == 0 || (!rules.limits_memory() && !rules.samples_memory())) return;
  *confinement.mutable_job_memory() = limit_for(jobs, site);
  if (own < jobs) *confinement.mutable_own_memory() = limit_for(own, site);
  if (rules.has_swappiness()) confinement.set_swappiness(rules.swappiness());
  if (rules.oom_ends_run()) confinement.set_oom_ends_run(true);
}

void deny_others_devices(pb::Launch& launch, const pb::NodeSpec& node) {
  // Files that stand in for devices are often copies of /dev/null, without which no job could run.
  std::set<DeviceId> given{{false, makedev(1, 3)}};
  std::set<DeviceId> others;
  add_all_gpus(others, node);
  std::map<std::string_view, std::uint32_t> counted;
  for (const pb::Gres& resource : node.resources()) {
    std::uint32_t index = counted[resource.name()];
    for (const pb::Gres::Device& device : resource.devices())
      add_files(resource.is_shared() || is_given(own_share(launch), resource.name(), index++) ? given : others, device);
    counted[resource.name()] += static_cast<std::uint32_t>(resource.count());
  }
  for (const DeviceId& id : others) {
    if (given.contains(id)) continue;
    pb::Confinement::Device& denied = *launch.mutable_confinement()->add_denied_devices();
    denied.set_is_block(id.first);
    denied.set_major_number(major(id.second));
    denied.set_minor_number(minor(id.second));
  }
}

}  // namespace sluice
