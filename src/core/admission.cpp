#include "core/admission.h"

#include <algorithm>
#include <climits>

#include "base/limits.h"
#include "base/text.h"
#include "base/time_text.h"
#include "model/gres.h"
#include "model/messages.h"

namespace sluice {
namespace {

template <class List>
bool lists(const List& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

Result<> check_access(const State& state, const pb::Partition& partition, const pb::Owner& owner,
                      const Caller& caller) {
  const std::string& name = partition.name();
  if (partition.state() == pb::Partition::DRAIN || partition.state() == pb::Partition::INACTIVE) {
    return refuse(message::kPartitionClosed);
  }
  if (partition.root_only() && caller.level < AdminLevel::kAdministrator) {
    return refuse(message::kAccessDenied, format("only root may submit to partition {}", name));
  }
  if (owner.uid() == 0 && partition.disable_root_jobs()) {
    return refuse("Invalid user id", "root may not run jobs here (DisableRootJobs)");
  }
  if (!caller.is_operator() && !caller.is_in_any(partition.allow_groups())) {
    return refuse(message::kGroupNotAllowed,
                  format("partition {} is for the groups {}", name, join(partition.allow_groups())));
  }
  // As in Slurm, a list of those allowed overrules a list of those denied.
  const auto holds_account = [&](const std::string& account) {
    return state.accounts.is_within(owner.account(), account);
  };
  if (partition.allow_accounts().empty() ? std::ranges::any_of(partition.deny_accounts(), holds_account)
                                         : std::ranges::none_of(partition.allow_accounts(), holds_account)) {
    return refuse(message::kBadAccount, format("account '{}' may not use partition {}", owner.account(), name));
  }
  if (partition.allow_qos().empty() ? lists(partition.deny_qos(), owner.qos())
                                    : !lists(partition.allow_qos(), owner.qos())) {
    return refuse(message::kBadQos, format("QOS '{}' may not use partition {}", owner.qos(), name));
  }
  return {};
}

std::optional<Error> limit_error(const Demand& demand, const pb::Partition& partition) {
  const pb::Reason broken = broken_limit(demand, partition);
  if (broken == pb::REASON_NONE) return std::nullopt;
  if (broken == pb::REASON_PARTITION_TIME_LIMIT) {
    return Error{std::string{message::kBadTimeLimit}, format("partition {} allows at most {}", partition.name(),
                                                             format_duration(Seconds{partition.max_time()}))};
  }
  const bool too_few = demand.max_nodes < partition.min_nodes();
  return Error{std::string{message::kBadNodeCount},
               format("partition {} allows {} {} nodes a job", partition.name(), too_few ? "no fewer than" : "at most",
                      too_few ? partition.min_nodes() : partition.max_nodes())};
}

// Says what the nodes have, if that is too little of a generic resource.
std::optional<std::string> lack_of_gres(const Inventory& inventory, const Demand& demand) {
  constexpr std::size_t kMostKindsOfNode = 8;
  std::vector<std::string> kinds;
  bool any_suffices = false;
  std::int64_t gpus = 0;
  for (const NodeId id : demand.nodes->all) {
    const Hardware& node = inventory.hardware()[raw(id)];
    any_suffices = any_suffices || demand.gres.fits(node, node.all_gres(), demand.least_on_node());
    gpus += node.gpus;
    const std::string& kind = inventory.node(id).gres();
    if (!kind.empty() && kinds.size() < kMostKindsOfNode && !lists(kinds, kind)) kinds.push_back(kind);
  }
  const std::string& partition = inventory.partition(demand.partition).name();
  if (!any_suffices) {
    return format("the nodes that it may use in partition {} have {}", partition,
                  kinds.empty() ? "no generic resources" : join(kinds, " or "));
  }
  if (std::cmp_greater_equal(gpus, demand.least_gpus())) return std::nullopt;
  return format("the nodes that it may use in partition {} have {} GPUs in all", partition, gpus);
}

// Names the limit of the hardware that a demand breaks.
Failure why_it_never_fits(const Inventory& inventory, const Demand& demand) {
  const pb::Partition& partition = inventory.partition(demand.partition);
  if (std::cmp_greater(demand.min_nodes, partition.nodes_size())) {
    return refuse(message::kBadNodeCount,
                  format("partition {} has only {} nodes", partition.name(), partition.nodes_size()));
  }
  if (!demand.gres.needs.empty() && !demand.nodes->all.empty()) {
    if (auto lack = lack_of_gres(inventory, demand)) return refuse(message::kNoSuchNodes, std::move(*lack));
  }
  std::int64_t all_cpus = 0;
  for (const std::uint32_t node : partition.nodes()) all_cpus += inventory.hardware()[node].total.cpus;
  if (std::cmp_greater(demand.least_cpus(), all_cpus)) {
    return refuse(message::kBadCpuCount, format("partition {} has only {} CPUs", partition.name(), all_cpus));
  }
  if (demand.nodes->all.empty()) {
    return refuse(message::kNoSuchNodes,
                  format("no node of partition {} has all that the job asks for", partition.name()));
  }

  bool cpus_suffice = false;
  bool memory_suffices = false;
  Resources largest;
  for (const NodeId id : demand.nodes->all) {
    const Hardware& node = inventory.hardware()[raw(id)];
    const Resources need = demand.need(node, demand.least_on_node());
    cpus_suffice = cpus_suffice || (need.cpus <= node.total.cpus && demand.cpus_per_task <= node.total.cpus);
    memory_suffices = memory_suffices || need.memory <= node.total.memory;
    largest = {std::max(largest.cpus, node.total.cpus), std::max(largest.memory, node.total.memory)};
  }
  if (!cpus_suffice) {
    return refuse(message::kNoSuchNodes, format("the largest node that it may use has {} CPUs", largest.cpus),
                  "CPU count per node can not be satisfied");
  }
  if (!memory_suffices) {
    return refuse(message::kNoSuchNodes, format("the largest node that it may use has {} MB", largest.memory),
                  "Memory specification can not be satisfied");
  }
  return refuse(
      message::kNoSuchNodes,
      format("it would not fit the {} nodes that it may use even if they were empty{}", demand.nodes->all.size(),
             demand.gres.nearness == Nearness::kRequired ? ", on the CPUs next to its GPUs (--gres-flags)" : ""));
}

Result<std::vector<PartitionId>> partitions_of(const State& state, const pb::Request& request) {
  std::vector<PartitionId> ids;
  for (const std::string_view name : split(request.partitions())) {
    const auto id = state.inventory().find_partition(name);
    if (!id) return refuse(message::kBadPartition, {}, format("invalid partition specified: {}", name));
    if (std::ranges::find(ids, *id) == ids.end()) ids.push_back(*id);
  }
  if (!ids.empty()) return ids;
  const auto usual = std::ranges::find_if(state.config.partitions, &pb::Partition::is_default);
  if (usual == state.config.partitions.end()) return refuse(message::kNoDefaultPartition, "name one with --partition");
  return std::vector{PartitionId{static_cast<std::uint32_t>(usual - state.config.partitions.begin())}};
}

void set_least_amounts(pb::Request& request, const Demand& demand, const Allocation& if_empty) {
  const auto nodes =
      demand.wanted_nodes > demand.min_nodes ? demand.min_nodes : static_cast<std::uint32_t>(if_empty.size());
  const auto cpus = static_cast<std::uint32_t>(std::min<std::uint64_t>(demand.least_cpus(), UINT32_MAX));
  const std::int64_t per_node = demand.memory_per_node > 0 ? demand.memory_per_node : if_empty.front().amount.memory;
  request.set_least_nodes(nodes);
  request.set_least_cpus(cpus);
  request.set_least_memory(
      static_cast<std::uint64_t>(demand.memory_per_cpu > 0 ? demand.memory_per_cpu * cpus : per_node * nodes));
  if (request.has_memory_per_gpu()) request.set_least_memory(request.memory_per_gpu() * demand.least_gpus());
}

struct Fit {
  Demand demand;
  Allocation if_empty;
  std::optional<Error> over_limit;
  pb::Owner owner;
};

Result<Fit> try_partition(State& state, const pb::Request& request, PartitionId id, pb::Owner owner,
                          const Caller& caller) {
  const pb::Partition& partition = state.inventory().partition(id);
  TRY(state.accounts.admit(owner, partition.name()));
  TRY(check_access(state, partition, owner, caller));
  TRY_ASSIGN(Demand demand, state.scheduler.inventory().demand_of(request, id));
  std::optional<Error> over_limit = limit_error(demand, partition);
  std::optional<Allocation> if_empty = state.scheduler.ledger().fit_empty_cluster(demand);
  if (over_limit && (!if_empty || state.config.enforce_partition_limits != LimitCheck::kNo))
    return Failure{std::move(*over_limit)};
  if (!if_empty) return why_it_never_fits(state.inventory(), demand);
  return Fit{std::move(demand), std::move(*if_empty), std::move(over_limit), std::move(owner)};
}

}  // namespace

Result<> vet_options(pb::JobSpec& spec, const Caller& caller) {
  if (const std::size_t size = spec.ByteSizeLong(); size > kMaxJobOptionBytes) {
    return fail("the job's options come to {} bytes, more than the limit of {}", size, kMaxJobOptionBytes);
  }
  const pb::Terms& terms = spec.terms();
  const pb::Details& details = spec.details();
  if (!caller.is_operator() && (terms.nice() < 0 || terms.fixed_priority() > 0 || details.has_admin_comment())) {
    return refuse(message::kAccessDenied,
                  "only an operator may give a negative nice value, a priority or an AdminComment");
  }
  // These become variables and arguments of programs, some of which the controller runs.
  for (const std::string* text :
       {&terms.name(), &spec.owner().account(), &spec.owner().qos(), &spec.request().licenses(), &details.work_dir(),
        &details.input(), &details.output(), &details.error(), &details.wckey(), &details.submit_dir(),
        &details.submit_host(), &details.mail_user(), &details.gpu_binding()}) {
    if (text->contains('\0')) return fail("a job option holds a zero byte");
  }
  if (terms.name().size() > kMaxJobNameBytes) return fail("a job's name may have at most {} bytes", kMaxJobNameBytes);
  for (const std::string* path : {&details.work_dir(), &details.input(), &details.output(), &details.error()}) {
    if (path->size() >= PATH_MAX) return fail("a path may have at most {} bytes", PATH_MAX - 1);
  }
  if (details.has_work_dir() && !details.work_dir().starts_with('/'))
    return fail("the working directory must be a full path");
  for (const std::int64_t time : {terms.begin_time(), terms.deadline()}) {
    if (time < 0 || to_time(time) >= kNever) return fail("the begin time or deadline is out of range");
  }

  if (spec.has_details()) {
    spec.mutable_details()->clear_script_digest();
    spec.mutable_details()->clear_environment_digest();
  }
  if (spec.has_request()) {
    spec.mutable_request()->clear_time_limit_is_default();
    spec.mutable_request()->clear_memory_is_default();
  }
  return {};
}

Result<Admitted> admit(State& state, pb::Request request, pb::Owner& owner, const Caller& caller) {
  TRY_ASSIGN(const std::vector<PartitionId> partitions, partitions_of(state, request));
  infer_from_gpus(request);
  std::vector<Fit> fits;
  std::optional<Error> first_error;
  for (const PartitionId id : partitions) {
    // The account that the first partition settles on must do for the others.
    Result<Fit> fit = try_partition(state, request, id, fits.empty() ? owner : fits.front().owner, caller);
    if (fit) {
      fits.push_back(std::move(*fit));
    } else if (state.config.enforce_partition_limits == LimitCheck::kAll) {
      return Failure{std::move(fit.error())};
    } else if (!first_error) {
      first_error = std::move(fit.error());
    }
  }
  if (fits.empty()) return Failure{std::move(*first_error)};

  Inventory& inventory = state.scheduler.inventory();
  const PartitionId first = fits.front().demand.partition;
  Admitted admitted{.request = fits.size() == 1 ? inventory.as_granted(request, first)
                                                : inventory.with_defaults(std::move(request), first)};
  set_least_amounts(admitted.request, fits.front().demand, fits.front().if_empty);
  admitted.request.clear_tracked_gres();
  if (!admitted.request.gres().empty() ||
      std::ranges::any_of(fits, [](const Fit& fit) { return fit.demand.exclusive; })) {
    for (const std::string& name : state.config.tracked_gres) admitted.request.add_tracked_gres(name);
  }
  owner = std::move(fits.front().owner);
  std::vector<std::string_view> names;
  for (Fit& fit : fits) {
    names.push_back(state.inventory().partition(fit.demand.partition).name());
    if (!fit.over_limit) admitted.demands.push_back(std::move(fit.demand));
  }
  admitted.request.set_partitions(join(names));
  if (first_error)
    admitted.hints.push_back(format("the job can use only {}: {}", join(names),
                                    first_error->hint.empty() ? first_error->message : first_error->hint));
  if (admitted.demands.empty())
    admitted.hints.push_back(format("the job will wait until it is changed: {}", fits.front().over_limit->hint));
  return admitted;
}

}  // namespace sluice
