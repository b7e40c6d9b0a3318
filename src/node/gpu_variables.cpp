#include "node/gpu_variables.h"

#include <algorithm>

#include "base/text.h"
#include "model/gpu_binding.h"
#include "model/gres.h"
#include "model/job.h"
#include "model/variables.h"

namespace sluice {
namespace {

struct Gpu : HeldGpu {
  std::uint32_t number = 0;  // As the vendor's runtime counts the ones that it can open.
};
using Gpus = std::vector<Gpu>;

bool are_others_hidden(const pb::Launch& launch) { return !launch.confinement().denied_devices().empty(); }

// In the order of the runtime's numbers.
Gpus gpus_of(const pb::Launch& launch, const pb::Share& share) {
  Gpus gpus;
  for (const HeldGpu& gpu : gpus_among(launch.gpus(), share))
    gpus.push_back({gpu, gpu.device != nullptr && gpu.device->has_number() ? gpu.device->number() : gpu.index});
  std::ranges::stable_sort(gpus, {}, &Gpu::number);
  for (std::uint32_t place = 0; are_others_hidden(launch) && place < gpus.size(); ++place) gpus[place].number = place;
  return gpus;
}

GpuBinding binding_of(const pb::Binding& options) {
  GpuBinding binding = parse_gpu_binding(options.gpus()).value_or(GpuBinding{});
  if (binding.kind != GpuBinding::Kind::kUnstated || options.gpus_per_task() + options.tasks_per_gpu() == 0)
    return binding;
  binding.kind = options.gpus_per_task() > 0 ? GpuBinding::Kind::kPerTask : GpuBinding::Kind::kSingle;
  binding.count = options.gpus_per_task() > 0 ? options.gpus_per_task() : options.tasks_per_gpu();
  return binding;
}

bool is_near(const Gpu& gpu, const pb::Launch& launch, std::uint32_t task) {
  const pb::Confinement& confinement = launch.confinement();
  if (gpu.device == nullptr || gpu.device->near_cpus().empty() ||
      std::cmp_greater_equal(task, confinement.tasks_size()))
    return true;
  const IndexSet near = unpack(gpu.device->near_cpus());
  const auto& cpus = confinement.tasks(static_cast<int>(task)).cpus();
  return cpus.empty() || std::ranges::any_of(cpus, [&](std::uint32_t cpu) { return near.contains(cpu); });
}

// The tasks choose in turn, each a near GPU if one has a place left. When none has a place, they start over.
Gpus take_turns(const Gpus& gpus, const pb::Launch& launch, std::uint32_t task, std::size_t gpus_per_task,
                std::uint32_t tasks_per_gpu) {
  gpus_per_task = std::min(gpus_per_task, gpus.size());
  const std::size_t tasks_per_round = gpus.size() / gpus_per_task * tasks_per_gpu;
  std::vector<std::uint32_t> places(gpus.size(), tasks_per_gpu);
  Gpus chosen;
  for (auto chooser = static_cast<std::uint32_t>(task - (task % tasks_per_round)); chooser <= task; ++chooser) {
    chosen.clear();
    for (const bool must_be_near : {true, false}) {
      for (std::size_t gpu = 0; gpu < gpus.size() && chosen.size() < gpus_per_task; ++gpu) {
        if (places[gpu] == 0 || (must_be_near && !is_near(gpus[gpu], launch, chooser))) continue;
        --places[gpu];
        chosen.push_back(gpus[gpu]);
      }
    }
  }
  std::ranges::sort(chosen, {}, &Gpu::number);
  return chosen;
}

// The list counts the step's GPUs from 0, so that it means the same wherever the job lands.
Gpus listed_for(const Gpus& gpus, const BindRequest& list, std::uint32_t task) {
  Gpus chosen;
  for (const std::uint32_t place : list.entries_for(task + 1).back()->ids) {
    if (place < gpus.size()) chosen.push_back(gpus[place]);
  }
  return chosen;
}

// Empty if the binding names none of them.
Gpus bound_to(Gpus gpus, const GpuBinding& binding, const pb::Launch& launch, std::uint32_t task) {
  switch (binding.kind) {
    case GpuBinding::Kind::kPerTask: return take_turns(gpus, launch, task, binding.count, 1);
    case GpuBinding::Kind::kSingle: return take_turns(gpus, launch, task, 1, binding.count);
    case GpuBinding::Kind::kList: return listed_for(gpus, binding.list, task);
    case GpuBinding::Kind::kClosest: {
      const auto is_far = [&](const Gpu& gpu) { return !is_near(gpu, launch, task); };
      if (!std::ranges::all_of(gpus, is_far)) std::erase_if(gpus, is_far);
      break;
    }
    case GpuBinding::Kind::kUnstated:
    case GpuBinding::Kind::kNone: break;
  }
  return gpus;
}

std::string list_of(const std::vector<std::uint32_t>& numbers) {
  std::string text;
  for (const std::uint32_t number : numbers) text += format("{}{}", text.empty() ? "" : ",", number);
  return text;
}

std::string describe(const Gpus& gpus) {
  std::vector<std::uint32_t> indices;
  std::vector<std::uint32_t> numbers;
  for (const Gpu& gpu : gpus) {
    indices.push_back(gpu.index);
    numbers.push_back(gpu.number);
  }
  return format("gpu-bind: global_list={}; local_list={}\n", list_of(indices), list_of(numbers));
}

bool uses_variable(const Gpu& gpu, std::string_view name) {
  return std::ranges::find(gpu.kind->variables(), name) != gpu.kind->variables().end();
}

// HIP applies CUDA's and OpenCL's variables to what ROCm's has left, so on AMD's devices those count from 0.
bool is_filtered_before(const Gpu& gpu, std::string_view name) {
  return (name == kCudaVariable || name == kOpenClVariable) && uses_variable(gpu, kRocmVariable) &&
         gpu.device != nullptr && gpu.device->files(0).starts_with("/dev/dri/");
}

void name_gpus(Variables& variables, const Gpus& gpus) {
  for (const std::string_view name : kGpuVariables) {
    std::vector<std::uint32_t> numbers;
    for (const Gpu& gpu : gpus) {
      if (uses_variable(gpu, name))
        numbers.push_back(is_filtered_before(gpu, name) ? static_cast<std::uint32_t>(numbers.size()) : gpu.number);
    }
    variables.set_if(!numbers.empty(), name, list_of(numbers));
  }
  variables.remove("HIP_VISIBLE_DEVICES");
  // Otherwise CUDA puts the fastest first, and on a node with several models the numbers would name other GPUs.
  const auto is_real = [](const Gpu& gpu) { return gpu.device != nullptr && uses_variable(gpu, kCudaVariable); };
  if (std::ranges::any_of(gpus, is_real)) variables.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
}

}  // namespace

GpuVariables gpu_variables(const pb::Launch& launch, std::uint32_t local_task) {
  const bool is_step = launch.has_share();
  const pb::Share& share = is_step ? launch.share() : launch.job_share();
  const std::vector<std::uint32_t> indices = gpus_in(share);
  Variables variables;
  variables.set_if(!indices.empty(), "SLURM_GPUS_ON_NODE", indices.size());
  variables.set_if(is_step && !indices.empty(), "SLURM_STEP_GPUS", list_of(indices));
  const std::vector<std::uint32_t> of_job = gpus_in(launch.job_share());
  variables.set_if(!of_job.empty(), "SLURM_JOB_GPUS", list_of(of_job));
  // On a node with no GPUs to give out, the user's own choice stands.
  if (launch.gpus().empty()) return {variables.take()};

  Gpus gpus = gpus_of(launch, share);
  std::string report;
  if (is_step && !gpus.empty()) {
    const GpuBinding binding = binding_of(launch.binding());
    Gpus bound = bound_to(gpus, binding, launch, local_task);
    if (bound.empty()) {
      report = format("error: --gpu-bind names none of the step's {} GPUs on this node; task {} gets the first\n",
                      gpus.size(), local_task);
      bound = {gpus.front()};
    }
    gpus = std::move(bound);
    if (binding.is_verbose) report += describe(gpus);
  }
  name_gpus(variables, gpus);
  return {variables.take(), std::move(report)};
}

}  // namespace sluice
