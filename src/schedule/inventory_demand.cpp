// Slurm's rules for what a request's counts imply about each other.
#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/limits.h"
#include "model/gres.h"
#include "model/messages.h"
#include "schedule/inventory.h"

namespace sluice {
namespace {

// Far above any real request, and low enough that no product of counts overflows.
constexpr std::uint32_t kMostCpusPerNode = 65'533;
constexpr std::uint32_t kMostTasks = 1U << 30;
constexpr std::uint64_t kMostMemory = std::uint64_t{1} << 40;

// How many units hold the amount.
std::uint32_t count_of(std::uint64_t amount, std::uint64_t unit) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(divide_up(amount, unit), kMostTasks));
}

// A count of zero means the same as none.
std::uint32_t or_unlimited(std::uint32_t count) { return count == 0 ? UINT32_MAX : count; }

const pb::MemoryRule& rule_in_force(const pb::MemoryRule& partitions, const pb::MemoryRule& clusters) {
  return partitions.amount_case() != pb::MemoryRule::AMOUNT_NOT_SET ? partitions : clusters;
}

Failure over_memory_limit(const pb::MemoryRule& limit) {
  return refuse(message::kBadMemory,
                format("a job may have at most {} MB on a node (MaxMemPerNode)", limit.per_node()));
}

Result<> count_nodes(const pb::Request& request, const pb::Partition& partition, Demand& demand) {
  const auto required = static_cast<std::uint32_t>(demand.nodes->required.size());
  std::uint32_t least = std::max({request.min_nodes(), required, 1U});
  for (const Constraint::Quota& quota : demand.nodes->quotas)
    least = std::max(least, std::min(quota.count, kMostTasks));
  if (!request.has_min_nodes()) least = std::max(least, partition.min_nodes());
  std::uint32_t most = or_unlimited(request.max_nodes());
  // No node is left without one of the GPUs that are counted over the job, or without all the tasks of one.
  const auto gpus = static_cast<std::uint32_t>(gres_per(request, pb::GresRequest::JOB));
  if (gpus > 0) most = std::min(most, gpus);

  if (request.tasks() == 0) {
    demand.min_tasks_per_node = demand.max_tasks_per_node = std::max(request.tasks_per_node(), 1U);
  } else {
    demand.tasks = request.tasks();
    demand.max_tasks_per_node = std::min(or_unlimited(request.tasks_per_node()), request.tasks());
    // No node is left without a task.
    most = std::min(most, request.tasks());
    least = std::max({std::min(least, most), required, count_of(request.tasks(), demand.max_tasks_per_node)});
    if (request.tasks_per_node() > 0 && request.max_nodes() == 0) most = std::min(most, least);
  }
  if (least > most)
    return refuse(message::kBadNodeCount, "the numbers of nodes, tasks and tasks per node do not agree");

  if (partition.has_max_nodes()) most = std::min(most, std::max(partition.max_nodes(), least));
  least = std::max(least, std::min(partition.min_nodes(), most));
  const bool takes_more = request.spread() ? demand.tasks.has_value() || request.max_nodes() > 0
                                           : request.max_nodes() > 0 && !request.use_min_nodes();
  demand.min_nodes = least;
  demand.wanted_nodes = takes_more ? most : least;
  demand.max_nodes = demand.tasks || gpus > 0 ? most : demand.wanted_nodes;
  if (demand.tasks && demand.max_nodes == 1) demand.min_tasks_per_node = *demand.tasks;
  return {};
}

Result<> fix_tasks_on_required(const pb::Request& request, Demand& demand) {
  const auto& counts = request.tasks_by_node();
  if (counts.empty()) return {};
  const auto [fewest, most] = std::ranges::minmax(counts);
  const std::uint64_t tasks = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
  if (std::cmp_not_equal(counts.size(), demand.nodes->required.size()) || fewest == 0 || tasks > kMostTasks) {
    return refuse(message::kBadNodeCount, "an arbitrary distribution must name a node for each task");
  }
  demand.tasks_on_required.assign(counts.begin(), counts.end());
  demand.tasks = static_cast<std::uint32_t>(tasks);
  demand.min_nodes = demand.wanted_nodes = demand.max_nodes = static_cast<std::uint32_t>(counts.size());
  demand.min_tasks_per_node = fewest;
  demand.max_tasks_per_node = most;
  return {};
}

