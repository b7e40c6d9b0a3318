#include "pmix/world.h"

#include <pmix.h>
#include <unistd.h>

#include <vector>

#include "base/text.h"
#include "wire/pmix_server.h"

namespace sluice {
namespace {

// The values are copied. The lists are made once a process, and stay for as long as the library may look at them.
class Facts {
 public:
  void add(const char* key, const void* value, pmix_data_type_t type) {
    PMIx_Info_load(&facts_.emplace_back(), key, value, type);
  }
  void add(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }
  void add_count(const char* key, std::size_t count) {
    const auto number = static_cast<std::uint32_t>(count);
    add(key, &number, PMIX_UINT32);
  }
  void add_rank(const char* key, pmix_rank_t rank) { add(key, &rank, PMIX_PROC_RANK); }
  void add_flag(const char* key, bool is_on) { add(key, &is_on, PMIX_BOOL); }

  pmix_info_t* data() { return facts_.data(); }
  [[nodiscard]] std::size_t size() const { return facts_.size(); }

 private:
  std::vector<pmix_info_t> facts_;
};

Result<> check(pmix_status_t status, std::string_view what) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return {};
  return fail("{}: {}", what, PMIx_Error_string(status));
}

std::string rank_list(const pb::StepPlan::Part& part) {
  std::vector<std::string> ranks;
  for (const std::uint32_t rank : part.ranks()) ranks.push_back(std::to_string(rank));
  return join(ranks);
}

// The library works each rank's place out from the two maps.
Result<> register_world(const pb::StepPlan& plan, int part, const std::string& folder) {
  const pb::StepPlan::Part& own = plan.parts(part);
  std::vector<std::string> nodes;
  std::vector<std::string> ranks;
  std::size_t size = 0;
  for (const pb::StepPlan::Part& each : plan.parts()) {
    nodes.push_back(each.node());
    ranks.push_back(rank_list(each));
    size += static_cast<std::size_t>(each.ranks_size());
  }
  char* node_map = nullptr;
  char* rank_map = nullptr;
  TRY(check(PMIx_generate_regex(join(nodes).c_str(), &node_map), "the map of nodes"));
  TRY(check(PMIx_generate_ppn(join(ranks, ";").c_str(), &rank_map), "the map of ranks"));

  Facts facts;
  facts.add(PMIX_JOBID, plan.mpi_name());
  for (const char* key : {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS}) facts.add_count(key, size);
  facts.add_count(PMIX_NUM_NODES, nodes.size());
  facts.add_count(PMIX_APPNUM, own.component());
  facts.add(PMIX_NODE_MAP, node_map, PMIX_REGEX);
  facts.add(PMIX_PROC_MAP, rank_map, PMIX_REGEX);
  for (const char* key : {PMIX_LOCAL_SIZE, PMIX_NODE_SIZE})
    facts.add_count(key, static_cast<std::size_t>(own.ranks_size()));
  facts.add(PMIX_LOCAL_PEERS, rank_list(own));
  facts.add_rank(PMIX_LOCALLDR, own.ranks(0));
  for (const char* key : {PMIX_TMPDIR, PMIX_NSDIR}) facts.add(key, folder);
  facts.add_flag(PMIX_TDIR_RMCLEAN, true);
  const pmix_proc_t world = process_named(plan.mpi_name(), PMIX_RANK_WILDCARD);
  TRY(check(PMIx_server_register_nspace(world.nspace, own.ranks_size(), facts.data(), facts.size(), nullptr, nullptr),
            "registering the step"));

  for (const std::uint32_t rank : own.ranks()) {
    const pmix_proc_t process = process_named(plan.mpi_name(), rank);
    TRY(check(PMIx_server_register_client(&process, ::geteuid(), ::getegid(), nullptr, nullptr, nullptr),
              "registering a rank"));
  }
  return {};
}

Result<std::uint16_t> library_port(const pmix_proc_t& client) {
  char** variables = nullptr;
  TRY(check(PMIx_server_setup_fork(&client, &variables), "asking for its address"));
  for (char** entry = variables; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("PMIX_SERVER_URI") || !variable.contains("tcp4://")) continue;
    if (const auto port = parse_number<std::uint16_t>(variable.substr(variable.rfind(':') + 1))) return *port;
  }
  return fail("it gives no address");
}

}  // namespace

pmix_proc_t process_named(const std::string& world, pmix_rank_t rank) {
  pmix_proc_t process{.rank = rank};
  world.copy(process.nspace, PMIX_MAX_NSLEN);
  return process;
}

Result<std::uint16_t> start_library(pmix_server_module_t& module, const pb::StepPlan& plan, int part,
                                    const std::string& folder) {
  // Only the store that every release of the client has, as the tasks have been told.
  ::setenv("PMIX_MCA_gds", "hash", 1);
  ::setenv("PMIX_MCA_psec", "native", 1);
  // The plugins find devices, which takes longer than all the rest.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  Facts facts;
  facts.add(PMIX_SERVER_NSPACE, pmix_server_name(plan));
  facts.add_rank(PMIX_SERVER_RANK, static_cast<pmix_rank_t>(part));
  facts.add(PMIX_HOSTNAME, plan.parts(part).node());
  for (const char* key : {PMIX_SERVER_TMPDIR, PMIX_SYSTEM_TMPDIR}) facts.add(key, folder);
  facts.add_flag(PMIX_HOSTNAME_KEEP_FQDN, true);
  TRY(check(PMIx_server_init(&module, facts.data(), facts.size()), "starting the library"));
  TRY(register_world(plan, part, folder));
  return library_port(process_named(plan.mpi_name(), plan.parts(part).ranks(0)));
}

}  // namespace sluice
