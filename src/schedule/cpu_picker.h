// Takes free CPUs of one node for one job.
#pragma once

#include <cstdint>
#include <vector>

#include "base/index_set.h"
#include "schedule/seating.h"

namespace sluice {

class CpuPicker {
 public:
  // Half of a core is of little use to a job that wants whole cores, even where the node gives out single CPUs.
  CpuPicker(const SeatedNode& node, bool wants_whole_cores);

  // These are taken only when no others will do.
  void spare(const IndexSet& cpus);

  [[nodiscard]] std::int64_t free_among(const IndexSet& cpus) const;
  // Up to that many, in few sockets, among the given CPUs or all. Returns how many it took.
  std::int64_t take(std::int64_t count, const IndexSet* among = nullptr);

  [[nodiscard]] decltype(Seats::cpus) taken() const;

 private:
  // A free CPU's rank is the sum of its drawbacks. The lowest go first.
  using Rank = std::uint8_t;
  static constexpr Rank kSpared = 1;
  static constexpr Rank kLent = 2;
  static constexpr Rank kInUsedCore = 4;
  static constexpr Rank kUnavailable = 8;
  static constexpr Rank kTaken = 16;

  std::int64_t take_ranked(std::int64_t count, const std::vector<Rank>& ranks, Rank rank);
  std::int64_t take_in_socket(std::int64_t count, std::uint32_t socket, const std::vector<Rank>& ranks, Rank rank);

  std::uint32_t cpus_per_core_;
  std::uint32_t cpus_per_socket_;
  std::vector<Rank> ranks_;
};

}  // namespace sluice