Result<> apply_memory_limit_to_gpus(const pb::MemoryRule& limit, Demand& demand) {
  GresDemand& gres = demand.gres;
  const auto each = static_cast<std::uint64_t>(gres.memory_per_gpu);
  if (limit.per_cpu() > 0) gres.cpus_per_gpu = std::max(gres.cpus_per_gpu, count_of(each, limit.per_cpu()));
  if (limit.per_node() == 0) return {};
  gres.max_gpus_per_node = static_cast<std::int64_t>(limit.per_node() / each);
  if (gres.gpus_for(demand.least_on_node()) > gres.max_gpus_per_node) return over_memory_limit(limit);
  return {};
}

// More memory than a CPU may have brings more CPUs.
Result<> apply_memory_limit(const pb::MemoryRule& limit, Demand& demand) {
  if (demand.gres.memory_per_gpu > 0) return apply_memory_limit_to_gpus(limit, demand);
  const auto per_cpu = static_cast<std::int64_t>(limit.per_cpu());
  const auto per_node = static_cast<std::int64_t>(limit.per_node());
  if (per_cpu > 0 && demand.memory_per_cpu > per_cpu) {
    const std::uint32_t factor = count_of(static_cast<std::uint64_t>(demand.memory_per_cpu), limit.per_cpu());
    if (std::uint64_t{demand.cpus_per_task} * factor > kMostCpusPerNode) return refuse(message::kBadCpuCount);
    demand.cpus_per_task *= factor;
    demand.memory_per_cpu = (demand.memory_per_cpu + factor - 1) / factor;
  } else if (per_cpu > 0 && demand.memory_per_node > 0) {
    const std::uint32_t cpus = count_of(static_cast<std::uint64_t>(demand.memory_per_node), limit.per_cpu());
    demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, cpus);
  } else if (per_cpu > 0 && demand.memory_per_cpu == 0) {
    demand.exclusive = true;
  }
  if (per_node == 0) return {};

  if (demand.memory_per_cpu == 0 && demand.memory_per_node == 0) demand.memory_per_node = per_node;
  const std::int64_t per_task = demand.memory_per_cpu * demand.cpus_per_task;
  if (std::max(demand.memory_per_node, per_task * demand.min_tasks_per_node) > per_node)
    return over_memory_limit(limit);
  if (per_task > 0) {
    demand.max_tasks_per_node =
        static_cast<std::uint32_t>(std::min<std::int64_t>(demand.max_tasks_per_node, per_node / per_task));
  }
  return {};
}

}  // namespace

Result<> check_magnitudes(const pb::Request& request) {
  if (request.min_nodes() > kMaxHosts || (request.max_nodes() > 0 && request.max_nodes() < request.min_nodes())) {
    return refuse(message::kBadNodeCount);
  }
  const std::uint64_t tasks_on_all = std::uint64_t{request.tasks_per_node()} * request.min_nodes();
  if (std::max({request.cpus_per_task(), request.tasks_per_node(), request.min_cpus_per_node()}) > kMostCpusPerNode ||
      std::max<std::uint64_t>(request.tasks(), tasks_on_all) > kMostTasks) {
    return refuse(message::kBadCpuCount);
  }
  if (std::max({request.memory_per_cpu(), request.memory_per_node(), request.memory_per_gpu()}) > kMostMemory) {
    return refuse(message::kNoSuchNodes, {}, "Memory specification can not be satisfied");
  }
  if (request.time_limit() < 0 || request.time_min() < 0) return refuse(message::kBadTimeLimit);
  return check_gres_entries(request);
}

