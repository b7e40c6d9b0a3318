#include "node/confine/limits.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"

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

void add_files(std::set<DeviceId>& ids, const pb::Gres::Device& device) {
  for (const std::string& file : device.files()) {
    struct stat status{};
    if (::stat(file.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
      ids.emplace(S_ISBLK(status.st_mode), status.st_rdev);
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
