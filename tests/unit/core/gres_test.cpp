// Which CPUs and generic resources jobs are given.
#include "model/gres.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/text.h"
#include "model/gres_text.h"
#include "schedule/ledger.h"
#include "support/test_cluster.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;

// "n1 0-3 gpu:2(IDX:0-1); n2 4"
std::string given(TestCluster& cluster, JobId id) {
  const JobPtr job = cluster.job(id).job;
  std::vector<std::string> parts;
  for (const pb::Share& share : job->record.run().shares()) {
    parts.emplace_back(trim(format("{} {} {}", share.node(), cpu_ids_text(share), gres_text(share.gres()))));
  }
  return parts.empty() ? cluster.state(id) : join(parts, "; ");
}

std::string given(TestCluster& cluster, std::string_view options) { return given(cluster, cluster.submit(options)); }

TEST(CpuIds, AJobTakesTheFullestSocketThatHoldsIt) {
  TestCluster cluster{"NodeName=n Sockets=3 CoresPerSocket=4"};
  EXPECT_EQ(given(cluster, "-c3"), "n 0-2");
  EXPECT_EQ(given(cluster, "-c2"), "n 4-5");
  EXPECT_EQ(given(cluster, "-c1"), "n 3");
  EXPECT_EQ(given(cluster, "-c5"), "n 6,8-11");
}

TEST(CpuIds, SingleThreadsLeaveOtherCoresWhole) {
  TestCluster cluster{"SelectTypeParameters=CR_CPU\nNodeName=n Sockets=1 CoresPerSocket=4 ThreadsPerCore=2"};
  EXPECT_EQ(given(cluster, "-c1"), "n 0");
  EXPECT_EQ(given(cluster, "--hint=nomultithread"), "n 2-3");
  EXPECT_EQ(given(cluster, "-c3"), "n 1,4-5");
}

TEST(CpuIds, ReservedCoresAreNeverGiven) {
  TestCluster cluster{
      "NodeName=a Sockets=2 CoresPerSocket=3 CoreSpecCount=3\n"
      "NodeName=b Sockets=1 CoresPerSocket=3 ThreadsPerCore=2 CpuSpecList=2"};
  EXPECT_EQ(given(cluster, "-N2 --exclusive"), "a 0-1,3; b 0-1,4-5");
}

TEST(CpuIds, ASuspendedJobLendsItsCpusLastAndKeepsItsGpus) {
  TestCluster cluster{"NodeName=n Sockets=1 CoresPerSocket=4 Gres=gpu:1"};
  const JobId first = cluster.submit("-c2 --gpus=1");
  cluster.change(pb::ChangeJobs::SUSPEND, first);
  EXPECT_EQ(given(cluster, "-c2"), "n 2-3");
  const JobId borrower = cluster.submit("-c1");
  EXPECT_EQ(given(cluster, borrower), "n 0");
  const JobId second = cluster.submit("--gpus=1");
  cluster.change(pb::ChangeJobs::RESUME, first);
  EXPECT_EQ(given(cluster, second), "Resources");
  cluster.exit(first);
  EXPECT_EQ(given(cluster, second), "n 1 gpu:1(IDX:0)");
}

TEST(Gres, AnyTypeComesFromOneTypeIfItCan) {
  TestCluster cluster{"NodeName=n CPUs=8 Gres=gpu:old:1,gpu:new:3"};
  EXPECT_EQ(given(cluster, "--gres=gpu:2"), "n 0 gpu:new:2(IDX:1-2)");
  EXPECT_EQ(given(cluster, "--gres=gpu:2"), "n 1 gpu:old:1(IDX:0),gpu:new:1(IDX:3)");
}

TEST(Gres, AmountsRunOutUnlessTheyAreNotConsumed) {
  TestCluster cluster{"NodeName=n CPUs=8 Gres=tmp:10G,fast:no_consume:1"};
  EXPECT_EQ(given(cluster, "--gres=tmp:6G,fast"), "n 0 tmp:6G,fast:1");
  EXPECT_EQ(given(cluster, "--gres=fast,tmp:4G"), "n 1 tmp:4G,fast:1");
  EXPECT_EQ(given(cluster, "--gres=tmp:1"), "Resources");
  EXPECT_EQ(cluster.refusal("--gres=fast:2").hint,
            "the nodes that it may use in partition all have tmp:10G,fast:no_consume:1");
}

