#include "config/load.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "config/cluster_keys.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;
using enum Finding::Kind;
using Indices = std::vector<std::uint32_t>;

Result<LoadedConfig> parse(std::string_view text, const std::string& name = "slurm.conf") {
  pb::NodeSpec hardware;
  hardware.set_cpus(12);
  hardware.set_sockets(1);
  hardware.set_cores_per_socket(6);
  hardware.set_threads_per_core(2);
  hardware.set_memory(5000);
  return parse_config(text, name, hardware);
}

LoadedConfig load(std::string_view text, const std::string& name = "slurm.conf") {
  Result<LoadedConfig> loaded = parse(text, name);
  if (!loaded) throw std::runtime_error{loaded.error().message};
  return std::move(*loaded);
}

std::string error_of(std::string_view text, const std::string& name = "slurm.conf") {
  const Result<LoadedConfig> loaded = parse(text, name);
  return loaded ? "it loaded" : loaded.error().message;
}

std::vector<std::string> messages(std::string_view text, Finding::Kind kind) {
  std::vector<std::string> found;
  for (const Finding& finding : load(text).findings) {
    if (finding.kind == kind) found.push_back(finding.message);
  }
  return found;
}

std::string shown(const Config& config, std::string_view key) {
  const auto setting = std::ranges::find(config.listing, key, &pb::Setting::key);
  return setting == config.listing.end() ? "absent" : setting->value();
}

// All that a configuration means, to compare two.
std::string meaning(const Config& config) {
  std::string bytes;
  for (const auto& node : config.nodes) bytes += node.SerializeAsString();
  for (const auto& partition : config.partitions) bytes += partition.SerializeAsString();
  for (const auto& setting : config.listing) bytes += setting.SerializeAsString();
  return bytes;
}

Indices nodes_of(const pb::Partition& partition) { return {partition.nodes().begin(), partition.nodes().end()}; }

// CPUs, then boards:sockets:cores:threads.
std::string shape(std::string_view keys) {
  const pb::NodeSpec node = load(format("NodeName=n {}", keys)).config.nodes.at(0);
  return format("{} {}:{}:{}:{}", node.cpus(), node.boards(), node.sockets(), node.cores_per_socket(),
                node.threads_per_core());
}

TEST(Nodes, CountsAreInferredFromOneAnother) {
  EXPECT_EQ(shape(""), "12 1:1:6:2");
  EXPECT_EQ(shape("CPUs=8"), "8 1:8:1:1");
  EXPECT_EQ(shape("Procs=16 CoresPerSocket=4 ThreadsPerCore=2"), "16 1:2:4:2");
  EXPECT_EQ(shape("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2"), "16 1:2:4:2");
  EXPECT_EQ(shape("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2"), "8 1:2:4:2");
  EXPECT_EQ(shape("Boards=2 SocketsPerBoard=2 CoresPerSocket=3"), "12 2:4:3:1");
  EXPECT_EQ(shape("CPUs=7 Sockets=2 CoresPerSocket=4"), "8 1:2:4:1");
  EXPECT_EQ(messages("NodeName=n CPUs=7 Sockets=2 CoresPerSocket=4", kSuspect).size(), 1U);
}

TEST(Nodes, AreSortedAndKeepTheirOwnAddresses) {
  const Config config = load(
                            "NodeName=DEFAULT RealMemory=100 Weight=4\n"
                            "NodeName=n[10,9] NodeAddr=10.0.0.[1-2] Port=[7001-7002]\n"
                            "NodeName=DEFAULT RealMemory=2G\n"
                            "NodeName=a NodeHostname=host CPUs=8 ThreadsPerCore=2 CoreSpecCount=1\n")
                            .config;
  ASSERT_EQ(config.nodes.size(), 3U);
  EXPECT_EQ(config.nodes[0].address(), "host");
  EXPECT_EQ(config.nodes[0].memory(), 2048U);
  EXPECT_EQ(config.nodes[0].weight(), 4U);
  EXPECT_EQ(config.nodes[0].reserved_cpus(), 2U);
  EXPECT_EQ(config.nodes[1].host_name(), "n9");
  EXPECT_EQ(config.nodes[1].address(), "10.0.0.2");
  EXPECT_EQ(config.nodes[1].port(), 7002U);
}

TEST(Nodes, CanStartOutOfService) {
  const Config config = load(
                            "DownNodes=b Reason=\"ticket #12\"\n"
                            "NodeName=a State=DRAIN\nNodeName=b\nNodeName=c State=CLOUD\nNodeName=d State=FUTURE")
                            .config;
  EXPECT_TRUE(config.nodes[0].initial_status().drain());
  EXPECT_TRUE(config.nodes[1].initial_status().down());
  EXPECT_EQ(config.nodes[1].initial_status().reason(), "ticket #12");
  EXPECT_FALSE(config.nodes[2].has_initial_status());
  EXPECT_TRUE(config.nodes[3].future());
}

