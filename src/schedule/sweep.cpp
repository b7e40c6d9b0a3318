#include "schedule/sweep.h"

#include <algorithm>

namespace sluice {

Sweep::Sweep(const Demand& demand, Look look, Time from)
    : demand_{demand}, look_{look}, start_{from}, bounds_(demand.nodes->all.size()) {
  for (std::size_t index = 0; index < bounds_.size(); ++index) look_at(index);
}

void Sweep::look_at(std::size_t index) {
  const Prospect& old = bounds_[index].prospect;
  Prospect found = look_(demand_.nodes->all[index], start_);
  room_ = room_ - old.room + found.room;
  usable_nodes_ = usable_nodes_ - (old.room.tasks > 0 ? 1 : 0) + (found.room.tasks > 0 ? 1 : 0);
  if (found.next_chance != old.next_chance && found.next_chance < kNever) chances_.emplace(found.next_chance, index);
  bounds_[index] = {std::move(found), start_};
}

bool Sweep::advance() {
  if (chances_.empty()) return false;
  start_ = chances_.top().first;
  while (!chances_.empty() && chances_.top().first == start_) {
    const std::size_t index = chances_.top().second;
    chances_.pop();
    if (bounds_[index].prospect.next_chance == start_) look_at(index);
  }
  return true;
}

bool Sweep::has_enough_room() {
  for (std::size_t index = 0; index < bounds_.size() && may_fit(); ++index) {
    if (bounds_[index].prospect.room.tasks > 0 && bounds_[index].as_of != start_) look_at(index);
  }
  return may_fit();
}

Supply Sweep::free_on(NodeId node) const {
  const std::vector<NodeId>& nodes = demand_.nodes->all;
  const Prospect& prospect =
      bounds_[static_cast<std::size_t>(std::ranges::lower_bound(nodes, node) - nodes.begin())].prospect;
  return prospect.room.tasks > 0 ? prospect.free : Supply{};
}

}  // namespace sluice
