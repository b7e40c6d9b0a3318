#include <gtest/gtest.h>

#include "model/messages.h"
#include "support/test_cluster.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;
using Verb = pb::ChangeJobs;

constexpr std::string_view kOneNode = "NodeName=n1 CPUs=8";

TEST(Arrays, AMillionTasksStayOneRecord) {
  TestCluster cluster{"NodeName=n1 CPUs=2"};
  cluster.submit("-a 0-999999");
  cluster.change(Verb::CANCEL, "1_[10-899999]");
  EXPECT_EQ(cluster.queue(), "1_0:R 1_1:R 1_[2-9,900000-999999]:PD");
}

TEST(Arrays, RequeuedTasksShareTheThrottleWithTheRest) {
  TestCluster cluster{kOneNode};
  cluster.submit("-a 1-5%2");
  cluster.change(Verb::REQUEUE_HOLD, "1_1");
  cluster.change(Verb::RELEASE, "1_1");
  EXPECT_EQ(cluster.queue(), "1_1:PD 1_2:R 1_3:R 1_[4-5%2]:PD");
  cluster.exit("1_2");
  EXPECT_EQ(cluster.queue(), "1_1:R 1_3:R 1_[4-5%2]:PD");
}

TEST(Arrays, APartThatIsTreatedAlikeStaysOneRecord) {
  TestCluster cluster{"NodeName=n1 CPUs=1"};
  cluster.submit("-a 0-999999");
  cluster.change(Verb::HOLD, "1_[1-499999]");
  cluster.exit("1_0");
  EXPECT_EQ(cluster.queue(), "1_500000:R 1_[1-499999]:PD 1_[500001-999999]:PD");
}

TEST(Dependencies, TasksWhoseCounterpartsEndAlikeStayOneRecord) {
  TestCluster cluster{"NodeName=n1 CPUs=1"};
  cluster.submit("-a 0-999999");
  cluster.submit("-a 0-999999 -d aftercorr:1");
  cluster.change(Verb::CANCEL, "1_[1-999999]");
  EXPECT_EQ(cluster.queue(), "1_0:R 3_[0]:PD 3_[1-999999]:PD");
  EXPECT_EQ(cluster.job("3_5").reason, pb::REASON_DEPENDENCY_NEVER_SATISFIED);
  cluster.exit("1_0");
  EXPECT_EQ(cluster.queue(), "3_0:R 3_[1-999999]:PD");
}

TEST(Dependencies, ADelayCountsFromTheOtherJobsStart) {
  TestCluster cluster{kOneNode};
  cluster.submit();
  cluster.advance(4min);
  const JobId delayed = cluster.submit("-d after:1+10");
  cluster.advance(6min - 1s);
  EXPECT_EQ(cluster.state(delayed), "Dependency");
  cluster.advance(1s);
  EXPECT_EQ(cluster.state(delayed), "RUNNING");
}

TEST(Dependencies, ARequeuedJobHasNotEnded) {
  TestCluster cluster{kOneNode};
  const JobId first = cluster.submit();
  const JobId second = cluster.submit("-d afterany:1");
  cluster.change(Verb::REQUEUE, first);
  EXPECT_EQ(cluster.state(first), "RUNNING");
  EXPECT_EQ(cluster.state(second), "Dependency");
}

TEST(Dependencies, AnArrayRemembersTheFailureOfATaskThatIsForgotten) {
  TestCluster cluster{"MinJobAge=10\nNodeName=n1 CPUs=8"};
  cluster.submit("-a 1-2");
  cluster.exit("1_1", 3);
  cluster.advance(1min);
  const JobId whole = cluster.submit("-d afterok:1");
  const JobId by_task = cluster.submit("-a 1-2 -d aftercorr:1");
  cluster.exit("1_2");
  EXPECT_EQ(cluster.state(whole), "DependencyNeverSatisfied");
  EXPECT_EQ(cluster.job(format("{}_1", raw(by_task))).reason, pb::REASON_DEPENDENCY_NEVER_SATISFIED);
  EXPECT_TRUE(cluster.job(format("{}_2", raw(by_task))).job->is_on_nodes());
}

TEST(Dependencies, AForgottenJobHasEndedButHowIsNotGuessed) {
  TestCluster cluster{"MinJobAge=10\nNodeName=n1 CPUs=8"};
  cluster.exit(cluster.submit());
  cluster.advance(1min);
  EXPECT_EQ(cluster.refusal("-d afterok:1").message, message::kBadDependency);
  EXPECT_EQ(cluster.state(cluster.submit("-d afterany:1")), "RUNNING");
}

TEST(Dependencies, ALongChainIsCancelledWithoutRecursion) {
  TestCluster cluster{kOneNode};
  const JobId first = cluster.submit();
  for (int job = 1; job < 3000; ++job) cluster.submit(format("--kill-on-invalid-dep=yes -d afterok:{}", job));
  cluster.exit(first, 1);
  EXPECT_EQ(cluster.queue(), "");
}

