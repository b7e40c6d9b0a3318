#include "model/gres.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "model/messages.h"

namespace sluice {
namespace {

using pb::GresRequest;

constexpr std::uint64_t kMostGpus = 1U << 24;
constexpr std::uint32_t kMostPerGpu = 65'533;

// One too large to be granted stays so.
std::uint32_t as_count(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, INT32_MAX));
}

struct GpuCounts {
  std::uint64_t job, node, task;

  explicit GpuCounts(const pb::Request& request)
      : job{as_count(gres_per(request, GresRequest::JOB))},
        node{as_count(
            std::max(gres_per(request, GresRequest::NODE),
                     std::uint64_t{as_count(gres_per(request, GresRequest::SOCKET))} * request.sockets_per_node()))},
        task{as_count(gres_per(request, GresRequest::TASK))} {}
};

void fix_nodes(pb::Request& request, std::uint64_t nodes) {
  if (nodes < std::max(request.min_nodes(), 1U) || (request.max_nodes() > 0 && nodes > request.max_nodes())) return;
  request.set_min_nodes(as_count(nodes));
  request.set_max_nodes(as_count(nodes));
}

void infer_from_tasks_per_gpu(pb::Request& request, const GpuCounts& gpus) {
  const std::uint64_t each = request.tasks_per_gpu();
  const std::uint64_t stated = gpus.job > 0 ? gpus.job : gpus.node * std::max(request.min_nodes(), 1U);
  if (!request.has_tasks() && stated > 0) request.set_tasks(as_count(as_count(stated) * each));
  if (gpus.node > 0) fix_nodes(request, request.tasks() / (gpus.node * each));
  if (stated == 0 && request.has_tasks()) {
    GresRequest entry;
    entry.set_name(std::string{kGpu});
    entry.set_count(divide_up<std::uint64_t>(request.tasks(), each));
    entry.set_per(GresRequest::JOB);
    restate_gres(request, entry);
  }
}

Failure contradiction(std::string_view preface, std::string hint = {}) {
  return refuse(message::kBadGres, std::move(hint), std::string{preface});
}

Result<> check_tasks_per_gpu(const pb::Request& request, const GpuCounts& gpus) {
  const std::uint64_t each = request.tasks_per_gpu();
  if (gpus.task > 0 || gres_per(request, GresRequest::SOCKET) > 0) {
    return contradiction("--gpus-per-task and --gpus-per-socket are mutually exclusive with --ntasks-per-gpu");
  }
  if (request.tasks() == 0) {
    return contradiction("--ntasks-per-tres needs either a GRES GPU specification or a node/ntask specification");
  }
  if (request.tasks() % each != 0) {
    return contradiction("Failed to validate job spec, -n/--ntasks has to be a multiple of --ntasks-per-gpu.");
  }
  const std::uint64_t all = gpus.job > 0 ? gpus.job : gpus.node * std::max(request.min_nodes(), 1U);
  if (all == request.tasks() / each) return {};
  return contradiction({}, format("{} tasks, at {} a GPU, do not make {} GPUs", request.tasks(), each, all));
}

Result<> check_gpus_per_job(const pb::Request& request, const GpuCounts& gpus) {
  if (gpus.job < request.min_nodes()) {
    return contradiction("Failed to validate job spec, --gpus < -N", "each of the job's nodes must give it a GPU");
  }
  if (gpus.node > 0 && gpus.job % gpus.node != 0) {
    return contradiction("Failed to validate job spec, --gpus is not multiple of --gres=gpu/--gpus-per-node");
  }
  if (gpus.task > 0 && gpus.job % gpus.task != 0) {
    return contradiction("Failed to validate job spec, --gpus not multiple of --gpus-per-task");
  }
  if (gpus.node > 0 && gpus.job != gpus.node * request.min_nodes()) {
    return contradiction({}, format("{} GPUs, at {} a node, do not agree with --nodes", gpus.job, gpus.node));
  }
  if (gpus.task > 0 && gpus.job != gpus.task * request.tasks()) {
    return contradiction({}, format("{} GPUs, at {} a task, do not agree with --ntasks", gpus.job, gpus.task));
  }
  return {};
}

