#include <gtest/gtest.h>

#include "model/messages.h"
#include "support/test_cluster.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;

TEST(Backfill, ShortJobUsesTheGapWithoutDelayingTheWideJob) {
  TestCluster cluster{"NodeName=n[1-4] CPUs=8"};
  cluster.submit("--nodes=3 --exclusive --time=60");
  const JobId wide = cluster.submit("--nodes=4 --exclusive --time=30");
  const JobId slow = cluster.submit("--time=90");
  const JobId quick = cluster.submit("--time=45");

  EXPECT_EQ(cluster.state(quick), "RUNNING");
  EXPECT_EQ(cluster.state(wide), "Resources");
  EXPECT_EQ(cluster.state(slow), "Priority");
  cluster.advance(60min);
  EXPECT_EQ(cluster.state(wide), "RUNNING");
  EXPECT_EQ(cluster.state(slow), "Resources");
}

TEST(Backfill, EveryJobAheadIsProtectedAndNotOnlyTheFirst) {
  TestCluster cluster{"NodeName=n[1-3] CPUs=1"};
  cluster.submit("-N2 --time=10");
  cluster.submit("-N2 -w n[1-2] --time=10");
  cluster.submit("-N3 --time=10");
  EXPECT_EQ(cluster.state(cluster.submit("--time=21")), "Priority");
  EXPECT_EQ(cluster.state(cluster.submit("--time=20")), "RUNNING");
}

TEST(Backfill, JobsWithoutLimitsDoNotStarveAWideOne) {
  TestCluster cluster{"NodeName=n1 CPUs=2"};
  const JobId first = cluster.submit();
  const JobId wide = cluster.submit("-n2");
  EXPECT_EQ(cluster.state(cluster.submit()), "Priority");
  cluster.exit(first);
  EXPECT_EQ(cluster.state(wide), "RUNNING");
}

TEST(Backfill, CancellingTheJobAheadFreesTheOneBehind) {
  TestCluster cluster{"NodeName=n1 CPUs=2"};
  cluster.submit("--time=10");
  const JobId wide = cluster.submit("-n2 --time=10");
  const JobId behind = cluster.submit("--time=60");
  cluster.change(pb::ChangeJobs::CANCEL, wide);
  EXPECT_EQ(cluster.state(behind), "RUNNING");
}

TEST(Backfill, TimeMinCutsTheLimitToTheGap) {
  TestCluster cluster{"NodeName=n1 CPUs=2"};
  cluster.submit("--time=37");
  cluster.submit("-n2 --time=10");
  EXPECT_EQ(cluster.job(cluster.submit("--time=300 --time-min=5")).job->time_limit(), 37min);
}

TEST(Backfill, BuiltinStopsThePartitionAtTheFirstWaitingJob) {
  TestCluster cluster{"SchedulerType=sched/builtin\nNodeName=n1 CPUs=2"};
  cluster.submit("--time=60");
  cluster.submit("-n2");
  EXPECT_EQ(cluster.state(cluster.submit("--time=1")), "Priority");
}

TEST(Backfill, BuiltinGoesOnWhenTheFirstJobStartsInAnotherPartition) {
  TestCluster cluster{
      "SchedulerType=sched/builtin\nNodeName=n[1-2] CPUs=2\nPartitionName=high Nodes=n1 "
      "PriorityTier=2\nPartitionName=low Nodes=n2"};
  cluster.submit("-p high");
  const JobId blocker = cluster.submit("-p low");
  cluster.submit("-p high,low -n2");
  const JobId behind = cluster.submit("-p high");
  cluster.exit(blocker);
  cluster.advance(1s);
  EXPECT_EQ(cluster.state(behind), "RUNNING");
}

TEST(Backfill, ForecastsFollowTheLimitsOfTheJobsAhead) {
  TestCluster cluster{"NodeName=n1 CPUs=2"};
  cluster.submit("-n2 --time=30");
  const JobId first = cluster.submit("-n2 --time=60");
  const JobId second = cluster.submit("-n1 --time=10");
  cluster.advance(1s);
  EXPECT_EQ(cluster.job(first).forecast->start, kStartOfTests + 30min);
  EXPECT_EQ(cluster.job(second).forecast->start, kStartOfTests + 90min);
}

TEST(Order, JobsThatCannotUseNodesKeepThemFromNobody) {
  TestCluster cluster{"Licenses=solver:1\nNodeName=n[1-2] CPUs=2"};
  cluster.submit("-L solver");
  EXPECT_EQ(cluster.state(cluster.submit("-N2 -L solver")), "Licenses");
  cluster.change_node("n2", pb::UpdateNodes::DRAIN);
  const JobId wide = cluster.submit("-N2");
  EXPECT_EQ(cluster.state(wide), "ReqNodeNotAvail");
  EXPECT_EQ(cluster.state(cluster.submit()), "RUNNING");
  cluster.change_node("n2", pb::UpdateNodes::RESUME);
  EXPECT_EQ(cluster.state(wide), "Resources");
}

TEST(Order, HigherTiersGoFirstAndThenLowerNiceValues) {
  TestCluster cluster{
      "NodeName=n1 CPUs=1\nPartitionName=low Nodes=n1 Default=YES\nPartitionName=high Nodes=n1 PriorityTier=5"};
  const JobId blocker = cluster.submit();
  const JobId nice = cluster.submit("--nice=10");
  const JobId plain = cluster.submit();
  const JobId urgent = cluster.submit("-p high --nice=100");
  for (const auto& [ending, next] : {std::pair{blocker, urgent}, {urgent, plain}, {plain, nice}}) {
    cluster.exit(ending);
    EXPECT_EQ(cluster.state(next), "RUNNING");
  }
}

