#include "node/gpu_variables.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "model/gres.h"
#include "model/job.h"
#include "node/confine/limits.h"

namespace sluice {
namespace {

// A step with GPUs 1 to 3 of four. The even ones are next to CPU 0, and the odd ones next to CPU 1.
class Step {
 public:
  explicit Step(std::string_view file_stem = "/dev/nvidia") {
    pb::Gres& kind = *launch.add_gpus();
    kind.set_count(4);
    for (const std::string_view name : kGpuVariables) kind.add_variables(std::string{name});
    for (std::uint32_t index = 0; index < 4; ++index) {
      pb::Gres::Device& device = *kind.add_devices();
      device.add_files(format("{}{}", file_stem, index));
      *device.mutable_near_cpus() = pack(*IndexSet::parse(std::to_string(index % 2), 2));
    }
    pb::GresShare& held = *launch.mutable_share()->add_gres();
    held.set_name("gpu");
    for (const std::uint32_t index : {1, 2, 3}) held.add_indices(index);
  }

  [[nodiscard]] std::string value(std::string_view name, std::uint32_t task = 0) const {
    const std::string entries = gpu_variables(launch, task).variables;
    for (const std::string_view entry : split(entries, std::string_view{"\0", 1})) {
      if (split_once(entry, '=').before == name)
        return entry == name ? "removed" : std::string{split_once(entry, '=').after};
    }
    return "left";
  }

  std::string seen_by_tasks(const std::string& binding, std::uint32_t tasks) {
    launch.mutable_binding()->set_gpus(binding);
    std::vector<std::string> lists;
    lists.reserve(tasks);
    for (std::uint32_t task = 0; task < tasks; ++task) lists.push_back(value(kCudaVariable, task));
    return join(lists, " ");
  }

  pb::Launch launch;
};

TEST(GpuVariables, CountFromZeroOnlyWhereTheOthersAreHidden) {
  Step step;
  EXPECT_EQ(step.value(kCudaVariable), "1,2,3");
  step.launch.mutable_confinement()->add_denied_devices();
  EXPECT_EQ(step.value(kCudaVariable), "0,1,2");
  EXPECT_EQ(step.value("SLURM_STEP_GPUS"), "1,2,3");
  EXPECT_EQ(step.seen_by_tasks("per_task:1", 3), "0 1 2");
}

TEST(GpuVariables, FollowTheBusAndNotTheFiles) {
  Step step;
  for (int index = 0; index < 4; ++index) step.launch.mutable_gpus(0)->mutable_devices(index)->set_number(3 - index);
  EXPECT_EQ(step.value(kCudaVariable), "0,1,2");
  EXPECT_EQ(step.value("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

TEST(GpuVariables, CountFromZeroSinceGpusThatAreNotListedAreHiddenToo) {
  for (const std::string_view name : {"nvidia", "renderD12"}) {
    std::string folder = ::testing::TempDir() + "gpusXXXXXX";
    ASSERT_NE(::mkdtemp(folder.data()), nullptr);
    const std::string stem = format("{}/{}", folder, name);
    // Their minor numbers are 5, 7, 8 and 9.
    for (const auto& [end, device] : {std::pair{"0", "zero"}, {"1", "full"}, {"2", "random"}, {"ctl", "urandom"}})
      ASSERT_EQ(::symlink(format("/dev/{}", device).c_str(), (stem + end).c_str()), 0);

    Step step{stem};
    pb::Gres& kind = *step.launch.mutable_gpus(0);
    kind.set_name("gpu");
    kind.mutable_devices()->DeleteSubrange(0, 1);
    kind.set_count(3);
    kind.mutable_devices(1)->set_number(2);
    kind.mutable_devices(1)->set_bus_id("2");
    step.launch.mutable_share()->mutable_gres(0)->mutable_indices()->Truncate(1);
    pb::NodeSpec node;
    *node.add_resources() = kind;
    deny_others_devices(step.launch, node);
    std::vector<std::uint32_t> denied;
    for (const auto& device : step.launch.confinement().denied_devices()) denied.push_back(device.minor_number());
    EXPECT_EQ(denied, (std::vector<std::uint32_t>{5, 7}));
    EXPECT_EQ(step.value(kCudaVariable), "0");
    std::filesystem::remove_all(folder);
  }
}

TEST(GpuVariables, DoNotFilterAmdDevicesTwice) {
  const Step step{"/dev/dri/renderD12"};
  EXPECT_EQ(step.value(kRocmVariable), "1,2,3");
  EXPECT_EQ(step.value(kCudaVariable), "0,1,2");
}

TEST(GpuVariables, AreRemovedOnlyOnANodeWithGpus) {
  Step step;
  step.launch.mutable_share()->clear_gres();
  EXPECT_EQ(step.value(kCudaVariable), "removed");
  step.launch.clear_gpus();
  EXPECT_EQ(step.value(kCudaVariable), "left");
  EXPECT_EQ(step.value("SLURM_GPUS_ON_NODE"), "removed");
}

TEST(GpuBinding, ListsAndCountsGoThroughTheStepsGpus) {
  Step step;
  EXPECT_EQ(step.seen_by_tasks("single:2", 7), "1 1 2 2 3 3 1");
  EXPECT_EQ(step.seen_by_tasks("map_gpu:2,0*2", 4), "3 1 1 3");
  EXPECT_EQ(step.seen_by_tasks("mask_gpu:0x5,2", 2), "1,3 2");
  step.launch.mutable_binding()->set_gpus_per_task(1);
  EXPECT_EQ(step.seen_by_tasks("", 2), "1 2");
  EXPECT_EQ(step.seen_by_tasks("none", 2), "1,2,3 1,2,3");
}

TEST(GpuBinding, TasksGetTheGpusNextToTheirCpus) {
  Step step;
  for (const std::uint32_t cpu : {0, 1, 0}) step.launch.mutable_confinement()->add_tasks()->add_cpus(cpu);
  EXPECT_EQ(step.seen_by_tasks("closest", 2), "2 1,3");
  EXPECT_EQ(step.seen_by_tasks("per_task:1", 3), "2 1 3");
}

}  // namespace
}  // namespace sluice
