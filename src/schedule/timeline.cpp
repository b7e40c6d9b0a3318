#include "schedule/timeline.h"

#include <algorithm>
#include <tuple>

namespace sluice {

std::size_t Timeline::step_at(Time time) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(steps_, time, {}, &Step::from) - steps_.begin()) - 1;
}

std::size_t Timeline::split_at(Time time) {
  const std::size_t step = step_at(time);
  if (steps_[step].from == time) return step;
  steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(step) + 1, {time, steps_[step].used});
  return step + 1;
}

void Timeline::merge_with_previous(std::size_t step) {
  if (step > 0 && steps_[step].used == steps_[step - 1].used) {
    steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(step));
  }
}

void Timeline::add(Time from, Time until, Resources amount) {
  if (from >= until) return;
  const std::size_t first = split_at(from);
  const std::size_t end = split_at(until);
  for (std::size_t step = first; step < end; ++step) steps_[step].used = steps_[step].used + amount;
  merge_with_previous(end);
  merge_with_previous(first);
}

Timeline::Window Timeline::look(Time from, Time until, Resources tolerable) const {
  const std::size_t first = step_at(from);
  Resources peak = steps_[first].used;
  std::size_t last_cpu_peak = first;
  std::size_t last_memory_peak = first;
  std::size_t past_last_intolerable = 0;
  std::size_t step = first;
  do {
    const Resources used = steps_[step].used;
    if (used.cpus >= peak.cpus) std::tie(peak.cpus, last_cpu_peak) = std::pair{used.cpus, step};
    if (used.memory >= peak.memory) std::tie(peak.memory, last_memory_peak) = std::pair{used.memory, step};
    ++step;
    if (!tolerable.covers(used)) past_last_intolerable = step;
  } while (step < steps_.size() && steps_[step].from < until);

  // A later window is better only once it has left a peak behind, and useful only past every intolerable step.
  const std::size_t next = std::max(std::min(last_cpu_peak, last_memory_peak) + 1, past_last_intolerable);
  return {.peak = peak, .next_chance = next < steps_.size() ? steps_[next].from : kNever, .steps = step - first};
}

}  // namespace sluice