TEST(Order, AJobOfSeveralPartitionsTakesTheDefaultsOfTheOneThatStartsIt) {
  TestCluster cluster{
      "NodeName=n[1-2] CPUs=1\nPartitionName=a Nodes=n1 MaxTime=60 Default=YES\nPartitionName=b Nodes=n2 MaxTime=5"};
  cluster.submit();
  const JobPtr job = cluster.job(cluster.submit("-p a,b")).job;
  EXPECT_EQ(job->partition(), "b");
  EXPECT_EQ(job->time_limit(), 5min);
}

TEST(Placement, TasksAreLaidOutAsInSlurm) {
  const auto layout = [](std::string_view options) {
    TestCluster cluster{"NodeName=n[1-4] CPUs=8"};
    return cluster.cpus(cluster.submit(options));
  };
  EXPECT_EQ(layout("-N2 -n4"), "n1:3 n2:1");
  EXPECT_EQ(layout("-n10"), "n1:8 n2:2");
  EXPECT_EQ(layout("-N2-3 -n4"), "n1:2 n2:1 n3:1");
  EXPECT_EQ(layout("-N2-3 --use-min-nodes"), "n1:1 n2:1");
  EXPECT_EQ(layout("-n3 --spread-job"), "n1:1 n2:1 n3:1");
  EXPECT_EQ(layout("-n5 -c3"), "n1:6 n2:6 n3:3");
  EXPECT_EQ(layout("-O -n20 -N2"), "n1:1 n2:1");
  EXPECT_EQ(layout("--mincpus=3"), "n1:3");
  EXPECT_EQ(layout("-w n[2-3] -N3"), "n1:1 n2:1 n3:1");
  EXPECT_EQ(layout("-w n[2-3] -N1"), "n2:1");
}

TEST(Placement, CoresAreGivenWhole) {
  TestCluster cluster{"NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2"};
  EXPECT_EQ(cluster.cpus(cluster.submit("-n3")), "n1:4");
  EXPECT_EQ(cluster.cpus(cluster.submit("-n3 --threads-per-core=1")), "n1:6");
  EXPECT_EQ(cluster.cpus(cluster.submit("-n2 --ntasks-per-core=1")), "n1:4");
}

TEST(Placement, MemoryAboveTheLimitPerCpuBringsMoreCpus) {
  TestCluster cluster{"MaxMemPerCPU=1000\nSelectTypeParameters=CR_Core_Memory\nNodeName=n1 CPUs=16"};
  EXPECT_EQ(cluster.cpus(cluster.submit("--mem=2500")), "n1:3");
  EXPECT_EQ(cluster.cpus(cluster.submit("-n2 --mem-per-cpu=2000")), "n1:4");
}

TEST(Placement, FeaturesWeightsAndNeighbours) {
  constexpr std::string_view kNodes =
      "NodeName=n1 CPUs=1 Features=a,r1 Weight=9\nNodeName=n2 CPUs=1 Features=a,r2\n"
      "NodeName=n3 CPUs=1 Features=b,r1\nNodeName=n4 CPUs=1 Features=b,r2\nNodeName=n5 CPUs=1 Features=c,r2";
  const auto nodes = [&](std::string_view options) {
    TestCluster cluster{kNodes};
    return cluster.job(cluster.submit(options)).job->record.run().node_list();
  };
  EXPECT_EQ(nodes("-C a"), "n2");
  EXPECT_EQ(nodes("-C (a|c)&r2 -N2"), "n[2,5]");
  EXPECT_EQ(nodes("-C [r1|r2] -N3"), "n[2,4-5]");
  EXPECT_EQ(nodes("-C a*2&c*1 -N3"), "n[1-2,5]");
  EXPECT_EQ(nodes("--prefer=c"), "n5");
  EXPECT_EQ(nodes("-N2 -C r2 --contiguous"), "n[4-5]");
}

TEST(Admission, WhatCanNeverRunIsRefusedWithTheLimitThatItBreaks) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=4 RealMemory=1000 Features=a"};
  EXPECT_EQ(cluster.refusal("-N3").hint, "partition all has only 2 nodes");
  EXPECT_EQ(cluster.refusal("-n9").hint, "partition all has only 8 CPUs");
  EXPECT_EQ(cluster.refusal("-c5").hint, "the largest node that it may use has 4 CPUs");
  EXPECT_EQ(cluster.refusal("--mem=2G").hint, "the largest node that it may use has 1000 MB");
  EXPECT_EQ(cluster.refusal("-C a&(a").message, message::kBadFeature);
  EXPECT_EQ(cluster.refusal("--nice=-5").message, message::kAccessDenied);
  EXPECT_TRUE(cluster.refusal("-J " + std::string(2000, 'x')).message.contains("at most 1024 bytes"));
  EXPECT_EQ(cluster.queue(), "");
}

TEST(Admission, AJobOverAPartitionsLimitWaitsUnlessLimitsAreEnforced) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL Default=YES MaxTime=10 MaxNodes=1"};
  EXPECT_EQ(cluster.state(cluster.submit("--time=11")), "PartitionTimeLimit");
  EXPECT_EQ(cluster.state(cluster.submit("-N2")), "PartitionNodeLimit");
}

}  // namespace
}  // namespace sluice::testing