TEST(Deadline, AJobThatCanNoLongerMeetItIsRemoved) {
  TestCluster cluster{"NodeName=n1 CPUs=1"};
  cluster.submit();
  const JobId late = cluster.submit("--time=10 --deadline=now+30minutes");
  cluster.advance(20min);
  EXPECT_EQ(cluster.state(late), "Resources");
  cluster.advance(1s);
  EXPECT_EQ(cluster.state(late), "DEADLINE");
}

TEST(Suspension, StopsTheClockAndFreesTheCpus) {
  TestCluster cluster{"NodeName=n1 CPUs=1"};
  const JobId paused = cluster.submit("--time=10");
  const JobId other = cluster.submit("--time=60");
  cluster.advance(4min);
  cluster.change(Verb::SUSPEND, paused);
  EXPECT_EQ(cluster.state(other), "RUNNING");
  cluster.advance(60min);
  cluster.change(Verb::RESUME, paused);
  cluster.advance(6min - 1s);
  EXPECT_EQ(cluster.state(paused), "RUNNING");
  cluster.advance(1s);
  EXPECT_EQ(cluster.state(paused), "TIMEOUT");
}

TEST(NodeFailure, RequeuesWhatMayBeAndSparesWhatAsked) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=8"};
  const JobId again = cluster.submit("-N2");
  const JobId fragile = cluster.submit("-N2 --no-requeue");
  const JobId hardy = cluster.submit("-N2 --no-kill");
  cluster.change_node("n2", pb::UpdateNodes::DOWN);
  EXPECT_EQ(cluster.job(again).job->record.restarts(), 1U);
  EXPECT_EQ(cluster.state(fragile), "NODE_FAIL");
  EXPECT_EQ(cluster.state(hardy), "RUNNING");
}

TEST(Requeue, AutomaticOnesAreCapped) {
  TestCluster cluster{"RequeueExit=42\nMaxBatchRequeue=2\nNodeName=n1 CPUs=1"};
  const JobId job = cluster.submit();
  for (int run = 0; run < 3; ++run) cluster.exit(job, 42);
  EXPECT_EQ(cluster.state(job), "JobHoldMaxRequeue");
  cluster.change(Verb::RELEASE, job);
  EXPECT_EQ(cluster.state(job), "RUNNING");
}

TEST(Ids, WrapRoundPastThoseInUse) {
  TestCluster cluster{"FirstJobId=1\nMaxJobId=3\nMinJobAge=2\nNodeName=n1 CPUs=8"};
  cluster.submit();
  cluster.exit(cluster.submit());
  cluster.submit();
  cluster.advance(1min);
  EXPECT_EQ(cluster.submit(), JobId{2});
}

TEST(Mail, AnArrayIsOneJobUnlessItAsksOtherwise) {
  TestCluster cluster{kOneNode};
  cluster.submit("-J scan -a 1-2 --mail-type=ALL");
  cluster.exit("1_1");
  cluster.exit("1_2", 4);
  ASSERT_EQ(cluster.mails().size(), 2U);
  EXPECT_EQ(cluster.mails()[0].subject, "Slurm Array Summary Job_id=1_* (1) Name=scan Began");
  EXPECT_EQ(cluster.mails()[1].subject, "Slurm Array Summary Job_id=1_* (1) Name=scan Failed, Mixed, ExitCode [0-4]");
}

TEST(Mail, GoesOnlyToPlainAddresses) {
  TestCluster cluster{kOneNode};
  for (const char* recipient :
       {"-oQ/etc", "./etc/x", "<|id>", "a\t|id", "a,/etc/x", "$USER@example.org", "a.b+c@example.org,d"}) {
    cluster.submit(format("--mail-type=BEGIN --mail-user={}", recipient));
  }
  ASSERT_EQ(cluster.mails().size(), 1U);
  EXPECT_EQ(cluster.mails()[0].recipient, "a.b+c@example.org,d");
}

TEST(Mail, WarnsOnceAtEachShareOfTheTimeLimit) {
  TestCluster cluster{kOneNode};
  cluster.submit("-J slow --time=100 --mail-type=TIME_LIMIT_80,TIME_LIMIT --mail-user=a@example.org");
  cluster.advance(2h);
  ASSERT_EQ(cluster.mails().size(), 2U);
  EXPECT_EQ(cluster.mails()[0].subject, "Slurm Job_id=1 Name=slow Reached 80% of time limit, Run time 01:20:00");
  EXPECT_EQ(cluster.mails()[1].subject, "Slurm Job_id=1 Name=slow Reached time limit, Run time 01:40:00");
  EXPECT_EQ(cluster.mails()[1].recipient, "a@example.org");
}

}  // namespace
}  // namespace sluice::testing
