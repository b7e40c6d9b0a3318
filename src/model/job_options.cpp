#include "model/job_options.h"

#include <algorithm>
#include <limits>

#include "base/host_list.h"
#include "model/gres.h"
#include "model/messages.h"

namespace sluice {
namespace {

// A hint only suggests: the options that state the same thing outright win.
void apply_hint(JobOptions& options) {
  const std::string& hint = options.binding.hint();
  if (hint.empty()) return;
  pb::Request& request = *options.spec.mutable_request();
  if (request.has_threads_per_core() || request.has_tasks_per_core() || request.has_cores_per_socket()) {
    options.warnings.emplace_back("--hint gives way to -B, --threads-per-core and --ntasks-per-core");
    options.binding.clear_hint();
    return;
  }
  options.variables.emplace_back("SLURM_HINT", hint);
  if (hint != "multithread") request.set_threads_per_core(1);
  if (hint == "memory_bound") request.set_cores_per_socket(1);
}

// Asking for sockets, cores or threads, and not for tasks, means one task a thread.
void infer_tasks(pb::Request& request) {
  if (request.has_tasks() || request.has_tasks_per_node() || gres_per(request, pb::GresRequest::SOCKET) > 0) return;
  constexpr std::uint64_t kMost = std::numeric_limits<std::int32_t>::max();
  std::uint64_t threads = 1;
  for (const std::uint32_t count :
       {request.sockets_per_node(), request.cores_per_socket(), request.threads_per_core()}) {
    threads = std::min(threads * std::max(count, 1U), kMost);
  }
  if (threads == 1) return;
  request.set_tasks(static_cast<std::uint32_t>(std::min(threads * std::max(request.min_nodes(), 1U), kMost)));
}

// A job gets no more nodes than it has tasks.
std::optional<std::string> fit_nodes_to_tasks(pb::Request& request) {
  if (!request.has_tasks()) return std::nullopt;
  const std::uint32_t tasks = request.tasks();
  if (request.max_nodes() > tasks) request.set_max_nodes(tasks);

  std::size_t nodes = request.min_nodes();
  if (nodes == 0 && request.has_required_nodes()) {
    nodes = expand_hosts(request.required_nodes()).value_or(std::vector<std::string>{}).size();
  }
  if (nodes <= tasks) return std::nullopt;
  request.set_min_nodes(tasks);
  request.set_max_nodes(tasks);
  return format("can't run {0} processes on {1} nodes, setting nnodes to {0}", tasks, nodes);
}

void settle_gpus(JobOptions& options) {
  pb::Request& request = *options.spec.mutable_request();
  infer_from_gpus(request);
  if (const std::uint64_t each = gres_per(request, pb::GresRequest::TASK); each > 0) {
    options.binding.set_gpus_per_task(static_cast<std::uint32_t>(std::min<std::uint64_t>(each, kMostDevices)));
  }
  if (request.has_tasks_per_gpu()) options.binding.set_tasks_per_gpu(request.tasks_per_gpu());
}

void export_for_steps(JobOptions& options) {
  const pb::Request& request = options.spec.request();
  const auto export_count = [&](const char* name, std::uint32_t count) {
    if (count != 0) options.variables.emplace_back(name, std::to_string(count));
  };
  export_count("SLURM_NTASKS_PER_CORE", request.tasks_per_core());
  export_count("SLURM_NTASKS_PER_SOCKET", request.tasks_per_socket());
  export_count("SLURM_THREADS_PER_CORE", request.threads_per_core());
  export_count("SLURM_OVERCOMMIT", request.overcommit() ? 1 : 0);
  if (!options.spec.dependency().empty()) {
    options.variables.emplace_back("SLURM_JOB_DEPENDENCY", options.spec.dependency());
  }
}

}  // namespace

Result<> JobOption::apply(JobOptions& options, std::string_view text) const {
  if (read == nullptr) return unsupported_option(spec.name);
  return read(options, {spec.name, text});
}

std::size_t job_option_place(std::string_view name) {
  const auto row = std::ranges::find_if(job_options(), [&](const JobOption& each) { return each.spec.name == name; });
  return static_cast<std::size_t>(row - job_options().begin());
}

Result<std::optional<std::string>> settle_job_options(JobOptions& options) {
  if (options.memory_clash) return fail("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
  if (options.cpus_clash)
    return refuse(message::kBadGres, {}, "--cpus-per-gpu is mutually exclusive with --cpus-per-task");
  if (!options.reservation.empty()) return refuse(kBadReservation, "this cluster has no reservations");
  if (options.quiet && options.verbose) return fail("don't specify both --verbose (-v) and --quiet (-Q)");

  if (options.spec.array().empty()) options.spec.clear_array();

  TRY(check_gres_entries(options.spec.request()));
  settle_gpus(options);
  infer_tasks(*options.spec.mutable_request());
  apply_hint(options);
  export_for_steps(options);
  return fit_nodes_to_tasks(*options.spec.mutable_request());
}

}  // namespace sluice
