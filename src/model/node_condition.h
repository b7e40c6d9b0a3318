// A node's state, in Slurm's terms and words.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/cluster.pb.h"

namespace sluice {

// The CPUs that jobs can be given.
inline std::uint32_t effective_cpus(const pb::NodeSpec& node) { return node.cpus() - node.reserved_cpus(); }

struct NodeCondition {
  enum class Base : std::uint8_t { kUnknown, kDown, kIdle, kAllocated, kMixed, kFuture };

  static NodeCondition of(const pb::NodeView& node);

  [[nodiscard]] bool has_cpus_in_use() const { return base == Base::kAllocated || base == Base::kMixed; }
  [[nodiscard]] bool is_busy() const { return has_cpus_in_use() || completing; }
  [[nodiscard]] bool is_out_of_service() const { return drain || base == Base::kDown; }

  // The order in which sinfo sorts states.
  [[nodiscard]] int rank() const;

  [[nodiscard]] std::string name() const;      // draining*
  [[nodiscard]] std::string code() const;      // drng*
  [[nodiscard]] std::string complete() const;  // MIXED+DRAIN+NOT_RESPONDING

  Base base = Base::kUnknown;
  bool drain = false;
  bool completing = false;
  bool silent = false;  // Its agent does not respond.
  bool fail = false;
  bool planned = false;
};

// A word of `sinfo --states`.
struct NodeStateTest {
  std::string_view name;
  std::string_view code;
  bool (*passes)(NodeCondition state);
};

std::span<const NodeStateTest> node_state_tests();

}  // namespace sluice
