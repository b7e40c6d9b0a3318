// What is kept of where a detected GPU lies.
#include <gtest/gtest.h>

#include "base/format.h"
#include "config/load.h"
#include "model/job.h"

namespace sluice {
namespace {

// The CPUs next to the GPU, or the finding, on a machine of four cores and eight threads.
std::string near_cpus(std::string_view counts) {
  pb::NodeSpec machine;
  machine.set_name("x");
  machine.set_cpus(8);
  machine.set_sockets(2);
  machine.set_cores_per_socket(2);
  machine.set_threads_per_core(2);
  machine.set_memory(1000);
  pb::Gres& gpu = *machine.add_resources();
  gpu.set_name("gpu");
  gpu.set_count(1);
  gpu.add_variables("CUDA_VISIBLE_DEVICES");
  gpu.add_devices()->add_files("/dev/nvidia0");
  *gpu.mutable_devices(0)->mutable_near_cpus() = pack(*IndexSet::parse("4-7", 8));
  const LoadedConfig loaded =
      parse_config(format("NodeName=x {} Gres=gpu:1\nPartitionName=p Nodes=x", counts), "slurm.conf", machine).value();
  for (const Finding& finding : loaded.findings) {
    if (finding.message.contains("GPUs")) return finding.message;
  }
  return unpack(loaded.config.nodes[0].resources(0).devices(0).near_cpus()).to_string();
}

TEST(DetectedNearness, IsKeptForTheSameCoresOrThreadsAndOtherwiseReported) {
  EXPECT_EQ(near_cpus("CPUs=8"), "4-7");
  EXPECT_EQ(near_cpus("CPUs=4"), "2-3");
  EXPECT_EQ(
      near_cpus("CPUs=6"),
      "slurm.conf gives the node 6 CPUs in 6 cores, but this machine has 8 in 4; jobs do not get the CPUs next to "
      "their GPUs unless gres.conf has Cores");
}

}  // namespace
}  // namespace sluice
