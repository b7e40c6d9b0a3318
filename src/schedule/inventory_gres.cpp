// What a request's generic resources come to, once its nodes and tasks have been counted.
#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "model/gres.h"
#include "model/messages.h"
#include "schedule/inventory.h"

namespace sluice {
namespace {

using pb::GresRequest;

GresNeed& need_for(const GresRequest& entry, const GresWords& words, std::vector<GresNeed>& needs) {
  GresNeed wanted{.name = words.find(entry.name()), .is_gpu = entry.name() == kGpu};
  if (!entry.type().empty()) wanted.type = words.find(entry.type());
  const auto known = std::ranges::find_if(
      needs, [&](const GresNeed& need) { return need.name == wanted.name && need.type == wanted.type; });
  return known != needs.end() ? *known : needs.emplace_back(wanted);
}

// --gpus. Where other options divide the GPUs among nodes or tasks, check_gpu_counts has seen that they come to this
// count.
Result<> add_per_job(const GresRequest& entry, const pb::Request& request, GresNeed& need, Demand& demand) {
  if (need.per_node + need.per_group > 0) return {};
  const auto is_other_gpu = [&](const GresRequest& other) {
    return &other != &entry && other.name() == kGpu && other.count() > 0;
  };
  const bool is_alone = std::ranges::none_of(request.gres(), is_other_gpu);
  if (is_alone && request.tasks_per_gpu() > 0) {
    need.per_group = 1;
  } else if (is_alone && demand.max_nodes > 1) {
    demand.gres.spread_gpus = entry.count();
  } else if (entry.count() % demand.min_nodes == 0 &&
             gres_per(request, GresRequest::NODE) + gres_per(request, GresRequest::TASK) == 0) {
    demand.wanted_nodes = demand.max_nodes = demand.min_nodes;
    need.per_node = static_cast<std::int64_t>(entry.count() / demand.min_nodes);
  } else {
    return refuse(message::kBadGres, "GPUs of several types must be the same on each of the job's nodes");
  }
  return {};
}

// The tasks of a node are no more than its GPUs serve, and with --ntasks-per-gpu no fewer.
Result<> fit_tasks_to_gpus(const pb::Request& request, Demand& demand) {
  std::uint64_t least = demand.min_tasks_per_node;
  std::uint64_t most = demand.max_tasks_per_node;
  std::uint64_t fixed_gpus = 0;
  for (const GresNeed& need : demand.gres.needs) {
    if (need.is_gpu) fixed_gpus += static_cast<std::uint64_t>(need.per_node);
    if (need.per_node > 0 && need.per_group > 0)
      most = std::min(most, static_cast<std::uint64_t>(need.per_node / need.per_group));
  }
  if (const std::uint32_t each = request.tasks_per_gpu(); each > 0) {
    demand.gres.tasks_per_group = each;
    least = std::max(divide_up<std::uint64_t>(least, each), std::max<std::uint64_t>(fixed_gpus, 1)) * each;
    if (fixed_gpus > 0) most = std::min(most, fixed_gpus * each);
  }
  if (least > most || least * demand.wanted_nodes > demand.tasks.value_or(UINT32_MAX)) {
    return refuse(message::kBadGres, "the numbers of tasks and of GPUs on a node do not agree");
  }
  demand.min_tasks_per_node = static_cast<std::uint32_t>(least);
  demand.max_tasks_per_node = static_cast<std::uint32_t>(most);
  return {};
}

Nearness nearness_of(const pb::Request& request, const Config& config) {
  if (request.has_cores_near_gres()) return request.cores_near_gres() ? Nearness::kRequired : Nearness::kIgnored;
  return config.cores_near_gres ? Nearness::kRequired : Nearness::kPreferred;
}

}  // namespace

Result<> Inventory::add_gres(const pb::Request& request, Demand& demand) const {
  GresDemand& gres = demand.gres;
  for (const GresRequest& entry : request.gres()) {
    if (std::ranges::find(config_.gres_names, entry.name()) == config_.gres_names.end()) {
      return refuse(message::kBadGres, format("the cluster has no {}; its generic resources are: {}", entry.name(),
                                              config_.gres_names.empty() ? "none" : join(config_.gres_names, ", ")));
    }
    if (entry.count() == 0 || entry.per() == GresRequest::JOB) continue;
    GresNeed& need = need_for(entry, gres_words_, gres.needs);
    const std::uint64_t sockets = entry.per() == GresRequest::SOCKET ? request.sockets_per_node() : 1;
    std::int64_t& count = entry.per() == GresRequest::TASK ? need.per_group : need.per_node;
    count = std::max(count, static_cast<std::int64_t>(entry.count() * sockets));
  }
  for (const GresRequest& entry : request.gres()) {
    if (entry.count() == 0 || entry.per() != GresRequest::JOB) continue;
    TRY(add_per_job(entry, request, need_for(entry, gres_words_, gres.needs), demand));
  }
  if (gres.needs.empty()) return {};

  const pb::Partition& within = partition(demand.partition);
  const bool counts_cpus = request.cpus_per_task() > 0 || request.tasks_per_gpu() > 0;
  const std::uint32_t usual =
      within.has_default_cpus_per_gpu() ? within.default_cpus_per_gpu() : config_.default_cpus_per_gpu;
  gres.cpus_per_gpu = request.has_cpus_per_gpu() || counts_cpus ? request.cpus_per_gpu() : usual;
  gres.memory_per_gpu = static_cast<std::int64_t>(request.memory_per_gpu());
  gres.nearness = nearness_of(request, config_);
  return fit_tasks_to_gpus(request, demand);
}

}  // namespace sluice
