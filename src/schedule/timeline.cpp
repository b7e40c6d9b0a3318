#include "schedule/timeline.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace sluice {
namespace {

std::array<std::int64_t*, 2> parts_of(Resources& amount) { return {&amount.cpus, &amount.memory}; }
std::array<std::int64_t*, 1> parts_of(std::int64_t& amount) { return {&amount}; }

}  // namespace

template <class Amount>
std::size_t Timeline<Amount>::step_at(Time time) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(steps_, time, {}, &Step::from) - steps_.begin()) - 1;
}

template <class Amount>
std::size_t Timeline<Amount>::split_at(Time time) {
  const std::size_t step = step_at(time);
  if (steps_[step].from == time) return step;
  steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(step) + 1, {time, steps_[step].used});
  return step + 1;
}

template <class Amount>
void Timeline<Amount>::merge_with_previous(std::size_t step) {
  if (step > 0 && steps_[step].used == steps_[step - 1].used) {
    steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(step));
  }
}

template <class Amount>
void Timeline<Amount>::add(Time from, Time until, Amount amount) {
  if (from >= until) return;
  const std::size_t first = split_at(from);
  const std::size_t end = split_at(until);
  for (std::size_t step = first; step < end; ++step) steps_[step].used = steps_[step].used + amount;
  merge_with_previous(end);
  merge_with_previous(first);
}

template <class Amount>
Timeline<Amount>::Window Timeline<Amount>::look(Time from, Time until, Amount tolerable) const {
  const std::size_t first = step_at(from);
  Amount peak = steps_[first].used;
  const auto peaks = parts_of(peak);
  const auto limits = parts_of(tolerable);
  std::array<std::size_t, std::tuple_size_v<decltype(peaks)>> last_peaks{};
  std::size_t past_last_intolerable = 0;
  std::size_t step = first;
  do {
    Amount used = steps_[step].used;
    const auto parts = parts_of(used);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (*parts[part] >= *peaks[part]) std::tie(*peaks[part], last_peaks[part]) = std::pair{*parts[part], step};
      if (*parts[part] > *limits[part]) past_last_intolerable = step + 1;
    }
    ++step;
  } while (step < steps_.size() && steps_[step].from < until);

  // A later window is better only once it has left a peak behind, and useful only past every intolerable step.
  const std::size_t next = std::max(std::ranges::min(last_peaks) + 1, past_last_intolerable);
  return {.peak = peak, .next_chance = next < steps_.size() ? steps_[next].from : kNever, .steps = step - first};
}

template class Timeline<Resources>;
template class Timeline<std::int64_t>;

}  // namespace sluice
