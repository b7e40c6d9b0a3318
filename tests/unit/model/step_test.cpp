#include "model/step.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "model/file_pattern.h"

namespace sluice {
namespace {

using Ranks = std::vector<std::vector<std::uint32_t>>;

Ranks ranks_of(const std::vector<std::uint32_t>& tasks, const char* distribution) {
  pb::Step step;
  step.mutable_binding()->set_distribution(distribution);
  for (const std::uint32_t count : tasks) step.add_shares()->set_tasks(count);
  return ranks_by_share(step);
}

TEST(Ranks, AreDealtAsTheDistributionSays) {
  EXPECT_EQ(ranks_of({3, 2}, ""), (Ranks{{0, 1, 2}, {3, 4}}));
  EXPECT_EQ(ranks_of({4, 1}, "cyclic:block"), (Ranks{{0, 2, 3, 4}, {1}}));
  EXPECT_EQ(ranks_of({3, 4}, "plane=2"), (Ranks{{0, 1, 4}, {2, 3, 5, 6}}));
}

TEST(Ranks, EachIsOnOneNodeAndEachNodeHasItsCount) {
  EXPECT_TRUE(rc::check([] {
    const auto tasks = *rc::gen::container<std::vector<std::uint32_t>>(rc::gen::inRange(1U, 9U));
    const Ranks ranks = ranks_of(tasks, *rc::gen::element<const char*>("block", "cyclic", "plane=3"));
    std::vector<std::uint32_t> all;
    for (std::size_t node = 0; node < tasks.size(); ++node) {
      RC_ASSERT(ranks[node].size() == tasks[node]);
      RC_ASSERT(std::ranges::is_sorted(ranks[node]));
      all.insert(all.end(), ranks[node].begin(), ranks[node].end());
    }
    std::vector<std::uint32_t> expected(all.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(all);
    RC_ASSERT(all == expected);
  }));
}

TEST(FilePatterns, NameStepsAndTasks) {
  const PatternValues task{.job = 12, .step = 3, .job_name = "50%t", .node = "n2", .node_number = 1, .task = 7};
  EXPECT_EQ(expand_pattern("%x-%J-%2s-%N-%n-%3t%%", task, "/work"), "/work/50%t-12.3-03-n2-1-007%");
  EXPECT_TRUE(differs_by_task("out.%2t"));
  EXPECT_TRUE(differs_by_task("%N/out"));
  EXPECT_FALSE(differs_by_task("out.%j.%s.%%t"));
}

}  // namespace
}  // namespace sluice
