// Moves a job's start forward through the moments at which it might fit.
//
// Each node's room is kept as an upper bound that holds until the node's next chance to improve. So only that node is
// looked at again then, and the others only when the bounds add up to enough.
#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <queue>
#include <vector>

#include "schedule/demand.h"

namespace sluice {

class Sweep {
 public:
  // What a node has for the job if that starts at some moment.
  struct Prospect {
    Supply free;
    Load room;
    Time next_chance = kNever;
  };
  using Look = absl::FunctionRef<Prospect(NodeId node, Time start)>;

  // The demand and the function must outlive this.
  Sweep(const Demand& demand, Look look, Time from);

  [[nodiscard]] Time start() const { return start_; }
  // False if no later start can be better.
  bool advance();

  // If so, free_on is exact for this start.
  bool has_enough_room();
  [[nodiscard]] Supply free_on(NodeId node) const;

 private:
  struct Bound {
    Prospect prospect;
    Time as_of;
  };
  using Chance = std::pair<Time, std::size_t>;

  void look_at(std::size_t index);
  [[nodiscard]] bool may_fit() const {
    return usable_nodes_ >= demand_.min_nodes && room_.covers(demand_.least_load());
  }

  const Demand& demand_;
  Look look_;
  Time start_;
  std::vector<Bound> bounds_;  // In the order of the demand's nodes.
  std::priority_queue<Chance, std::vector<Chance>, std::greater<>> chances_;
  Load room_;
  std::uint32_t usable_nodes_ = 0;
};

}  // namespace sluice
