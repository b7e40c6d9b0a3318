#include "model/step.h"

#include <algorithm>
#include <numeric>

#include "base/format.h"
#include "model/binding.h"

namespace sluice {

std::uint32_t task_count(const pb::Step& step) {
  std::uint32_t tasks = 0;
  for (const pb::Share& share : step.shares()) tasks += share.tasks();
  return tasks;
}

std::vector<std::vector<std::uint32_t>> ranks_by_share(const pb::Step& step) {
  std::vector<std::vector<std::uint32_t>> ranks(static_cast<std::size_t>(step.shares_size()));
  std::uint32_t next = 0;
  for (const std::uint32_t share : step.share_of_task()) ranks.at(share).push_back(next++);
  if (next > 0) return ranks;

  // Ranks are dealt round the nodes, so many at a time.
  const Distribution distribution = parse_distribution(step.binding().distribution()).value_or(Distribution{});
  std::uint32_t hand = distribution.nodes == Distribution::Method::kCyclic ? 1 : UINT32_MAX;
  if (distribution.plane_size > 0) hand = distribution.plane_size;
  std::vector<std::size_t> hungry(ranks.size());
  std::iota(hungry.begin(), hungry.end(), 0);
  const auto lacks = [&](std::size_t share) {
    return step.shares(static_cast<int>(share)).tasks() - ranks[share].size();
  };
  while (!hungry.empty()) {
    for (const std::size_t share : hungry) {
      for (std::size_t left = std::min<std::size_t>(hand, lacks(share)); left > 0; --left)
        ranks[share].push_back(next++);
    }
    std::erase_if(hungry, [&](std::size_t share) { return lacks(share) == 0; });
  }
  return ranks;
}

std::string step_label(const pb::RunId& id) {
  return id.has_step() ? format("{}.{}", id.job(), id.step()) : format("{}.batch", id.job());
}

}  // namespace sluice