TEST(Gres, GpusOfAJobStayOnOneNodeOrAreSpreadEvenly) {
  TestCluster cluster{"NodeName=n[1-4] CPUs=8 Gres=gpu:4"};
  EXPECT_EQ(given(cluster, "--gpus=1"), "n1 0 gpu:1(IDX:0)");
  EXPECT_EQ(given(cluster, "--gpus=4"), "n2 0 gpu:4(IDX:0-3)");
  EXPECT_EQ(given(cluster, "--gpus=6 --cpus-per-gpu=2"), "n1 1-6 gpu:3(IDX:1-3); n3 0-5 gpu:3(IDX:0-2)");
}

TEST(Gres, TasksFollowTheGpusWhereTheCpusAllow) {
  TestCluster roomy{"NodeName=a CPUs=8 Gres=gpu:3\nNodeName=b CPUs=8 Gres=gpu:1"};
  EXPECT_EQ(roomy.cpus(roomy.submit("-n4 -G4")), "a:3 b:1");
  TestCluster tight{"NodeName=a CPUs=5 Gres=gpu:3\nNodeName=b CPUs=8 Gres=gpu:1"};
  EXPECT_EQ(tight.cpus(tight.submit("-n8 -G4")), "a:5 b:3");
}

TEST(Gres, TheTasksOfOneGpuShareANode) {
  TestCluster cluster{"NodeName=n[1-2] CPUs=7 Gres=gpu:4"};
  EXPECT_EQ(given(cluster, "-n9 --ntasks-per-gpu=3"), "n1 0-5 gpu:2(IDX:0-1); n2 0-2 gpu:1(IDX:0)");
}

TEST(Gres, DefaultsByTheGpuApplyOnlyToJobsWithGpus) {
  TestCluster cluster{"DefCpuPerGPU=3\nDefMemPerGPU=700\nDefMemPerCPU=10\nNodeName=n CPUs=16 Gres=gpu:4"};
  const auto size = [&](std::string_view options) {
    const JobPtr job = cluster.job(cluster.submit(options)).job;
    return format("{} {}", job->cpu_count(), job->memory());
  };
  EXPECT_EQ(size("--gpus=2"), "6 1400");
  EXPECT_EQ(size("--gpus=1 -c1 --mem=5"), "1 5");
  EXPECT_EQ(size(""), "1 10");
}

TEST(Gres, BackfillLeavesTheGpusThatAJobAheadWaitsFor) {
  TestCluster cluster{"NodeName=n CPUs=8 Gres=gpu:2"};
  cluster.submit("--gpus=1 --time=60");
  const JobId both = cluster.submit("--gpus=2 --time=30");
  EXPECT_EQ(cluster.state(cluster.submit("--gpus=1 --time=90")), "Priority");
  EXPECT_EQ(cluster.state(cluster.submit("--gpus=1 --time=45")), "RUNNING");
  EXPECT_EQ(cluster.state(cluster.submit("--time=500")), "RUNNING");
  cluster.advance(60min);
  EXPECT_EQ(cluster.state(both), "RUNNING");
}

// Two sockets of four cores, with two GPUs next to the second.
class NearCpus : public ::testing::Test {
 protected:
  static Config lopsided() {
    Config config =
        *config_from("NodeName=n Sockets=2 CoresPerSocket=4 Gres=gpu:2\nPartitionName=p Nodes=n\nDefMemPerCPU=1");
    for (int gpu = 0; gpu < 2; ++gpu) {
      *config.nodes[0].mutable_resources(0)->add_devices()->mutable_near_cpus() = pack(*IndexSet::parse("4-7", 8));
    }
    return config;
  }

  NearCpus() { ledger_.set_available(NodeId{0}, true); }

  std::string start(std::string_view options) {
    const Demand demand =
        must(inventory_.demand_of(submission_from(options, kStartOfTests).spec().request(), PartitionId{0}));
    std::optional<Allocation> allocation = ledger_.fit_now(demand);
    if (!allocation) return "waits";
    Booking booking{.allocation = std::move(*allocation), .until = kNever};
    ledger_.grant(demand, booking);
    return IndexSet::unpack(booking.allocation[0].seats.cpus).to_string();
  }

 private:
  Config config_ = lopsided();
  Inventory inventory_{config_};
  Ledger ledger_{inventory_};
};

