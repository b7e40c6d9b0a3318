// How much of one node is in use, from now on, as a step function. It knows nothing of jobs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace sluice {

struct Resources {
  std::int64_t cpus = 0;
  std::int64_t memory = 0;

  friend bool operator==(Resources, Resources) = default;
  friend Resources operator+(Resources left, Resources right) {
    return {left.cpus + right.cpus, left.memory + right.memory};
  }
  friend Resources operator-(Resources amount) { return {-amount.cpus, -amount.memory}; }
  friend Resources operator-(Resources left, Resources right) { return left + -right; }
  [[nodiscard]] bool covers(Resources other) const { return cpus >= other.cpus && memory >= other.memory; }
};

inline constexpr Time kAlways = Time::min();

// Of Resources, or of one count.
template <class Amount>
class Timeline {
 public:
  // Adds the amount over [from, until). Adding its negative takes it away again.
  void add(Time from, Time until, Amount amount);

  struct Window {
    Amount peak;        // The most of each resource that is in use at any moment of the window.
    Time next_chance;   // A window that starts before this is no better. kNever if none is.
    std::size_t steps;  // How many were read.
  };
  // Looks at [from, until). A window is useless to the caller if more than `tolerable` is in use at any moment.
  [[nodiscard]] Window look(Time from, Time until, Amount tolerable) const;

  [[nodiscard]] std::size_t size() const { return steps_.size(); }

 private:
  struct Step {
    Time from;
    Amount used;
  };

  [[nodiscard]] std::size_t step_at(Time time) const;
  std::size_t split_at(Time time);
  void merge_with_previous(std::size_t step);

  std::vector<Step> steps_{{kAlways, {}}};
};

extern template class Timeline<Resources>;
extern template class Timeline<std::int64_t>;

}  // namespace sluice
