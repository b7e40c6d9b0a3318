// Chooses a job's nodes, and spreads its tasks over them. It knows nothing of time.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <vector>

#include "schedule/demand.h"
#include "schedule/seating.h"

namespace sluice {

struct Piece {
  NodeId node{};
  std::uint32_t tasks = 0;
  Resources amount;
  GresCounts gres;
  Seats seats;  // Only once the job starts.
  friend bool operator==(const Piece&, const Piece&) = default;
};

using Allocation = std::vector<Piece>;  // By rising NodeId.

// What is free on a node, for as long as the caller cares.
using FreeOn = absl::FunctionRef<Supply(NodeId)>;

std::optional<Allocation> place(const Demand& demand, std::span<const Hardware> hardware, FreeOn free_on);

}  // namespace sluice
