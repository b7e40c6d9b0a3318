// What a node reads of the kernel's files, and writes to them.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "node/cgroup/hierarchies.h"
#include "node/confine/frequencies.h"
#include "node/measure/waits.h"

namespace sluice {
namespace {

TEST(OwnGroup, IsFoundThroughAMountThatShowsOnlyAPart) {
  const std::vector<Mount> mounts = parse_mounts(
      "30 1 0:30 /docker/ab /cg/memory rw - cgroup cgroup rw,memory\n"
      "31 1 0:31 / /cg/all\\040in\\040one rw shared:4 - cgroup2 cgroup2 rw\n"
      "32 1 0:32 / /cg/both rw - cgroup cgroup rw,cpuset,devices\n");
  const auto find = [&](std::string_view controller, std::string_view text) {
    return cgroup::find_own_group(controller, text, mounts).value_or("none");
  };
  EXPECT_EQ(find("memory", "4:memory:/docker/ab/x\n0::/\n"), "/cg/memory/x");
  EXPECT_EQ(find("memory", "4:memory:/docker/abc\n"), "none");
  EXPECT_EQ(find("", "4:memory:/docker/ab\n0::/\n"), "/cg/all in one");
  EXPECT_EQ(find("", "0::/../other\n"), "none");
  EXPECT_EQ(find("cpuset", "2:cpuset,devices:/\n"), "none");
}

TEST(Services, AreTheFarEndsOfConnectionsMadeFromHere) {
  const auto services = parse_services(
      "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
      "   0: 00000000:0016 00000000:0000 0A 0:0 00:0 0 0 0 11 1\n"
      "   1: 0100007F:0016 0100007F:C000 01 0:0 00:0 0 0 0 12 1\n"
      "   2: 0100007F:C001 070200C0:1538 01 0:0 00:0 0 0 0 13 1\n"
      "   0: 00000000000000000000000001000000:C002 00000000000000000000000001000000:01BB 01 0:0 00:0 0 0 0 14 1\n"
      "   1: 0000000000000000FFFF00000100007F:C003 0000000000000000FFFF00000100007F:0050 02 0:0 00:0 0 0 0 15 1\n");
  EXPECT_EQ(services,
            (std::map<std::uint64_t, std::string>{{13, "192.0.2.7:5432"}, {14, "[::1]:443"}, {15, "127.0.0.1:80"}}));
}

// CPUs 0 and 1 share a policy, and CPU 2 has no frequency to set.
class FakeCpus : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(root_.data()), nullptr);
    std::filesystem::create_directory(policy());
    for (const char* const cpu : {"/cpu0", "/cpu1"}) {
      std::filesystem::create_directory(root_ + cpu);
      std::filesystem::create_symlink("../policy0", root_ + cpu + "/cpufreq");
    }
    put("scaling_available_frequencies", "3000 2500 2000 1000 ");
    put("scaling_available_governors", "ondemand userspace performance");
    put("scaling_governor", "ondemand");
    put("scaling_min_freq", "1000");
    put("scaling_max_freq", "3000");
    put("scaling_setspeed", "<unsupported>");
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  [[nodiscard]] std::string policy() const { return root_ + "/policy0"; }
  [[nodiscard]] Frequencies agent() const { return {root_, root_ + "/records"}; }
  void put(std::string_view name, std::string_view text) const {
    ASSERT_TRUE(replace_file(path_from(policy(), name), text, 0600));
  }
  void set(const std::string& run, std::string_view request) const {
    ASSERT_TRUE(agent().set(run, std::vector{0U, 1U, 2U}, parse_frequency(request).value()));
  }
  [[nodiscard]] std::string state() const {
    return format("{} {}-{}", read_setting(policy(), "scaling_governor"), read_setting(policy(), "scaling_min_freq"),
                  read_setting(policy(), "scaling_max_freq"));
  }

 private:
  std::string root_ = testing::TempDir() + "sluice-cpus-XXXXXX";
};

TEST_F(FakeCpus, WhatWasThereBeforeTheFirstStepComesBackAfterTheLast) {
  set("first", "medium-highm1:performance");
  EXPECT_EQ(state(), "performance 2000-2500");
  set("second", "2100");
  EXPECT_EQ(state(), "userspace 1000-3000");
  EXPECT_EQ(read_setting(policy(), "scaling_setspeed"), "2500");

  agent().restore_all_but({"second"});
  EXPECT_EQ(state(), "userspace 1000-3000");
  agent().restore_all_but({});
  EXPECT_EQ(state(), "ondemand 1000-3000");
}

TEST_F(FakeCpus, WithoutTheUserspaceGovernorTheBoundsFixTheFrequency) {
  put("scaling_available_governors", "ondemand performance");
  set("step", "low");
  EXPECT_EQ(state(), "ondemand 1000-1000");
}

}  // namespace
}  // namespace sluice
