// The language of --constraint: a&b, a|b, (a|b)&c, [rack1|rack2] for "all on one of these", and a*2 for a count.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

using NodeMask = std::vector<bool>;  // By NodeId.

struct Constraint {
  // All of a job's nodes must come from one of these.
  std::vector<NodeMask> alternatives;
  // And at least this many of them from each of these.
  struct Quota {
    NodeMask nodes;
    std::uint32_t count = 0;
  };
  std::vector<Quota> quotas;
};

// `nodes_with` fails for a feature that no node has.
using FeatureLookup = std::function<Result<NodeMask>(std::string_view feature)>;
Result<Constraint> parse_constraint(std::string_view text, std::size_t node_count, const FeatureLookup& nodes_with);

}  // namespace sluice
