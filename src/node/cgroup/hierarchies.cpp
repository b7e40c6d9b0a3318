#include "node/cgroup/hierarchies.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "node/cgroup/devices.h"

namespace sluice::cgroup {
namespace {

// By Need.
constexpr auto kControllers = std::to_array<std::string_view>({"freezer", "cpuset", "memory", "devices"});

bool names(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = split(list);
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::optional<std::string> find_own_group(std::string_view controller, std::string_view memberships,
                                          const std::vector<Mount>& mounts) {
  for (const std::string_view line : split(memberships, "\n")) {
    // ID:CONTROLLERS:PATH. A controller that shares its hierarchy would bring the others' demands with it.
    const auto [controllers, path] = split_once(split_once(line, ':').after, ':');
    if (controllers != controller || path.starts_with("/..")) continue;
    for (const Mount& mount : mounts) {
      const bool is_its =
          controller.empty() ? mount.type == "cgroup2" : mount.type == "cgroup" && names(mount.options, controller);
      // In a container, a mount may show only a part of the hierarchy.
      const std::string root = path_from(mount.root, "");
      const std::string inside = path_from(path, "");
      if (!is_its || !inside.starts_with(root)) continue;
      std::string folder = path_from(mount.point, inside.substr(root.size()));
      folder.pop_back();
      return folder;
    }
  }
  return std::nullopt;
}

Hierarchies::Hierarchies(std::string probe, std::string prefix)
    : probe_{std::move(probe)},
      memberships_{read_setting("/proc/self", "cgroup")},
      mounts_{parse_mounts(read_setting("/proc/self", "mountinfo"))} {
  if (const auto folder = find_own_group("", memberships_, mounts_)) {
    unified_ = home_of(Group{*folder});
    delegation_.emplace(*unified_, std::move(prefix));
  }
}

Result<> Hierarchies::try_out(const pb::Confinement::Hierarchy& hierarchy, Need need) const {
  const Group home{hierarchy.folder()};
  // Moving a process between two groups takes the right to the one above them.
  if (const std::string members = path_from(home.folder(), "cgroup.procs"); ::access(members.c_str(), W_OK) != 0)
    return fail_errno(home.folder());
  const Group probe = home.child(probe_);
  TRY(probe.create());
  Result<> outcome;
  if (need == Need::kDevices) {
    Devices nothing_real;
    nothing_real.Add();
    outcome = deny_devices(probe, hierarchy.is_unified(), nothing_real);
  }
  if (probe.read("cgroup.type") == "domain invalid") outcome = fail("{} is a threaded cgroup", home.folder());
  probe.remove();
  return outcome;
}

Result<pb::Confinement::Hierarchy> Hierarchies::find(Need need, pb::ConfinementRules::Cgroups versions) {
  if (versions == pb::ConfinementRules::NONE) return fail("cgroups are turned off");
  const std::string_view controller = kControllers.at(std::to_underlying(need));
  const auto version1 =
      versions != pb::ConfinementRules::V2 ? find_own_group(controller, memberships_, mounts_) : std::nullopt;
  const bool has_unified = unified_ && versions != pb::ConfinementRules::V1;
  if (!version1 && !has_unified) return fail("no cgroup hierarchy has the {} controller", controller);

  // For tracking, the unified hierarchy needs no controller, and tells more.
  pb::Confinement::Hierarchy hierarchy;
  hierarchy.set_is_unified(has_unified && (!version1 || need == Need::kTracking));
  hierarchy.set_folder(hierarchy.is_unified() ? unified_->folder() : *version1);
  if (const Result<> tried = try_out(hierarchy, need); !tried) {
    if (hierarchy.is_unified() && version1) return find(need, pb::ConfinementRules::V1);
    return Failure{tried.error()};
  }
  if (hierarchy.is_unified() && (need == Need::kCores || need == Need::kMemory)) TRY(delegation_->enable(controller));
  return hierarchy;
}

}  // namespace sluice::cgroup