TEST_F(NearCpus, GoToTheJobWithTheGpuAndToOthersLast) {
  EXPECT_EQ(start("--gpus=1 -c2"), "4-5");
  EXPECT_EQ(start("-c2"), "0-1");
  EXPECT_EQ(start("--gpus=1 -c4"), "2-3,6-7");
}

TEST_F(NearCpus, CanBeInsistedOn) {
  EXPECT_EQ(start("--gpus=1 -n5 --gres-flags=enforce-binding"), "waits");
  EXPECT_EQ(start("--gpus=1 -c3 --gres-flags=enforce-binding"), "4-6");
  EXPECT_EQ(start("--gpus=1 -c2 --gres-flags=enforce-binding"), "waits");
  EXPECT_EQ(start("--gpus=1 -c2 --gres-flags=disable-binding"), "0-1");
}

// Two nodes of two sockets, each of which has four cores and two GPUs.
std::shared_ptr<const Config> with_near_cpus() {
  Config config = *config_from(
      "DefMemPerCPU=1\nNodeName=n[1-2] Sockets=2 CoresPerSocket=4 Gres=gpu:4\nPartitionName=p Nodes=ALL Default=YES");
  for (pb::NodeSpec& node : config.nodes) {
    for (const char* const cpus : {"0-3", "0-3", "4-7", "4-7"})
      *node.mutable_resources(0)->add_devices()->mutable_near_cpus() = pack(*IndexSet::parse(cpus, 8));
  }
  return std::make_shared<const Config>(std::move(config));
}

std::string bound(std::string_view options) { return format("--gres-flags=enforce-binding {}", options); }

TEST(EnforcedBinding, NeedsOnlyThatEachCpuIsNextToOneOfTheGpus) {
  for (const auto& [options, shares] : {std::pair{"-G4 -c8", "n1 0-7 gpu:4(IDX:0-3)"},
                                        {"-G2 -c8", "n1 0-7 gpu:2(IDX:0,2)"},
                                        {"-G2 -c4", "n1 0-3 gpu:2(IDX:0-1)"},
                                        {"-G8 -N2 -c8", "n1 0-7 gpu:4(IDX:0-3); n2 0-7 gpu:4(IDX:0-3)"},
                                        {"-G8 -n2 -c8", "n1 0-7 gpu:4(IDX:0-3); n2 0-7 gpu:4(IDX:0-3)"},
                                        {"-n2 --gpus-per-task=1 -c4", "n1 0-7 gpu:2(IDX:0,2)"},
                                        {"--gres=gpu:3 -c8", "n1 0-7 gpu:3(IDX:0-2)"}}) {
    TestCluster cluster{with_near_cpus()};
    EXPECT_EQ(given(cluster, bound(options)), shares) << options;
  }
  for (const char* const options : {"-G1 -c5", "-G3 -n2 -c8", "-n1 --gpus-per-task=1 -c5"})
    EXPECT_NE(TestCluster{with_near_cpus()}.refusal(bound(options)).message, "accepted") << options;
}

TEST(EnforcedBinding, AJobThatLacksOnlyNearCpusIsPlannedAndNotOvertaken) {
  TestCluster cluster{with_near_cpus()};
  const Time start = cluster.now();
  cluster.submit("-wn1 -G1 -c3 --time=60");
  EXPECT_EQ(given(cluster, "-wn1 -G1 -c2 --time=120"), "n1 4-5 gpu:1(IDX:2)");
  const JobId waiting = cluster.submit(bound("-wn1 -G1 -c3 --time=10"));
  cluster.advance(1min);
  EXPECT_EQ(cluster.job(waiting).forecast->start, start + 60min);
  EXPECT_EQ(cluster.state(cluster.submit("-wn1 --time=500")), "Priority");
  EXPECT_EQ(cluster.state(cluster.submit("-wn1 --time=30")), "RUNNING");
  cluster.advance(60min);
  EXPECT_EQ(to_time(cluster.job(waiting).job->record.run().start_time()), start + 60min);
}

