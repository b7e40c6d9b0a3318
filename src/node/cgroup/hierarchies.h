// The cgroup hierarchies in which an agent can make groups, always beneath its own. Each need is met by version 1 or by
// the unified hierarchy, whichever has the controller, so a machine may have either or both.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/confinement.pb.h"
#include "node/cgroup/delegation.h"

namespace sluice::cgroup {

enum class Need : std::uint8_t { kTracking, kCores, kMemory, kDevices };

// The folder of the group that holds a process, from the texts of its `cgroup` and `mountinfo` files. No controller
// stands for the unified hierarchy.
std::optional<std::string> find_own_group(std::string_view controller, std::string_view memberships,
                                          const std::vector<Mount>& mounts);

class Hierarchies {
 public:
  // It makes and removes a group of the name `probe` to learn its rights. `prefix` is the installation's.
  Hierarchies(std::string probe, std::string prefix);

  // Sets up whatever that takes. The error says why it cannot be had.
  Result<pb::Confinement::Hierarchy> find(Need need, pb::ConfinementRules::Cgroups versions);

 private:
  Result<> try_out(const pb::Confinement::Hierarchy& hierarchy, Need need) const;

  std::string probe_;
  std::string memberships_;
  std::vector<Mount> mounts_;
  std::optional<Group> unified_;
  std::optional<Delegation> delegation_;
};

}  // namespace sluice::cgroup