TEST(Nodes, AHundredThousandLoad) {
  const Config config = load("NodeName=b[1-50000],a[1-50000] CPUs=4\nPartitionName=p Nodes=a[1-50000]").config;
  EXPECT_EQ(config.nodes.at(99'999).name(), "b50000");
  EXPECT_EQ(config.partitions.at(0).nodes().at(49'999), 49'999U);
}

TEST(Partitions, NameNodesAndSetsDefinedAnywhere) {
  const Config config = load(
                            "PartitionName=all Nodes=ALL\n"
                            "PartitionName=mixed Nodes=fat,n1,n1\n"
                            "PartitionName=none Nodes= Default=YES\n"
                            "NodeSet=fat Feature=big Nodes=n2\n"
                            "NodeName=n[1-3]\nNodeName=n4 Features=big")
                            .config;
  EXPECT_EQ(nodes_of(config.partitions[0]), (Indices{0, 1, 2, 3}));
  EXPECT_EQ(nodes_of(config.partitions[1]), (Indices{0, 1, 3}));
  EXPECT_EQ(nodes_of(config.partitions[2]), Indices{});
  EXPECT_TRUE(config.partitions[2].is_default());
}

TEST(Partitions, OverruleTheirDefaults) {
  const LoadedConfig loaded = load(
      "PartitionName=DEFAULT MaxTime=60 DefMemPerCPU=10 Shared=EXCLUSIVE AllowAccounts=Physics\n"
      "PartitionName=a\n"
      "PartitionName=b MaxTime=INFINITE DefMemPerNode=20 OverSubscribe=NO AllowAccounts=ALL Priority=7");
  const pb::Partition& a = loaded.config.partitions[0];
  const pb::Partition& b = loaded.config.partitions[1];
  EXPECT_EQ(a.max_time(), 3600);
  EXPECT_TRUE(a.exclusive());
  EXPECT_EQ(a.allow_accounts().at(0), "physics");
  EXPECT_FALSE(b.has_max_time() || b.exclusive() || b.has_max_memory());
  EXPECT_TRUE(b.allow_accounts().empty());
  EXPECT_EQ(b.default_memory().per_node(), 20U);
  EXPECT_EQ(b.priority_tier(), 7U);
  EXPECT_TRUE(loaded.findings.empty());
}

TEST(Partitions, HaveTwoWaysToAskForWholeNodes) {
  EXPECT_TRUE(load("PartitionName=a Exclusive=NODE OverSubscribe=NO").config.partitions[0].exclusive());
  EXPECT_TRUE(load("PartitionName=a OverSubscribe=EXCLUSIVE Exclusive=NO").config.partitions[0].exclusive());
}

TEST(Settings, AreReadInAnyOrder) {
  const Config config = load(
                            "PropagateResourceLimitsExcept=MEMLOCK PropagateResourceLimits=NONE\n"
                            "SelectType=select/linear\nSelectTypeParameters=CR_Core\n"
                            "SchedulerParameters= bf_max_job_test=7, \\\n   kill_invalid_depend\n"
                            "SlurmctldHost=one(192.0.2.1)\nSlurmctldHost=two\n"
                            "MinJobAge=0 OverTimeLimit=5 RequeueExit=1-3,9 Licenses=a*2,b,a:3 SlurmdDebug=9\n"
                            "AccountingStorageEnforce=qos PrivateData=job")
                            .config;
  EXPECT_EQ(config.propagated_limits, ~(1U << RLIMIT_MEMLOCK));
  EXPECT_EQ(config.granularity, Granularity::kNode);
  EXPECT_EQ(config.plan_depth, 7U);
  EXPECT_TRUE(config.kill_invalid_dependencies && config.enforce_associations && config.private_jobs);
  EXPECT_EQ(config.controller_hosts, (std::vector<std::string>{"one", "two"}));
  EXPECT_EQ(config.min_job_age, kUnlimited);
  EXPECT_EQ(config.over_time_limit, 5min);
  EXPECT_EQ(config.requeue_exit, (Indices{1, 2, 3, 9}));
  EXPECT_EQ(config.agent_log_level, LogLevel::kTrace);
  EXPECT_EQ(shown(config, "Licenses"), "a:5,b:1");
}

TEST(Listing, ShowsWhatIsInForceAndNoSecret) {
  const LoadedConfig loaded = load(
      "MinJobAge=20 MaxArraySize=11 DefMemPerCPU=5 PreemptMode=CANCEL Prolog=/p AccountingStorageEnforce=limits\n"
      "AccountingStoragePass=hunter2\nAccountingStoragePass=hunter22");
  EXPECT_EQ(shown(loaded.config, "MinJobAge"), "20 sec");
  EXPECT_EQ(shown(loaded.config, "MaxArraySize"), "11");
  EXPECT_EQ(shown(loaded.config, "DefMemPerNode"), "absent");
  EXPECT_EQ(shown(loaded.config, "PreemptMode"), "OFF");
  EXPECT_EQ(shown(loaded.config, "Prolog"), "(null)");
  EXPECT_EQ(shown(loaded.config, "AccountingStorageEnforce"), "associations");
  EXPECT_EQ(loaded.config.site_programs.at(0).value(), "/p");
  EXPECT_FALSE(meaning(loaded.config).contains("hunter2"));
  for (const Finding& finding : loaded.findings) EXPECT_FALSE(finding.message.contains("hunter2"));
}

TEST(Findings, NoRestrictionIsPassedOverInSilence) {
  for (const char* const text :
       {"AccountingStorageEnforce=limits", "AccountingStorageEnforce=safe", "AccountingStorageEnforce=wckeys",
        "PrivateData=jobs,usage", "UsePAM=1", "JobSubmitPlugins=lua", "PrologFlags=Contain", "Prolog=/p",
        "MCSPlugin=mcs/user", "PartitionName=p AllocNodes=login", "PartitionName=p MaxCPUsPerNode=4",
        "PartitionName=p QOS=small", "PartitionName=p ExclusiveUser=YES", "PartitionName=p ReqResv=YES",
        "FrontendName=f AllowUsers=a"}) {
    EXPECT_EQ(messages(text, kNotEnforced).size(), 1U) << text;
  }
  EXPECT_TRUE(load("UsePAM=0 TaskPlugin=task/none Prolog=\nPartitionName=p AllocNodes=all").findings.empty());
}

TEST(Findings, EveryKeyIsReadOrExplained) {
  for (const auto& key : conf::cluster_keys()) {
    EXPECT_NE(key.read == nullptr, key.gap == nullptr) << key.name;
    EXPECT_EQ(conf::find_named(conf::cluster_keys(), key.name), &key) << key.name;
  }
}

TEST(Findings, ContradictionsAreSuspect) {
  for (const char* const text :
       {"KillWait=1\nKillWait=2", "DefMemPerCPU=1\nDefMemPerNode=2", "SchedulerParameters=bf_max_jobs_test=3",
        "PartitionName=p MaxTime=1 DefaultTime=2", "PartitionName=a Default=YES\nPartitionName=b Default=YES"}) {
    EXPECT_EQ(messages(text, kSuspect).size(), 1U) << text;
  }
}

TEST(Errors, GiveTheFileTheLineAndTheCause) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"\r\n# x\r\nClustrName=a", "3: unknown key 'ClustrName'; did you mean ClusterName?"},
      {"NodeName=a \\\n RealMemroy=3", "2: unknown key 'RealMemroy' on a NodeName line; did you mean RealMemory?"},
      {"NodeName=a\n CPUs=3", "2: CPUs belongs on a NodeName line; to continue a line, end it with a backslash"},
      {"PrivateData=jbos", "1: PrivateData=jbos: unknown word 'jbos'; did you mean jobs?"},
      {"KillWait=soon", "1: KillWait=soon: expected a number of seconds"},
      {"NodeName=a Reason=\"x", "1: Reason: the quote is never closed"},
      {"NodeName=a[1-2]\nNodeName=a2", "2: NodeName=a2: node a2 is already defined at slurm.conf:1"},
      {"NodeName=a/b", "1: NodeName=a/b: a name cannot contain '/'"},
      {"NodeName=..", "1: NodeName=..: a name cannot start with a dot"},
      {"PartitionName=p Nodes=x", "1: no NodeName or NodeSet line defines 'x'"},
      {"MaxJobId=5\nFirstJobId=9", "2: FirstJobId=9 must be below MaxJobId=5"},
      {{"\xFF\xFE"
        "C\0",
        4},
       "1: the file is UTF-16 or is not text; save it as UTF-8"},
  };
  for (const auto& [text, error] : cases) EXPECT_EQ(error_of(text), format("slurm.conf:{}", error));
}

