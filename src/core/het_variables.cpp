#include "core/het_variables.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/job_variables.h"
#include "model/het_options.h"

namespace sluice {
namespace {

// Those of a job's variables that are given again for each component, with its number, as are those that ask for GPUs.
constexpr auto kOfEachComponent = std::to_array<std::string_view>({
    "SLURM_CPUS_PER_TASK",
    "SLURM_JOB_ACCOUNT",
    "SLURM_JOB_CPUS_PER_NODE",
    "SLURM_JOB_ID",
    "SLURM_JOB_NAME",
    "SLURM_JOB_NODELIST",
    "SLURM_JOB_NUM_NODES",
    "SLURM_JOB_PARTITION",
    "SLURM_JOB_QOS",
    "SLURM_MEM_PER_CPU",
    "SLURM_MEM_PER_NODE",
    "SLURM_NPROCS",
    "SLURM_NTASKS",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_TASKS_PER_NODE",
});

}  // namespace

void add_het_variables(std::span<const JobPtr> components, const Inventory& inventory, Variables& variables) {
  const bool is_het = components.size() > 1;
  // "Pack" is the older word, which scripts still use.
  for (const auto* name : {"SLURM_HET_SIZE", "SLURM_PACK_SIZE"}) variables.set_if(is_het, name, components.size());
  if (!is_het) return;

  for (const JobPtr& job : components) {
    const std::uint32_t offset = job->record.het().offset();
    const std::string own = job_variables(*job, job->details(), nullptr, inventory);
    for (const std::string_view entry : split(own, {"\0", 1})) {
      const auto [name, value] = split_once(entry, '=');
      const bool is_about_gpus = name.starts_with("SLURM_GPU") || name.ends_with("_PER_GPU");
      if (!is_about_gpus && std::ranges::count(kOfEachComponent, name) == 0) continue;
      variables.set_if(name != entry, het_variable(name, offset), value);
      variables.set_if(name != entry, format("{}_PACK_GROUP_{}", name, offset), value);
    }
  }
}

}  // namespace sluice
