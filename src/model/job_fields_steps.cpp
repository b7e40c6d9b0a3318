// The fields that only steps have. Any field may be read on any row, so each must do on a job's too.
#include <array>

#include "base/format.h"
#include "base/text.h"
#include "model/binding.h"
#include "model/job_field_values.h"
#include "model/job_words.h"

namespace sluice {
namespace {

using namespace field_values;

std::string_view method_name(Distribution::Method method, std::string_view if_unstated) {
  // In the order of the enumeration.
  const auto names = std::to_array<std::string_view>({if_unstated, "Block", "Cyclic", "FCyclic", "Plane", "Arbitrary"});
  return names.at(std::to_underlying(method));
}

// Cyclic, or with the order over sockets and cores too, CBlock and CBlockFCyclic.
Value layout(View v) {
  using enum Distribution::Method;
  if (!v.step().id().has_step()) return {};
  const Distribution asked = parse_distribution(v.step().binding().distribution()).value_or(Distribution{});
  const std::string_view nodes = method_name(asked.nodes, "Block");
  if (asked.sockets == kUnstated && asked.cores == kUnstated) return text(nodes);
  return v.keep(format("{}{}{}", nodes.front(), method_name(asked.sockets, "Cyclic"), method_name(asked.cores, "")));
}

FrequencyRequest frequency(View v) {
  return parse_frequency(v.step().binding().frequency()).value_or(FrequencyRequest{});
}

Value kilohertz(std::optional<std::uint32_t> frequency) {
  constexpr auto kWords = std::to_array<std::string_view>({"Low", "Medium", "Highm1", "High"});
  if (!frequency) return {};
  return *frequency < FrequencyRequest::kLow ? number(*frequency)
                                             : text(kWords.at(*frequency - FrequencyRequest::kLow));
}

Value highest_frequency(View v) {
  const FrequencyRequest asked = frequency(v);
  return kilohertz(asked.fixed ? asked.fixed : asked.most);
}

Value srun_process(View v) {
  return when(v.step().has_submit_pid(), v.keep(format("{}:{}", v.step().submit_host(), v.step().submit_pid())));
}

// clang-format off
constexpr auto kFields = std::to_array<JobField>({
    {"IsStep", {}, {}, [](View v) { return number(v.is_step()); }},
    {"IsBatchStep", {}, {}, [](View v) { return number(v.is_step() && !v.step().id().has_step()); }},
    {"StepNumber", {}, {}, [](View v) { return when(v.step().id().has_step(), number(v.step().id().step())); }},
    {"StepLabel", {"StepID", 'i', "STEPID", kSteps}, {},
     [](View v) { return v.job().is_in_array() ? v.label() : v.raw_label(); }, place},
    {"StepJobId", {"JobID", 0, "JOB_ID", kSteps}, {}, [](View v) { return number(v.record().id()); }},
    {"StepName", {"StepName", 'j', "NAME", kSteps}, {}, [](View v) { return text(v.step().name()); }},
    {"StepState", {"StepState", 0, "STATE", kSteps}, {}, [](View v) { return text(state_name(v.state())); }},
    {"StepTasks", {"NumTasks", 'A', "TASKS", kSteps}, {"NTasks", 8, kSteps},
     [](View v) { return number(v.task_count()); }},
    {"StepNodes", {"Nodes", 'N', "NODELIST", kSteps, "", kValueAndTitle}, {},
     [](View v) { return text(v.node_list(), kHosts); }},
    {"Dist", {}, {"Layout", 9, kSteps, "Unknown"}, layout},
    {"SrunHost:Pid", {}, {}, srun_process},
    {"Pids", {}, {}, [](View v) { return v.keep(join(v.step().pids(), ";")); }},
    {"ShareNodes", {}, {}, [](View v) {
       std::vector<std::string_view> nodes;
       for (const pb::Share& share : v.step().shares()) nodes.push_back(share.node());
       return v.keep(join(nodes));
     }},

    {"CPUFreqReq", {"CPUFreq", 0, "CPU_FREQ", kSteps, "N/A"}, {},
     [](View v) { return text(v.step().binding().frequency()); }},
    {"ReqCPUFreq", {}, {"ReqCPUFreq", 10, kBoth, "Unknown"}, highest_frequency},
    {"ReqCPUFreqMax", {}, {"ReqCPUFreqMax", 13, kBoth, "Unknown"}, highest_frequency},
    {"ReqCPUFreqMin", {}, {"ReqCPUFreqMin", 13, kBoth, "Unknown"},
     [](View v) { return kilohertz(frequency(v).least); }},
    {"ReqCPUFreqGov", {}, {"ReqCPUFreqGov", 13, kBoth, "Unknown"}, [](View v) { return text(frequency(v).governor); }},
});
// clang-format on

}  // namespace

std::span<const JobField> step_fields() { return kFields; }

}  // namespace sluice
