// Which stored scripts and environments are still needed. The contents themselves stay on disk until a launch.
#pragma once

#include <absl/container/btree_map.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/effects.h"

namespace sluice {

class Contents {
 public:
  explicit Contents(Changes& changes) : changes_{changes} {}

  // Stores the content unless a job holds it already, and gives its digest. A job must then hold it.
  std::string add(std::string content);

  // Follows a job from one version to the next; either may be null. What no job holds any more is erased.
  void track(const Job* before, const Job* after);

  void erase_unless_held(const std::string& digest);

 private:
  // The first half of a SHA-256: no user can find another's content that collides with their own.
  using Digest = std::array<std::uint32_t, 4>;
  static Digest digest_from(std::string_view bytes);

  void count(const std::string& digest, int change);

  Changes& changes_;
  absl::btree_map<Digest, std::uint32_t> holders_;
};

}  // namespace sluice
