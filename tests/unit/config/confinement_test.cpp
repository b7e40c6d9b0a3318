#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.h"
#include "config/load.h"

namespace sluice {
namespace {

Result<LoadedConfig> parse(std::string_view slurm_conf, std::string_view cgroup_conf) {
  std::string folder = testing::TempDir() + "sluice-conf-XXXXXX";
  const std::string path = path_from(::mkdtemp(folder.data()), "cgroup.conf");
  TRY(replace_file(path, cgroup_conf, 0600));
  Result<LoadedConfig> loaded = parse_config(slurm_conf, path_from(folder, "slurm.conf"), {});
  ::unlink(path.c_str());
  ::rmdir(folder.c_str());
  return loaded;
}

pb::ConfinementRules rules(std::string_view slurm_conf, std::string_view cgroup_conf = "") {
  return parse(slurm_conf, cgroup_conf).value().config.confinement;
}

TEST(Confinement, MemoryIsLimitedWhereItIsConsumedOrAskedFor) {
  constexpr std::string_view kNotConsumed = "SelectTypeParameters=CR_Core ";
  EXPECT_TRUE(rules("").limits_memory());
  EXPECT_FALSE(rules("", "constrainramspace=no").limits_memory());
  EXPECT_FALSE(rules(kNotConsumed).limits_memory());
  EXPECT_TRUE(rules(kNotConsumed, "ConstrainRAMSpace=yes").limits_memory());
  EXPECT_TRUE(rules(kNotConsumed, "ConstrainRAMSpace=no\nConstrainSwapSpace=yes").limits_memory());
  EXPECT_TRUE(rules(format("{}JobAcctGatherParams=OverMemoryKill", kNotConsumed)).limits_memory());
}

TEST(Confinement, WithNoTaskPluginCoresAreFreeUnlessCgroupConfSaysOtherwise) {
  EXPECT_TRUE(rules("TaskPlugin=task/affinity").limits_cores());
  EXPECT_FALSE(rules("TaskPlugin=task/none").limits_cores());
  EXPECT_TRUE(rules("TaskPlugin=task/none").limits_devices());
  EXPECT_TRUE(rules("TaskPlugin=task/none", "ConstrainCores=yes").limits_cores());
}

TEST(Confinement, DefaultBindingsBecomeValuesOfCpuBind) {
  const Config config =
      parse("TaskPluginParam=Cores,Verbose\nNodeName=n CpuBind=ldom\nPartitionName=p CpuBind=thread", "")->config;
  EXPECT_EQ(config.confinement.default_binding(), "cores,verbose");
  EXPECT_EQ(config.nodes.at(0).cpu_binding(), "ldoms");
  EXPECT_EQ(config.partitions.at(0).cpu_binding(), "threads");
}

TEST(Confinement, MistakesInCgroupConfNameTheLine) {
  const auto error = [](std::string_view text) { return parse("", text).error().message; };
  EXPECT_TRUE(error("\nConstrainCore=yes")
                  .ends_with("cgroup.conf:2: unknown key 'ConstrainCore'; did you mean ConstrainCores?"));
  EXPECT_TRUE(error("AllowedRAMSpace=nan").contains("cgroup.conf:1: AllowedRAMSpace=nan: expected a percentage"));
}

}  // namespace
}  // namespace sluice
