// Options that say where tasks run. Each leaves its checked text in the binding, for srun's own step, and variables
// for the steps of a job.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/binding.h"
#include "model/job_option_readers.h"

namespace sluice::reader {
namespace {

Result<BindRequest> explained(Result<BindRequest> request, OptionValue value, std::string_view kinds) {
  std::string usage = format("--{} takes {}, and quiet or verbose", value.name, kinds);
  if (value.text == "help") return refuse(usage);
  if (!request) request.error().hint = std::move(usage);
  return request;
}

}  // namespace

Result<> cpu_binding(JobOptions& options, OptionValue value) {
  TRY(explained(parse_cpu_binding(value.text), value,
                "none, threads, cores, sockets, ldoms, rank, rank_ldom, map_cpu:LIST, mask_cpu:LIST, map_ldom:LIST or "
                "mask_ldom:LIST"));
  options.binding.set_cpus(to_lower(value.text));
  return {};
}

Result<> memory_binding(JobOptions& options, OptionValue value) {
  TRY_ASSIGN(const BindRequest request, explained(parse_memory_binding(value.text), value,
                                                  "none, local, rank, map_mem:LIST or mask_mem:LIST, prefer"));
  options.binding.set_memory(to_lower(value.text));
  const std::string_view preference = request.only_prefers ? "prefer," : "";
  options.variables.emplace_back("SLURM_MEM_BIND", format("{}{}{}", preference, request.word, request.list));
  options.variables.emplace_back("SLURM_MEM_BIND_VERBOSE", request.is_verbose == true ? "verbose" : "quiet");
  return {};
}

Result<> cpu_frequency(JobOptions& options, OptionValue value) {
  const std::optional<FrequencyRequest> request = parse_frequency(value.text);
  if (!request) {
    return refuse("Invalid --cpu-freq argument", "--cpu-freq takes a governor, or LOW[-HIGH[:GOVERNOR]] in kHz");
  }
  options.binding.set_frequency(to_lower(value.text));
  options.variables.emplace_back("SLURM_CPU_FREQ_REQ",
                                 request->fixed || request->least ? value.text : request->governor);
  return {};
}

Result<> distribution(JobOptions& options, OptionValue value) {
  const std::optional<Distribution> asked = parse_distribution(value.text);
  if (!asked || value.text.empty()) return invalid(value, "a distribution such as block, cyclic:block or plane=4");
  options.binding.set_distribution(to_lower(value.text));
  if (asked->nodes != Distribution::Method::kPlane) {
    options.variables.emplace_back("SLURM_DISTRIBUTION", options.binding.distribution());
    return {};
  }
  options.variables.emplace_back("SLURM_DISTRIBUTION", "plane");
  options.variables.emplace_back("SLURM_DIST_PLANESIZE", std::to_string(asked->plane_size));
  return {};
}

Result<> hint(JobOptions& options, OptionValue value) {
  constexpr auto kHints =
      std::to_array<std::string_view>({"compute_bound", "memory_bound", "multithread", "nomultithread"});
  if (value.text == "help") return fail("--hint takes one of: {}", join(kHints, " "));
  std::string text = to_lower(value.text);
  if (std::ranges::find(kHints, text) == kHints.end()) {
    return fail("unrecognized --hint argument \"{}\", see --hint=help", value.text);
  }
  options.binding.set_hint(std::move(text));
  return {};
}

}  // namespace sluice::reader