class Includes : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(std::string_view name) const { return path_from(folder_, name); }
  void write(std::string_view name, std::string_view text) const {
    ASSERT_TRUE(make_folders(parent_folder(path(name))) && replace_file(path(name), text, 0600));
  }

 private:
  std::string folder_ = testing::TempDir() + "sluice-config-XXXXXX";
};

TEST_F(Includes, AreRelativeAndMayHaveWildcardsOrTheClustersName) {
  write("site.d/1.conf", "NodeName=DEFAULT CPUs=3");
  write("site.d/2.conf", "include more.inc");
  write("site.d/more.inc", "NodeName=a");
  EXPECT_EQ(load("ClusterName=site\nInclude %c.d/*.conf", path("slurm.conf")).config.nodes.at(0).cpus(), 3U);
}

TEST_F(Includes, AreRefusedWhenMissingCircularOrTooDeep) {
  write("loop", "\nInclude ./loop");
  for (int depth = 0; depth < 20; ++depth) write(format("d{}", depth), format("Include d{}", depth + 1));
  EXPECT_EQ(error_of("Include gone", path("a")),
            format("{}:1: cannot include: {}: No such file or directory", path("a"), path("gone")));
  EXPECT_EQ(error_of("Include loop", path("a")),
            format("{}:2: cannot include: {} includes itself", path("loop"), path("./loop")));
  EXPECT_TRUE(error_of("Include d0", path("a")).ends_with("nested more than 16 deep"));
}

