#include "model/binding.h"

#include <gtest/gtest.h>

#include "model/usage.h"

namespace sluice {
namespace {

using Ids = std::vector<std::uint32_t>;
using Method = Distribution::Method;

std::vector<Ids> ids_by_task(std::string_view text, std::uint32_t tasks) {
  const BindRequest request = parse_cpu_binding(text).value();
  std::vector<Ids> ids;
  for (const BindRequest::Entry* entry : request.entries_for(tasks)) ids.push_back(entry->ids);
  return ids;
}

std::string refusal(std::string_view text) {
  const Result<BindRequest> request = parse_cpu_binding(text);
  return request ? "accepted" : request.error().message;
}

TEST(Binding, AListRepeatsAndStartsOver) {
  EXPECT_EQ(ids_by_task("map_cpu:0x10*2,3", 4), (std::vector<Ids>{{16}, {16}, {3}, {16}}));
  EXPECT_EQ(ids_by_task("MASK_CPU:0x100000000000000001,c,v", 2), (std::vector<Ids>{{0, 68}, {2, 3}}));
  EXPECT_EQ(ids_by_task("map_cpu:1*4000000000", 2), (std::vector<Ids>{{1}, {1}}));
}

TEST(Binding, TheLastKindWinsAndFlagsStay) {
  const BindRequest request = parse_cpu_binding("v,map_cpu:1,core").value();
  EXPECT_EQ(request.word, "cores");
  EXPECT_TRUE(request.entries.empty());
  EXPECT_EQ(request.is_verbose, true);
  EXPECT_TRUE(parse_memory_binding("p,local")->only_prefers);
}

TEST(Binding, MistakesGetSlurmsWords) {
  EXPECT_EQ(refusal("prefer"), "unrecognized --cpu-bind argument \"prefer\"");
  EXPECT_EQ(refusal("map_cpu:"), "missing list for \"--cpu-bind=map_cpu:<list>\"");
  EXPECT_EQ(refusal("mask_cpu:zz"), "Failed to validate number: zz, the offending character is z");
  EXPECT_EQ(refusal("map_cpu:0*0"), "Invalid map_cpu multiplier: 0");
}

TEST(Distribution, HasThreeLevelsOrAPlane) {
  const Distribution levels = parse_distribution("*:Block:fcyclic,NoPack").value();
  EXPECT_EQ(std::tuple(levels.nodes, levels.sockets, levels.cores, levels.packs),
            std::tuple(Method::kUnstated, Method::kBlock, Method::kFullyCyclic, std::optional{false}));
  EXPECT_EQ(parse_distribution("plane=4")->plane_size, 4U);
  for (const char* const text : {"fcyclic", "block:arbitrary", "plane=0", "block,cyclic", "block:*:*:*"})
    EXPECT_FALSE(parse_distribution(text)) << text;
}

TEST(Frequency, ARangeMustRise) {
  EXPECT_EQ(parse_frequency("low-2400000:ondemand")->governor, "OnDemand");
  EXPECT_EQ(parse_frequency("HighM1")->fixed, FrequencyRequest::kSecondHighest);
  for (const char* const text : {"high-low", "2-1", "low:ondemand", "low-high:", "0", ""})
    EXPECT_FALSE(parse_frequency(text)) << text;
}

TEST(SampleIntervals, ABareNumberIsForTasks) {
  EXPECT_EQ(parse_sample_intervals("15")->task, 15U);
  EXPECT_FALSE(parse_sample_intervals("Task=5,energy=0")->asks_for_profiles);
  EXPECT_TRUE(parse_sample_intervals("network=5")->asks_for_profiles);
  EXPECT_FALSE(parse_sample_intervals("tasks=5"));
}

}  // namespace
}  // namespace sluice
