#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "core/accounts.h"

namespace sluice {

// Who makes a call, as the kernel and the user database say.
struct Caller {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::string user;
  std::string group;
  std::vector<std::string> groups;  // Needed only if a partition has AllowGroups.
  AdminLevel level = AdminLevel::kNone;

  [[nodiscard]] bool is_operator() const { return level >= AdminLevel::kOperator; }
  [[nodiscard]] bool acts_for(const pb::Owner& owner) const { return uid == owner.uid() || is_operator(); }

  // With their secrets and their files, which is more than an operator is.
  [[nodiscard]] bool is_trusted_by(const pb::Owner& owner) const {
    return uid == owner.uid() || level == AdminLevel::kAdministrator;
  }

  // An empty list allows everyone.
  template <class Names>
  [[nodiscard]] bool is_in_any(const Names& allowed) const {
    const auto is_mine = [&](const std::string& name) {
      return name == group || std::ranges::find(groups, name) != groups.end();
    };
    return allowed.empty() || std::ranges::any_of(allowed, is_mine);
  }
};

}  // namespace sluice
