#include <gtest/gtest.h>

#include "base/text.h"
#include "unit/store/world.h"

namespace sluice::testing {
namespace {

std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  return parse_number<std::uint32_t>(environment_variable(name).value_or("")).value_or(otherwise);
}

// SLUICE_FIRST_SEED=N SLUICE_SEEDS=1 replays a failure.
TEST(Crashes, NoJobIsLostOrRunTwiceAndTheStoreEqualsMemory) {
  constexpr int kSteps = 600;
  const std::uint32_t first = setting("SLUICE_FIRST_SEED", 1);
  const std::uint32_t seeds = setting("SLUICE_SEEDS", environment_variable("SLUICE_TEST_FULL") ? 2000 : 40);
  std::size_t runs = 0;
  std::size_t steps = 0;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    int step = 0;
    try {
      World world{seed};
      for (; step < kSteps; ++step) {
        world.step();
        // Half of the seeds let events gather unsettled, as they do during a commit.
        if (seed % 2 == 0) world.check_allocations();
      }
      world.wind_down();
      world.check_all_is_done();
      runs += world.runs_started();
      steps += world.steps_started();
    } catch (const std::exception& broken) {
      ADD_FAILURE() << "seed " << seed << ", step " << step << ": " << broken.what();
    }
  }
  EXPECT_GT(steps, 10 * seeds) << "too few steps ran for the test to mean much";
  EXPECT_GT(runs, 20 * seeds) << "too little ran for the test to mean much";
}

}  // namespace
}  // namespace sluice::testing
