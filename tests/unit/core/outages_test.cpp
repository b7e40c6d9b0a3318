#include <gtest/gtest.h>

#include "support/test_cluster.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;
using Change = pb::UpdateNodes;

TestCluster two_nodes(std::string_view settings) { return TestCluster{format("NodeName=n[1-2] CPUs=1\n{}", settings)}; }

TEST(Outages, ASilentNodeGoesDownOnTimeAndItsJobRunsElsewhere) {
  TestCluster cluster = two_nodes("");
  const JobId job = cluster.submit();
  cluster.lose_contact("n1");
  cluster.advance(299s);
  EXPECT_EQ(cluster.outage("n1"), "");
  EXPECT_EQ(cluster.cpus(job), "n1:1");
  cluster.advance(1s);
  EXPECT_EQ(cluster.outage("n1"), "down: Not responding");
  EXPECT_EQ(cluster.cpus(job), "n2:1");
}

TEST(Outages, EachSilenceIsTimedFromItsOwnStart) {
  TestCluster cluster = two_nodes("SlurmdTimeout=100");
  cluster.lose_contact("n1");
  cluster.advance(90s);
  cluster.reconnect("n1");
  cluster.lose_contact("n1");
  cluster.advance(99s);
  EXPECT_EQ(cluster.outage("n1"), "");
  cluster.advance(1s);
  cluster.change_node("n1", Change::RESUME);
  cluster.advance(99s);
  EXPECT_EQ(cluster.outage("n1"), "");
  cluster.advance(1s);
  EXPECT_EQ(cluster.outage("n1"), "down: Not responding");
}

TEST(Outages, ATimeoutOfZeroWaitsForEver) {
  TestCluster cluster = two_nodes("SlurmdTimeout=0");
  cluster.lose_contact("n1");
  cluster.advance(1000h);
  EXPECT_EQ(cluster.outage("n1"), "");
}

// What is left of each kind of outage once the node is back.
std::vector<std::string> outages_under(int return_to_service) {
  TestCluster cluster{format("NodeName=n[1-6] CPUs=1\nReturnToService={}", return_to_service)};
  cluster.change_node("n[3-4]", Change::DOWN);
  cluster.change_node("n5", Change::DRAIN);
  for (const char* node : {"n1", "n5", "n6"}) cluster.lose_contact(node);
  cluster.advance(1h);
  for (const char* node : {"n1", "n3"}) cluster.reconnect(node);
  for (const char* node : {"n2", "n4", "n5", "n6"}) cluster.reboot(node);
  std::vector<std::string> outages;
  for (const char* node : {"n1", "n2", "n3", "n4", "n5", "n6"}) outages.push_back(cluster.outage(node));
  return outages;
}

TEST(Outages, ReturnToServiceDecidesWhichNodesComeBack) {
  using Texts = std::vector<std::string>;
  const std::string rebooted = "down: Node unexpectedly rebooted";
  EXPECT_EQ(outages_under(0),
            (Texts{"down: Not responding", rebooted, "down: test", "down: test", "down drain: test", rebooted}));
  EXPECT_EQ(outages_under(1), (Texts{"", rebooted, "down: test", "down: test", "down drain: test", rebooted}));
  EXPECT_EQ(outages_under(2), (Texts{"", "", "down: test", "", "drain: test", ""}));
}

TEST(Outages, ARebootAfterTheClusterWasTakenDownIsExpected) {
  TestCluster cluster = two_nodes("");
  cluster.stop_jobs();
  cluster.advance(1h);
  cluster.reboot("n1");
  EXPECT_EQ(cluster.outage("n1"), "");
}

}  // namespace
}  // namespace sluice::testing
