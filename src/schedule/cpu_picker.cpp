#include "schedule/cpu_picker.h"

#include <algorithm>
#include <span>

#include "model/job.h"

namespace sluice {

CpuPicker::CpuPicker(const SeatedNode& node, bool wants_whole_cores)
    : cpus_per_core_{node.hardware.cpus_per_core},
      cpus_per_socket_{std::max(node.spec.cpus() / node.hardware.sockets, 1U)},
      ranks_(node.spec.cpus()) {
  for (std::uint32_t cpu = 0; cpu < ranks_.size(); ++cpu) {
    const Seating::Use use = node.seating.cpu(cpu);
    if (use != Seating::Use::kFree) ranks_[cpu] = use == Seating::Use::kRunning ? kUnavailable : kLent;
  }
  unpack(node.spec.reserved_cpu_ids()).for_each([&](std::uint32_t cpu) { ranks_[cpu] = kUnavailable; });
  if (!wants_whole_cores || cpus_per_core_ == 1) return;
  for (std::size_t first = 0; first < ranks_.size(); first += cpus_per_core_) {
    const std::span<Rank> core = std::span{ranks_}.subspan(first, cpus_per_core_);
    if (std::ranges::max(core) < kUnavailable) continue;
    for (Rank& rank : core) rank |= kInUsedCore;
  }
}

void CpuPicker::spare(const IndexSet& cpus) {
  cpus.for_each([&](std::uint32_t cpu) {
    if (ranks_[cpu] < kUnavailable) ranks_[cpu] |= kSpared;
  });
}

std::int64_t CpuPicker::free_among(const IndexSet& cpus) const {
  std::int64_t count = 0;
  cpus.for_each([&](std::uint32_t cpu) { count += ranks_[cpu] < kUnavailable ? 1 : 0; });
  return count;
}

std::int64_t CpuPicker::take(std::int64_t count, const IndexSet* among) {
  std::vector<Rank> within;
  if (among != nullptr) {
    within.assign(ranks_.size(), kUnavailable);
    among->for_each([&](std::uint32_t cpu) { within[cpu] = ranks_[cpu]; });
  }
  const std::vector<Rank>& ranks = among != nullptr ? within : ranks_;
  std::int64_t left = count;
  for (Rank rank = 0; rank < kUnavailable && left > 0; ++rank) left -= take_ranked(left, ranks, rank);
  return count - left;
}

// The fullest socket that has all that is left is the last one. Before that, the emptiest go first.
std::int64_t CpuPicker::take_ranked(std::int64_t count, const std::vector<Rank>& ranks, Rank rank) {
  struct Socket {
    std::int64_t free;
    std::uint32_t id;
  };
  absl::InlinedVector<Socket, 8> sockets;
  for (std::uint32_t first = 0; first < ranks.size(); first += cpus_per_socket_) {
    const std::int64_t free = std::ranges::count(std::span{ranks}.subspan(first, cpus_per_socket_), rank);
    if (free > 0) sockets.push_back({free, first / cpus_per_socket_});
    // Nothing fits better, and a node that states only CPUs= has a socket for each.
    if (free == count) return take_in_socket(count, sockets.back().id, ranks, rank);
  }
  std::ranges::sort(sockets, {}, [](Socket socket) { return std::pair{-socket.free, socket.id}; });
  std::int64_t left = count;
  for (auto* next = sockets.begin(); next != sockets.end() && left > 0; ++next) {
    if (next->free > left) {
      auto* const too_small = std::find_if(next, sockets.end(), [&](Socket socket) { return socket.free < left; });
      next = std::ranges::min_element(next, too_small, {}, &Socket::free);
    }
    left -= take_in_socket(left, next->id, ranks, rank);
  }
  return count - left;
}

// Whole cores first. What is left comes from cores that are in use already, so that the others stay whole.
std::int64_t CpuPicker::take_in_socket(std::int64_t count, std::uint32_t socket, const std::vector<Rank>& ranks,
                                       Rank rank) {
  enum class Cores : std::uint8_t { kWhole, kPartial, kAny };
  std::int64_t left = count;
  const std::uint32_t end = (socket + 1) * cpus_per_socket_;
  for (const Cores kind : {Cores::kWhole, Cores::kPartial, Cores::kAny}) {
    for (std::uint32_t first = socket * cpus_per_socket_; first < end && left > 0; first += cpus_per_core_) {
      const bool is_whole = std::ranges::count(std::span{ranks}.subspan(first, cpus_per_core_), rank) == cpus_per_core_;
      if (kind == Cores::kWhole ? !is_whole || left < cpus_per_core_ : kind == Cores::kPartial && is_whole) continue;
      for (std::uint32_t cpu = first; cpu < first + cpus_per_core_ && left > 0; ++cpu) {
        if (ranks[cpu] != rank || ranks_[cpu] == kTaken) continue;
        ranks_[cpu] = kTaken;
        --left;
      }
    }
  }
  return count - left;
}

decltype(Seats::cpus) CpuPicker::taken() const {
  decltype(Seats::cpus) packed;
  for (auto first = std::ranges::find(ranks_, kTaken); first != ranks_.end();) {
    const auto end = std::find_if(first, ranks_.end(), [](Rank rank) { return rank != kTaken; });
    packed.insert(packed.end(), {static_cast<std::uint32_t>(first - ranks_.begin()),
                                 static_cast<std::uint32_t>(end - ranks_.begin() - 1), 1});
    first = std::find(end, ranks_.end(), kTaken);
  }
  return packed;
}

}  // namespace sluice
