#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/text.h"
#include "model/messages.h"
#include "support/test_cluster.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;

JobId component(JobId first, std::uint32_t offset) { return JobId{raw(first) + offset}; }

TEST(HetJobs, AFlexibleComponentLeavesAnotherTheOnlyNodeThatItCanUse) {
  TestCluster cluster{"NodeName=n1 CPUs=8\nNodeName=n2 CPUs=2"};
  const JobId job = cluster.submit("-n1 : -c8");
  EXPECT_EQ(cluster.cpus(job), "n2:1");
  EXPECT_EQ(cluster.cpus(component(job, 1)), "n1:8");
}

TEST(HetJobs, AreRefusedIfTheyCouldNeverFitTogether) {
  TestCluster cluster{"Licenses=solver:2\nNodeName=n[1-2] CPUs=8"};
  EXPECT_EQ(cluster.refusal("-N2 : -n1").message, message::kNoSuchNodes);
  EXPECT_EQ(cluster.refusal("-w n1 : -w n1").message, message::kNoSuchNodes);
  EXPECT_EQ(cluster.refusal("-L solver:2 : -L solver").message, message::kBadLicense);
  EXPECT_EQ(cluster.queue(), "");
}

TEST(HetJobs, HoldTheirPlansInEveryPartitionAndLetShortJobsPass) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=1\nPartitionName=a Nodes=n1 Default=YES\nPartitionName=b Nodes=n2"};
  cluster.submit("-p a -t 60");
  const JobId job = cluster.submit("-p a -t 10 : -p b -t 10");
  const JobId slow = cluster.submit("-p b -t 90");
  const JobId quick = cluster.submit("-p b -t 30");
  EXPECT_EQ(cluster.state(component(job, 1)), "Resources");
  EXPECT_EQ(cluster.state(quick), "RUNNING");

  cluster.advance(60min);
  EXPECT_EQ(cluster.state(job), "RUNNING");
  EXPECT_EQ(cluster.state(component(job, 1)), "RUNNING");
  EXPECT_EQ(cluster.state(slow), "Resources");
}

TEST(HetJobs, KeepNoNodesFromOthersWhileOneComponentCannotStart) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=1"};
  cluster.change_node("n2", pb::UpdateNodes::DRAIN);
  const JobId job = cluster.submit("-n1 : -n1");
  EXPECT_EQ(cluster.state(job), "ReqNodeNotAvail");
  EXPECT_EQ(cluster.state(cluster.submit()), "RUNNING");
}

TEST(HetJobs, EndTogetherIfOneCanNeverStart) {
  TestCluster cluster{"NodeName=n[1-3] CPUs=1"};
  const JobId first = cluster.submit();
  const JobId job = cluster.submit(format("-n1 : --kill-on-invalid-dep=yes -d afterok:{}", raw(first)));
  cluster.exit(first, 1);
  EXPECT_EQ(cluster.state(job), "CANCELLED");
}

TEST(HetJobs, AsSingletonsDoNotWaitForThemselves) {
  TestCluster cluster{"NodeName=n[1-4] CPUs=1"};
  const std::string options = "-J one -d singleton : -J one -d singleton";
  EXPECT_EQ(cluster.state(cluster.submit(options)), "RUNNING");
  EXPECT_EQ(cluster.state(cluster.submit(options)), "Dependency");
}

TEST(HetJobs, GetIdsInARowWhereIdsWrapRound) {
  TestCluster cluster{"FirstJobId=1\nMaxJobId=4\nMinJobAge=2\nNodeName=n[1-3] CPUs=1"};
  for (int count = 0; count < 3; ++count) cluster.exit(cluster.submit());
  cluster.advance(1min);
  cluster.submit("-n1 : -n1");
  EXPECT_EQ(cluster.queue(), "1+0:R 1+1:R");
}

// Each job is a list of components, each with a width and a length.
TEST(HetJobs, AllStartAtOneMomentOnNodesOfTheirOwn) {
  EXPECT_TRUE(rc::check([] {
    TestCluster cluster{"MinJobAge=100000\nNodeName=n[1-6] CPUs=2"};
    std::vector<std::pair<JobId, std::size_t>> jobs;
    for (int count = *rc::gen::inRange(1, 12); count > 0; --count) {
      std::vector<std::string> parts(*rc::gen::inRange<std::size_t>(1, 4));
      for (std::string& part : parts) {
        part = format("-N{} -c{} -t{}", *rc::gen::inRange(1, 3), *rc::gen::inRange(1, 3), *rc::gen::inRange(1, 30));
      }
      jobs.emplace_back(cluster.submit(join(parts, " : ")), parts.size());
    }
    cluster.advance(12 * 30min);

    for (const auto& [first, size] : jobs) {
      std::set<std::string> nodes;
      for (std::uint32_t offset = 0; offset < size; ++offset) {
        const JobPtr job = cluster.job(component(first, offset)).job;
        RC_ASSERT(job->record.has_run());
        RC_ASSERT(job->record.run().start_time() == cluster.job(first).job->record.run().start_time());
        for (const pb::Share& share : job->record.run().shares()) RC_ASSERT(nodes.insert(share.node()).second);
      }
    }
  }));
}

}  // namespace
}  // namespace sluice::testing
