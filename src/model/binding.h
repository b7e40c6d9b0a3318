// The texts of a pb::Binding, read. Commands check an option with the same function that a node later uses on it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

// --cpu-bind or --mem-bind.
struct BindRequest {
  enum class Kind : std::uint8_t {
    kUnstated,
    kNone,
    kThreads,
    kCores,
    kSockets,
    kDomains,  // NUMA nodes.
    kLocal,    // The memory next to the task's CPUs.
    kRank,
    kList,
    kDomainRank,
    kDomainList,
  };
  struct Entry {
    std::vector<std::uint32_t> ids;  // Rising. A map has one, and a mask any number.
    std::uint32_t repeats = 1;
  };

  Kind kind = Kind::kUnstated;
  std::string_view word;  // That names the kind, such as "cores" or "map_cpu:".
  std::string list;
  std::vector<Entry> entries;
  std::optional<bool> is_verbose;
  bool only_prefers = false;

  // For each task in turn, starting over at the end of the list.
  [[nodiscard]] std::vector<const Entry*> entries_for(std::uint32_t tasks) const;
};

// An empty text states nothing.
Result<BindRequest> parse_cpu_binding(std::string_view text);
Result<BindRequest> parse_memory_binding(std::string_view text);

struct Distribution {
  enum class Method : std::uint8_t { kUnstated, kBlock, kCyclic, kFullyCyclic, kPlane, kArbitrary };
  Method nodes = Method::kUnstated;
  Method sockets = Method::kUnstated;
  Method cores = Method::kUnstated;
  std::uint32_t plane_size = 0;
  std::optional<bool> packs;
};

std::optional<Distribution> parse_distribution(std::string_view text);

struct FrequencyRequest {
  // In kilohertz, or one of these, which keep their order.
  static constexpr std::uint32_t kLow = UINT32_MAX - 3;
  static constexpr std::uint32_t kMedium = UINT32_MAX - 2;
  static constexpr std::uint32_t kSecondHighest = UINT32_MAX - 1;
  static constexpr std::uint32_t kHigh = UINT32_MAX;

  std::optional<std::uint32_t> fixed, least, most;
  std::string_view governor;  // As Slurm spells it, such as "OnDemand".
};

// A frequency, a governor, or LEAST-MOST[:GOVERNOR].
std::optional<FrequencyRequest> parse_frequency(std::string_view text);

}  // namespace sluice
