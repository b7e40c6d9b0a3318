// The fields for what a job or a step asks for by the GPU or by the task, and for which CPUs and devices it has.
#include <array>

#include "base/text.h"
#include "model/gres_text.h"
#include "model/job_field_values.h"

namespace sluice {
namespace {

using namespace field_values;
using pb::GresRequest;

// A step does not keep what it asked for. What it was given is in its TRES.
template <GresRequest::Per kPer>
Value requested(View v) {
  return v.is_step() ? Value{} : v.keep(requested_gres_text(v.request(), kPer));
}

Value per_task(View v) {
  if (!v.is_step()) return v.keep(tres_per_task_text(v.request()));
  const pb::Binding& binding = v.step().binding();
  std::vector<std::string> items;
  if (binding.cpus_per_task() > 0) items.push_back(format("cpu={}", binding.cpus_per_task()));
  if (binding.gpus_per_task() > 0) items.push_back(format("gres/gpu={}", binding.gpus_per_task()));
  return v.keep(join(items));
}

Value per_gpu(View v, std::uint64_t amount) {
  return amount == 0 || v.is_step() ? Value{} : v.keep(format("gres/gpu:{}", amount));
}

Value binding(View v) {
  const std::string& kind = v.is_step() ? v.step().binding().gpus() : v.details().gpu_binding();
  return kind.empty() ? Value{} : v.keep(format("gres/gpu:{}", kind));
}

Value enforces_binding(View v) {
  return when(v.request().has_cores_near_gres(), text(v.request().cores_near_gres() ? "Yes" : "No"));
}

// A word for each node.
Value by_node(View v, std::string (*text_of)(const pb::Share&)) {
  std::vector<std::string> words;
  for (const pb::Share& share : v.run().shares()) {
    if (std::string word = text_of(share); !word.empty()) words.push_back(std::move(word));
  }
  return v.keep(join(words, " "));
}

// NODE|CPUS|MEMORY|CPU_IDS|GRES
std::string share_text(const pb::Share& share) {
  return format("{}|{}|{}|{}|{}", share.node(), share.cpus(), share.memory(), cpu_ids_text(share),
                gres_text(share.gres()));
}

// clang-format off
constexpr auto kFields = std::to_array<JobField>({
    {"TresPerJob", {"tres-per-job", 0, "TRES_PER_JOB", kJobs, "N/A"}, {}, requested<GresRequest::JOB>},
    {"TresPerNode", {"tres-per-node", 'b', "TRES_PER_NODE", kBoth, "N/A"}, {}, requested<GresRequest::NODE>},
    {"TresPerSocket", {"tres-per-socket", 0, "TRES_PER_SOCKET", kBoth, "N/A"}, {}, requested<GresRequest::SOCKET>},
    {"TresPerTask", {"tres-per-task", 0, "TRES_PER_TASK", kBoth, "N/A"}, {}, per_task},
    {"Gres", {"Gres", 0, "TRES_PER_NODE", kBoth, "N/A"}, {}, requested<GresRequest::NODE>},
    {"CpusPerTres", {"cpus-per-tres", 0, "CPUS_PER_TRES", kBoth, "N/A"}, {},
     [](View v) { return per_gpu(v, v.request().cpus_per_gpu()); }},
    {"MemPerTres", {"mem-per-tres", 0, "MEM_PER_TRES", kBoth, "N/A"}, {},
     [](View v) { return per_gpu(v, v.request().memory_per_gpu()); }},
    {"NtasksPerTRES", {}, {}, [](View v) { return nonzero(v.request().tasks_per_gpu()); }},
    {"TresBind", {"tres-bind", 0, "TRES_BIND", kBoth, "N/A"}, {}, binding},
    {"GresEnforceBind", {}, {}, enforces_binding},
    {"JOB_GRES", {}, {}, [](View v) { return v.keep(total_gres_text(v.run().shares())); }},
    {"GresDetail", {}, {},
     [](View v) { return by_node(v, [](const pb::Share& share) { return gres_text(share.gres()); }); }},
    {"Shares", {}, {}, [](View v) { return by_node(v, share_text); }},
});
// clang-format on

}  // namespace

std::span<const JobField> gres_fields() { return kFields; }

}  // namespace sluice