pb::Request Inventory::with_defaults(pb::Request request, PartitionId partition_id) const {
  const pb::Partition& within = partition(partition_id);
  if (!request.has_time_limit() || request.time_limit_is_default()) {
    const std::int64_t longest = within.has_max_time() ? within.max_time() : kUnlimited.count();
    request.set_time_limit(within.has_default_time() ? std::min(within.default_time(), longest) : longest);
    request.set_time_limit_is_default(true);
  }
  if (request.time_limit() == 0 || request.time_limit() > kUnlimited.count())
    request.set_time_limit(kUnlimited.count());

  if (request.memory_case() == pb::Request::MEMORY_NOT_SET || request.memory_is_default()) {
    const pb::MemoryRule& usual = rule_in_force(within.default_memory(), config_.default_memory);
    const pb::MemoryRule& most = rule_in_force(within.max_memory(), config_.max_memory);
    const pb::MemoryRule& rule = usual.per_cpu() + usual.per_node() > 0 ? usual : most;
    const std::uint64_t per_gpu =
        within.has_default_memory_per_gpu() ? within.default_memory_per_gpu() : config_.default_memory_per_gpu;
    if (per_gpu > 0 && asks_for_gpus(request)) {
      request.set_memory_per_gpu(per_gpu);
    } else if (rule.per_cpu() > 0) {
      request.set_memory_per_cpu(rule.per_cpu());
    } else {
      request.set_memory_per_node(rule.per_node());
    }
    request.set_memory_is_default(true);
  }
  return request;
}

pb::Request Inventory::as_granted(const pb::Request& request, PartitionId partition_id) {
  pb::Request granted = with_defaults(request, partition_id);
  const Result<Demand> demand = demand_of(granted, partition_id);
  if (demand && demand->cpus_per_task > std::max(granted.cpus_per_task(), 1U)) {
    granted.set_cpus_per_task(demand->cpus_per_task);
    granted.set_memory_per_cpu(static_cast<std::uint64_t>(demand->memory_per_cpu));
    granted.clear_memory_is_default();
  }
  return granted;
}

Result<Demand> Inventory::demand_of(const pb::Request& request, PartitionId partition_id) {
  const pb::Partition& within = partition(partition_id);
  const pb::Request full = with_defaults(request, partition_id);
  TRY(check_magnitudes(full));
  TRY(check_gpu_counts(full));
  if (full.time_min() > full.time_limit()) {
    return refuse(message::kBadTimeMin, "--time-min is longer than the time limit");
  }

  Demand demand{
      .partition = partition_id,
      .time_limit = Seconds{full.time_limit()},
      .shortest_time_limit = Seconds{full.time_min() > 0 ? full.time_min() : full.time_limit()},
      .max_tasks_per_socket = or_unlimited(full.tasks_per_socket()),
      .max_tasks_per_core = full.tasks_per_core() > 0   ? full.tasks_per_core()
                            : config_.one_task_per_core ? 1
                                                        : UINT32_MAX,
      .max_threads_per_core = or_unlimited(full.threads_per_core()),
      .cpus_per_task = std::max(full.cpus_per_task(), 1U),
      .min_cpus_per_node = std::max(full.min_cpus_per_node(), 1U),
      .memory_per_cpu = static_cast<std::int64_t>(full.memory_per_cpu()),
      .memory_per_node = static_cast<std::int64_t>(full.memory_per_node()),
      .exclusive = full.exclusive() || within.exclusive() || config_.granularity == Granularity::kNode,
      .overcommit = full.overcommit(),
      .contiguous = full.contiguous(),
      .least_loaded_first = config_.least_loaded_first || within.least_loaded_first(),
  };
  if (within.has_max_time()) {
    demand.time_limit = std::clamp(Seconds{within.max_time()}, demand.shortest_time_limit, demand.time_limit);
  }
  TRY_ASSIGN(demand.nodes, node_choice(full, partition_id));
  TRY_ASSIGN(demand.licenses, licenses_of(full));
  TRY(count_nodes(full, within, demand));
  TRY(fix_tasks_on_required(full, demand));
  TRY(add_gres(full, demand));
  TRY(apply_memory_limit(rule_in_force(within.max_memory(), config_.max_memory), demand));
  return demand;
}

}  // namespace sluice
