#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "node/confine/cpu_dealer.h"
#include "node/confine/task_binding.h"

namespace sluice {
namespace {

using Ids = std::vector<std::uint32_t>;

struct Shape {
  std::uint32_t sockets = 1, cores = 1, threads = 1;
};

// Numbered as Linux does on x86: the first threads of all cores, then the second. Each socket is a NUMA node.
Topology machine_of(Shape shape) {
  Topology machine;
  const std::uint32_t cores = shape.sockets * shape.cores;
  for (std::uint32_t core = 0; core < cores; ++core) {
    for (std::uint32_t thread = 0; thread < shape.threads; ++thread)
      machine.cpus.push_back({thread * cores + core, core, core / shape.cores, core / shape.cores});
  }
  for (std::uint32_t socket = 0; socket < shape.sockets; ++socket) machine.domains.push_back(socket);
  return machine;
}

// The node at `place` among `count` that are all alike.
NodeCpus node_on(Shape machine, Shape stated, std::uint32_t place = 0, std::uint32_t count = 1) {
  const std::uint32_t cores = stated.sockets * stated.cores;
  pb::NodeSpec node;
  node.set_sockets(stated.sockets);
  node.set_cores_per_socket(stated.cores);
  node.set_threads_per_core(stated.threads);
  node.set_cpus(cores * stated.threads);
  pb::Tenancy tenancy;
  tenancy.set_cores_before(place * cores);
  tenancy.set_threads_before(place * node.cpus());
  tenancy.set_cores(count * cores);
  tenancy.set_threads(count * node.cpus());
  tenancy.set_most_threads_per_core(stated.threads);
  return {machine_of(machine), node, tenancy};
}

constexpr Shape kServer{2, 2, 2};

struct Step {
  std::uint32_t tasks = 1;
  std::uint32_t cpus_per_task = 1;
  std::string cpu_bind, distribution, hint, mem_bind;
  std::string cpu_ids = "0-7";
  std::string site_binding, site_fallback;
};

pb::Confinement confine(const Step& step, const NodeCpus& node) {
  pb::Launch launch;
  launch.mutable_share()->set_tasks(step.tasks);
  *launch.mutable_share()->mutable_cpu_ids() = pack(IndexSet::parse(step.cpu_ids, 100).value());
  pb::Binding& binding = *launch.mutable_binding();
  binding.set_cpus_per_task(step.cpus_per_task);
  binding.set_cpus(step.cpu_bind);
  binding.set_memory(step.mem_bind);
  binding.set_distribution(step.distribution);
  if (!step.hint.empty()) binding.set_hint(step.hint);
  pb::Welcome site;
  site.mutable_rules()->set_default_binding(step.site_binding);
  site.mutable_rules()->set_fallback_binding(step.site_fallback);
  bind_tasks(launch, site, node);
  return launch.confinement();
}

// Each task's CPUs, and after an @ its NUMA nodes.
std::string bound(const Step& step, const NodeCpus& node = node_on(kServer, kServer)) {
  const pb::Confinement confinement = confine(step, node);
  const auto digits = [](const auto& ids) {
    std::string text;
    for (const std::uint32_t id : ids) text += std::to_string(id);
    return text;
  };
  std::vector<std::string> tasks;
  for (const auto& task : confinement.tasks())
    tasks.push_back(digits(task.cpus()) + (task.memory_nodes().empty() ? "" : "@") + digits(task.memory_nodes()));
  return confinement.has_refusal() ? confinement.refusal() : join(tasks, " ");
}

TEST(Binding, TasksGetTheThreadsCoresOrSocketsThatTheyMatch) {
  EXPECT_EQ(bound({.tasks = 8}), "0 2 1 3 4 6 5 7");
  EXPECT_EQ(bound({.tasks = 4}), "04 26 15 37");
  EXPECT_EQ(bound({.tasks = 2}), "0145 2367");
  EXPECT_EQ(bound({.tasks = 4, .cpus_per_task = 2}), "04 26 15 37");
  EXPECT_EQ(bound({.tasks = 2, .cpus_per_task = 2}), "0145 2367");
}

TEST(Binding, TasksThatMatchNothingGetAllOfTheStep) {
  EXPECT_EQ(bound({.cpu_ids = "2-7"}), "123567");
  EXPECT_EQ(bound({.tasks = 3}), "01234567 01234567 01234567");
  EXPECT_EQ(bound({.tasks = 3, .site_fallback = "cores"}), "04 26 15");
}

TEST(Binding, TheDistributionOrdersSocketsAndCores) {
  EXPECT_EQ(bound({.tasks = 8, .distribution = "block:block"}), "0 4 1 5 2 6 3 7");
  EXPECT_EQ(bound({.tasks = 8, .distribution = "block:block:cyclic"}), "0 1 4 5 2 3 6 7");
  EXPECT_EQ(bound({.tasks = 4, .cpus_per_task = 2, .distribution = "*:fcyclic"}), "02 13 46 57");
}

TEST(Binding, NoMultithreadLeavesSecondThreadsIdle) {
  EXPECT_EQ(bound({.tasks = 4, .hint = "nomultithread"}), "0 2 1 3");
  EXPECT_EQ(bound({.hint = "nomultithread"}), "0123");
}

TEST(Binding, TheUserOverrulesTheSite) {
  EXPECT_EQ(bound({.site_binding = "cores"}), "04");
  EXPECT_EQ(bound({.cpu_bind = "threads", .site_binding = "cores"}), "0");
  EXPECT_EQ(bound({.tasks = 8, .cpu_bind = "none"}), "");
}

TEST(Binding, ListsStayWithinTheStep) {
  EXPECT_EQ(bound({.tasks = 3, .cpu_bind = "map_cpu:7,1"}), "7 1 7");
  EXPECT_EQ(bound({.cpu_bind = "mask_cpu:0xf", .cpu_ids = "0-1"}), "0");
  EXPECT_EQ(bound({.tasks = 2, .cpu_bind = "map_ldom:1,0"}), "2367 0145");
  EXPECT_EQ(bound({.cpu_bind = "map_cpu:1", .cpu_ids = "0-1"}),
            "CPU binding outside of job step allocation, allocated CPUs are: 0x11.");
}

TEST(Binding, MemoryFollowsTheTaskOrAList) {
  EXPECT_EQ(bound({.tasks = 4, .mem_bind = "local"}), "04@0 26@1 15@0 37@1");
  EXPECT_EQ(bound({.tasks = 2, .cpu_bind = "none", .mem_bind = "mask_mem:3,2"}), "@01 @1");
  EXPECT_EQ(bound({.mem_bind = "map_mem:2"}), "--mem-bind asks for the NUMA nodes 0x4, and there are only 0x3");
}

TEST(Binding, ACrowdedMachineIsBoundOnlyOnRequestAndThenEvenly) {
  const NodeCpus node = node_on({1, 2, 1}, {2, 4, 1});
  EXPECT_EQ(bound({.tasks = 8}, node), "");
  EXPECT_EQ(bound({.cpu_bind = "cores", .cpu_ids = "4"}, node), "01");
  EXPECT_EQ(bound({.tasks = 4, .cpu_bind = "cores"}, node), "0 1 0 1");
  EXPECT_EQ(bound({.tasks = 4, .cpu_bind = "map_cpu:0,2,4,6"}, node), "0 1 0 1");
}

Shape any_shape() { return {*rc::gen::inRange(1U, 4U), *rc::gen::inRange(1U, 6U), *rc::gen::inRange(1U, 4U)}; }

TEST(NodeCpus, NodesThatFitAMachineNeverShareACpu) {
  EXPECT_TRUE(rc::check([] {
    const Shape machine{*rc::gen::inRange(1U, 5U), *rc::gen::inRange(1U, 40U), *rc::gen::inRange(1U, 3U)};
    const Shape stated = any_shape();
    const std::uint32_t count = *rc::gen::inRange(1U, 4U);
    const std::size_t wanted = std::size_t{count} * stated.sockets * stated.cores * stated.threads;
    Cpus given;
    for (std::uint32_t place = 0; place < count; ++place) {
      const Cpus own = node_on(machine, stated, place, count).all();
      given.insert(given.end(), own.begin(), own.end());
    }
    RC_ASSERT(ids_of(given).size() == std::min(wanted, machine_of(machine).cpus.size()));
  }));
}

TEST(CpuDealer, NoCpuGetsTwoTasksMoreThanAnother) {
  EXPECT_TRUE(rc::check([] {
    using enum Distribution::Method;
    const Cpus cpus = machine_of(any_shape()).cpus;
    const auto method = rc::gen::element(kBlock, kCyclic, kFullyCyclic);
    const Deal deal{*rc::gen::inRange(1U, 60U), *rc::gen::inRange(1U, 5U), *method, *method};
    for (const std::vector<Cpus>& dealt : {deal_cpus(cpus, deal), deal_evenly(cpus, deal.tasks)}) {
      std::vector<int> load(cpus.size());
      for (const Cpus& task : dealt) {
        RC_ASSERT(!task.empty());
        for (const Cpu& cpu : task) ++load[cpu.id];
      }
      RC_ASSERT(std::ranges::max(load) - std::ranges::min(load) <= 1);
    }
  }));
}

}  // namespace
}  // namespace sluice