// The request with the counts of tasks and nodes that its GPUs would give it.
pb::Request as_implied(pb::Request request) {
  request.clear_tasks();
  request.clear_tasks_per_node();
  request.clear_max_nodes();
  if (const GpuCounts gpus{request}; gpus.job > 0 && gpus.node > 0) request.clear_min_nodes();
  infer_from_gpus(request);
  return request;
}

// A request does not record which counts were inferred. One that equals what the old GPUs implied is taken to be.
void forget_inferred(pb::Request& request, const pb::Request& before, const pb::Request& after) {
  if (request.tasks() == before.tasks() && after.has_tasks()) request.clear_tasks();
  if (request.tasks_per_node() == before.tasks_per_node() && after.has_tasks_per_node()) request.clear_tasks_per_node();
  const GpuCounts gpus{after};
  if (gpus.job > 0 && gpus.node > 0 && before.has_max_nodes() && request.max_nodes() == before.max_nodes()) {
    request.clear_min_nodes();
    request.clear_max_nodes();
  }
}

}  // namespace

std::optional<std::uint64_t> parse_gres_count(std::string_view text) {
  constexpr std::string_view kUnits = "KMGTP";
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_number<std::uint64_t>(text.substr(0, digits));
  std::string unit = to_upper(text.substr(digits));
  if (unit.size() == 2 && unit.back() == 'B') unit.pop_back();
  if (!number || unit.size() > 1 || !kUnits.contains(unit)) return std::nullopt;
  const std::size_t shift = unit.empty() ? 0 : 10 * (kUnits.find(unit) + 1);
  if (*number > kMostGresCount >> shift) return std::nullopt;
  return *number << shift;
}

Result<GresRequest> parse_gres(std::string_view text, GresRequest::Per per) {
  std::string_view rest = trim(text);
  if (rest.starts_with("gres/") || rest.starts_with("gres:")) rest.remove_prefix(std::string_view{"gres/"}.size());
  std::vector<std::string_view> parts = split(rest, ":=");
  const auto separators = std::ranges::count_if(rest, [](char letter) { return letter == ':' || letter == '='; });
  const bool has_gap = std::ssize(parts) != separators + 1;

  const std::optional<std::uint64_t> count = parts.size() > 1 ? parse_gres_count(parts.back()) : std::nullopt;
  if (count) parts.pop_back();
  // A type may start with a digit, as 2080ti does, but it is not a number.
  const auto is_number = [](std::string_view part) { return part.find_first_not_of("+-.0123456789") == part.npos; };
  if (has_gap || parts.size() > 2 || (!count && is_number(parts.back()))) {
    return refuse(message::kBadGres, format("'{}' is not NAME[:TYPE][:COUNT], such as gpu:2 or gpu:a100:2", text));
  }
  GresRequest entry;
  entry.set_name(std::string{parts.front()});
  if (parts.size() == 2) entry.set_type(std::string{parts.back()});
  entry.set_count(count.value_or(1));
  entry.set_per(per);
  return entry;
}

void restate_gres(pb::Request& request, const GresRequest& entry) {
  auto& entries = *request.mutable_gres();
  const auto earlier = std::ranges::find_if(entries, [&](const GresRequest& other) {
    return other.per() == entry.per() && other.name() == entry.name() && other.type() == entry.type();
  });
  (earlier != entries.end() ? *earlier : *entries.Add()) = entry;
  request.clear_no_gres();
}

void make_way_for_gres(pb::Request& request, const pb::Request& changes) {
  const pb::Request before = as_implied(request);
  auto& entries = *request.mutable_gres();
  const auto is_replaced = [&](const GresRequest& entry) {
    return changes.no_gres() ||
           std::ranges::find(changes.gres(), entry.per(), &GresRequest::per) != changes.gres().end();
  };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_replaced), entries.end());
  if (changes.gres().empty()) return;
  request.clear_no_gres();
  pb::Request merged = request;
  merged.MergeFrom(changes);
  forget_inferred(request, before, as_implied(std::move(merged)));
}

std::uint64_t gres_per(const pb::Request& request, GresRequest::Per per, std::string_view name) {
  std::uint64_t count = 0;
  for (const GresRequest& entry : request.gres()) {
    if (entry.per() == per && entry.name() == name) count += entry.count();
  }
  return count;
}