TEST(RealSites, LoadWithAllTheirNodesAndPartitions) {
  const std::string folder = "../shared/data/configs";
  if (::access(folder.c_str(), R_OK) != 0) GTEST_SKIP() << folder << " is absent";
  const std::tuple<std::string_view, std::size_t, std::size_t> sites[] = {
      {"kalkyl-2012", 348, 4},     {"tara-2018", 10, 5},   {"ocotillo-2020", 29, 4},     {"diku-2021", 26, 8},
      {"pal-gpu-2021", 4, 5},      {"shine-2022", 5, 2},   {"mandelbrot-2022", 450, 11}, {"my-cluster-2022", 4, 1},
      {"cirrus-2023", 407, 11},    {"buddy-2025", 127, 3}, {"toolset-2025", 2, 2},       {"docker-cluster-2026", 0, 2},
      {"scopehal-ci-2026", 12, 10}};
  for (const auto& [site, nodes, partitions] : sites) {
    const std::string path = format("{}/{}/slurm.conf", folder, site);
    std::string text = read_file(path, kMebibyte).value();
    if (const std::size_t at = text.find("include /etc/slurm/"); at != std::string::npos) text.erase(at + 8, 11);
    const LoadedConfig loaded = load(text, path);
    EXPECT_EQ(loaded.config.nodes.size(), nodes) << site;
    EXPECT_EQ(loaded.config.partitions.size(), partitions) << site;
    // Their GPUs are not on this machine.
    for (const Finding& finding : loaded.findings)
      EXPECT_TRUE(finding.kind != kSuspect || finding.key == "Gres") << site << finding.message;
  }
}

std::string_view any_of(std::initializer_list<std::string_view> choices) {
  return choices.begin()[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, choices.size()))];
}

TEST(Laws, HowAFileIsTypedDoesNotChangeWhatItMeans) {
  const std::string_view clean =
      "ClusterName=x KillWait=3\nSchedulerParameters=bf_max_job_test=9,kill_invalid_depend\n"
      "NodeName=n[1-3] CPUs=4 Feature=a,b\nPartitionName=p Nodes=n[1-2] MaxTime=1-0 Default=YES";
  EXPECT_TRUE(rc::check([&] {
    std::string text{any_of({"", "\uFEFF"})};
    for (const std::string_view line : split(clean, "\n")) {
      for (const std::string_view entry : split(line, " ")) {
        const std::string_view key = entry.substr(0, entry.find('='));
        const std::string_view quote = any_of({"", "\""});
        text += format("{}{}{}{}{}{}", any_of({" ", "\t", "\u00A0", " \\\n ", " \\ # why\r\n"}),
                       any_of({key, to_lower(key), to_upper(key)}), any_of({"=", " = ", "= ", "\t="}), quote,
                       entry.substr(key.size() + 1), quote);
      }
      text += any_of({"\n", "\r\n", "\r", " # a \"remark \\\n", "\n\n#Off=1\n"});
    }
    RC_ASSERT(meaning(load(text).config) == meaning(load(clean).config));
  }));
}

TEST(Laws, AnyTextLoadsOrIsRefusedWithItsPlace) {
  EXPECT_TRUE(rc::check([] {
    std::string text;
    for (int count = *rc::gen::inRange(0, 30); count > 0; --count) {
      text += any_of({"\nNodeName=", "\nPartitionName=",
                      "\nNodeSet=",  "\nDownNodes=",
                      " Nodes=",     " CPUs=",
                      " Sockets=",   "\nLicenses=",
                      "DEFAULT",     "a",
                      "[1-3]",       "0",
                      "65533",       ",",
                      ":",           "=",
                      "\"",          "\\",
                      "#",           " ",
                      "\x1B"});
    }
    const std::string error = error_of(text);
    RC_ASSERT(error == "it loaded" || (error.starts_with("slurm.conf:") && !error.contains('\x1B')));
  }));
}

}  // namespace
}  // namespace sluice