TEST(Seats, AreAsManyAsWereBookedAndNearIfTheyMustBe) {
  EXPECT_TRUE(rc::check([] {
    Config config =
        *config_from("DefMemPerCPU=1\nNodeName=n Sockets=2 CoresPerSocket=4 Gres=gpu:4\nPartitionName=p Nodes=n");
    std::vector<IndexSet> near;
    for (int gpu = 0; gpu < 4; ++gpu) {
      near.push_back(*IndexSet::parse(*rc::gen::element<std::string>("0-3", "4-7"), 8));
      *config.nodes[0].mutable_resources(0)->add_devices()->mutable_near_cpus() = pack(near.back());
    }
    Inventory inventory{config};
    Ledger ledger{inventory};
    ledger.set_available(NodeId{0}, true);
    for (int job = 0; job < 5; ++job) {
      const std::string options =
          format("-n{} -c{} {} {}", *rc::gen::element(1, 2, 3), *rc::gen::element(1, 2),
                 *rc::gen::element<std::string>("", "--gpus=1", "--gpus=2", "--gres=gpu:2", "--gpus-per-task=1"),
                 *rc::gen::element<std::string>("", "--gres-flags=enforce-binding"));
      const Demand demand =
          must(inventory.demand_of(submission_from(options, kStartOfTests).spec().request(), PartitionId{0}));
      Booking booking{.allocation = ledger.fit_now(demand).value_or(Allocation{}), .until = kNever};
      if (booking.allocation.empty()) continue;
      ledger.grant(demand, booking);
      const Piece& piece = booking.allocation.front();
      IndexSet far = IndexSet::unpack(piece.seats.cpus);
      RC_ASSERT(far.size() == piece.amount.cpus);
      for (const std::uint32_t gpu : piece.seats.devices) far = far.difference(near[gpu]);
      RC_ASSERT(far.empty() || demand.gres.nearness != Nearness::kRequired);
    }
  }));
}

TEST(Placement, AnArbitraryDistributionGetsItsTasksOnEachNode) {
  const auto config = config_from("NodeName=n[1-3] CPUs=4\nPartitionName=p Nodes=ALL");
  Inventory inventory{*config};
  pb::Request request;
  request.set_required_nodes("n3,n1");
  for (const std::uint32_t tasks : {1, 3}) request.add_tasks_by_node(tasks);
  const auto allocation = Ledger{inventory}.fit_empty_cluster(must(inventory.demand_of(request, PartitionId{0})));
  ASSERT_TRUE(allocation);
  EXPECT_EQ(format("{} {}", allocation->at(0).tasks, allocation->at(1).tasks), "1 3");
}

std::string any_gpu_options() {
  return *rc::gen::element<std::string>("", "-c3", "-n5", "--exclusive", "--gpus=3", "--gres=gpu:new:1 -c2",
                                        "-n2 --gpus-per-task=1", "-n4 --ntasks-per-gpu=2", "-N2 --gres=gpu:1",
                                        "--hint=nomultithread -n2");
}

TEST(Seats, NoCpuOrGpuIsEverGivenToTwoJobs) {
  EXPECT_TRUE(rc::check([] {
    TestCluster cluster{format(
        "SelectTypeParameters={}\nNodeName=n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 Gres=gpu:old:1,gpu:new:2",
        *rc::gen::element<std::string>("CR_CPU", "CR_Core", "CR_Socket"))};
    std::vector<JobId> jobs;
    for (int round = 0; round < 8; ++round) {
      jobs.push_back(cluster.submit(format("--time={} {}", *rc::gen::element(1, 2, 4), any_gpu_options())));
      if (*rc::gen::element(true, false)) cluster.advance(30s);
      std::set<std::string> held;
      for (const JobId id : jobs) {
        const JobPtr job = cluster.job(id).job;
        if (!job->is_on_nodes()) continue;
        for (const pb::Share& share : job->record.run().shares()) {
          const auto hold = [&](std::string_view kind, std::uint32_t index) {
            RC_ASSERT(held.insert(format("{} {} {}", share.node(), kind, index)).second);
          };
          RC_ASSERT(unpack(share.cpu_ids()).size() == share.cpus());
          unpack(share.cpu_ids()).for_each([&](std::uint32_t cpu) { hold("cpu", cpu); });
          for (const pb::GresShare& gpus : share.gres()) RC_ASSERT(std::cmp_equal(gpus.indices_size(), gpus.count()));
          for (const std::uint32_t gpu : gpus_in(share)) hold("gpu", gpu);
        }
      }
    }
  }));
}

}  // namespace
}  // namespace sluice::testing