bool asks_for_gpus(const pb::Request& request) {
  return std::ranges::any_of(request.gres(),
                             [](const auto& entry) { return entry.name() == kGpu && entry.count() > 0; });
}

void infer_from_gpus(pb::Request& request) {
  if (request.no_gres()) return;
  const GpuCounts gpus{request};
  if (gpus.job > 0 && gpus.node > 0) fix_nodes(request, gpus.job / gpus.node);
  if (request.tasks_per_gpu() > 0) return infer_from_tasks_per_gpu(request, gpus);
  if (gpus.task == 0 || request.has_tasks()) return;
  if (gpus.job >= gpus.task) {
    request.set_tasks(as_count(gpus.job / gpus.task));
  } else if (gpus.node >= gpus.task && !request.has_tasks_per_node()) {
    request.set_tasks_per_node(as_count(gpus.node / gpus.task));
  }
}

Result<> check_gres_entries(const pb::Request& request) {
  if (std::cmp_greater(request.gres_size(), kMostGresKinds)) {
    return contradiction({}, format("a job may ask for at most {} kinds", kMostGresKinds));
  }
  if (std::max(request.cpus_per_gpu(), request.tasks_per_gpu()) > kMostPerGpu) {
    return contradiction({}, format("a GPU can have at most {} CPUs or tasks", kMostPerGpu));
  }
  for (const GresRequest& entry : request.gres()) {
    const bool is_gpu = entry.name() == kGpu;
    if (entry.count() > (is_gpu ? kMostGpus : kMostGresCount) ||
        (!is_gpu && entry.per() != GresRequest::NODE && entry.per() != GresRequest::TASK)) {
      return contradiction({}, format("no job can have {} of {}", entry.count(), entry.name()));
    }
    const auto clashes = [&](const GresRequest& other) {
      return other.name() == entry.name() && other.type().empty() != entry.type().empty();
    };
    if (std::ranges::any_of(request.gres(), clashes)) {
      return refuse("Invalid GRES specification (with and without type identification)",
                    format("give a type with every count of {}, or with none", entry.name()));
    }
  }
  return {};
}

Result<> check_gpu_counts(const pb::Request& request) {
  const GpuCounts gpus{request};
  if (request.tasks_per_gpu() > 0) TRY(check_tasks_per_gpu(request, gpus));
  if (request.has_memory_per_gpu() && !request.memory_is_default() && !asks_for_gpus(request)) {
    return contradiction(
        format("Requested mem_per_tres=gres/gpu:{} but did not request any GPU.", request.memory_per_gpu()));
  }
  if (gres_per(request, GresRequest::SOCKET) > 0 && request.sockets_per_node() == 0) {
    return contradiction("--gpus-per-socket option requires --sockets-per-node specification");
  }
  if (gpus.job > 0) return check_gpus_per_job(request, gpus);
  if (gpus.task > 0 && request.tasks() + request.tasks_per_node() + request.min_nodes() == 0) {
    return contradiction(
        "Failed to validate job spec. --gpus-per-task or --tres-per-task used without either --gpus or -n/--ntasks is "
        "not allowed.");
  }
  return {};
}

std::vector<std::uint32_t> gpus_in(const pb::Share& share) {
  std::vector<std::uint32_t> indices;
  for (const pb::GresShare& part : share.gres()) {
    if (part.name() == kGpu) indices.insert(indices.end(), part.indices().begin(), part.indices().end());
  }
  std::ranges::sort(indices);
  return indices;
}

std::vector<HeldGpu> gpus_among(const google::protobuf::RepeatedPtrField<pb::Gres>& gpus, const pb::Share& share) {
  const std::vector<std::uint32_t> indices = gpus_in(share);
  std::vector<HeldGpu> held;
  std::uint32_t index = 0;
  for (const pb::Gres& kind : gpus) {
    for (int place = 0; std::cmp_less(place, kind.count()); ++place, ++index) {
      if (std::ranges::binary_search(indices, index))
        held.push_back({index, &kind, place < kind.devices_size() ? &kind.devices(place) : nullptr});
    }
  }
  return held;
}

}  // namespace sluice
