#include "config/confinement_keys.h"

#include <array>

#include "config/gaps.h"
#include "model/binding.h"
#include "model/usage.h"

namespace sluice::conf {
namespace {

using Word = Key<ClusterDraft>;

constexpr auto kLevels = std::to_array<Choice<std::string_view>>({
    {"none", "none"},
    {"thread", "threads"},
    {"core", "cores"},
    {"socket", "sockets"},
    {"ldom", "ldoms"},
    {"off", ""},
});

Result<> use_plugin(ClusterDraft& draft, const Field& /*word*/) {
  draft.has_task_plugin = true;
  return {};
}

constexpr auto kTaskPlugins = std::to_array<Word>({
    {"task/none"},
    {"none"},
    {.name = "task/affinity", .read = use_plugin},
    {.name = "affinity", .read = use_plugin},
    {.name = "task/cgroup", .read = use_plugin},
    {.name = "cgroup", .read = use_plugin},
});

Result<> add_to_binding(ClusterDraft& draft, const Field& word) {
  std::string& binding = *draft.confinement.mutable_default_binding();
  binding += format("{}{}", binding.empty() ? "" : ",", to_lower(word.word));
  return {};
}

Result<> read_fallback(ClusterDraft& draft, const Field& word) {
  if (!is_one_of(word.value, "threads|cores|sockets")) return fail("autobind takes threads, cores or sockets");
  draft.confinement.set_fallback_binding(to_lower(word.value));
  return {};
}

template <auto setter>
Result<> turn_on(ClusterDraft& draft, const Field& /*word*/) {
  (draft.confinement.*setter)(true);
  return {};
}

constexpr auto kTaskWords = std::to_array<Word>({
    {.name = "None", .read = add_to_binding},
    {.name = "Threads", .read = add_to_binding},
    {.name = "Cores", .read = add_to_binding},
    {.name = "Sockets", .read = add_to_binding},
    {.name = "Verbose", .read = add_to_binding},
    {.name = "autobind", .read = read_fallback},
    {.name = "OOMKillStep", .read = turn_on<&pb::ConfinementRules::set_oom_ends_run>},
    {"Boards", &gap::kRetired},
    {"Cpusets", &gap::kRetired},
    {"Sched", &gap::kRetired},
    {"SlurmdOffSpec", &gap::kFeature},
    {"SlurmdSpecOverride", &gap::kFeature},
});

constexpr auto kSamplingWords = std::to_array<Word>({
    {.name = "OverMemoryKill", .read = turn_on<&pb::ConfinementRules::set_samples_memory>},
});

}  // namespace

Result<std::string> read_cpu_bind(std::string_view text) {
  if (text.ends_with('s') || text.ends_with('S')) text.remove_suffix(1);
  TRY_ASSIGN(const std::string_view level, read_choice<kLevels>(text.empty() ? "off" : text));
  return std::string{level};
}

Result<> read_default_frequency(ClusterDraft& draft, const Field& field) {
  if (!field.value.empty() && !parse_frequency(field.value)) return fail("expected a governor, or a frequency in kHz");
  draft.confinement.set_default_frequency(std::string{field.value});
  return {};
}

Result<> read_governors(ClusterDraft& draft, const Field& field) {
  draft.confinement.clear_governors();
  for (const std::string_view word : items_of(field.value)) {
    const std::optional<FrequencyRequest> request = parse_frequency(word);
    if (!request || request->fixed || request->least) return fail("'{}' is not a governor", excerpt(word));
    draft.confinement.add_governors(std::string{request->governor});
  }
  return {};
}

Result<> read_memory_enforcement(ClusterDraft& draft, const Field& field) {
  TRY_ASSIGN(const bool enforces, read_flag(field.value));
  if (enforces) draft.confinement.set_samples_memory(true);
  return {};
}

Result<> read_sample_interval(ClusterDraft& draft, const Field& field) {
  const std::optional<SampleIntervals> intervals = parse_sample_intervals(field.value);
  if (!intervals) return fail("expected seconds, or a list such as task=30,energy=0");
  if (intervals->asks_for_profiles) field.report(gap::kProfiling);
  draft.sample_interval = intervals->task ? Seconds{*intervals->task} : Config{}.sample_interval;
  return {};
}

Result<> read_sampling_words(ClusterDraft& draft, const Field& field) {
  return apply_words<ClusterDraft>(kSamplingWords, draft, field, &gap::kPlumbing);
}

Result<> read_task_parameters(ClusterDraft& draft, const Field& field) {
  draft.confinement.clear_default_binding();
  draft.confinement.clear_fallback_binding();
  draft.confinement.clear_oom_ends_run();
  return apply_words<ClusterDraft>(kTaskWords, draft, field, &gap::kUnknownWord);
}

Result<> read_task_plugins(ClusterDraft& draft, const Field& field) {
  draft.has_task_plugin = field.value.empty();
  return apply_words<ClusterDraft>(kTaskPlugins, draft, field, &gap::kPlugins);
}

Result<> read_virtual_percent(ClusterDraft& draft, const Field& field) {
  TRY_ASSIGN(const std::uint32_t percent, read_count<0, UINT16_MAX>(field.value));
  draft.confinement.set_virtual_percent(percent);
  return {};
}

std::string show_default_frequency(const ClusterDraft& draft) { return draft.confinement.default_frequency(); }
std::string show_governors(const ClusterDraft& draft) { return join(draft.confinement.governors()); }
std::string show_sample_interval(const ClusterDraft& draft) { return std::to_string(draft.sample_interval.count()); }

std::string show_sampling_words(const ClusterDraft& draft) {
  return show_text(draft.confinement.samples_memory() ? "OverMemoryKill" : "");
}

std::string show_task_parameters(const ClusterDraft& draft) {
  const pb::ConfinementRules& rules = draft.confinement;
  std::vector<std::string_view> words = split(rules.default_binding());
  const std::string fallback = "autobind=" + rules.fallback_binding();
  if (rules.has_fallback_binding()) words.emplace_back(fallback);
  if (rules.oom_ends_run()) words.emplace_back("OOMKillStep");
  return show_text(join(words));
}

std::string show_task_plugins(const ClusterDraft& draft) {
  return draft.has_task_plugin ? "task/cgroup,task/affinity" : "task/none";
}

std::string show_virtual_percent(const ClusterDraft& draft) {
  return format("{} percent", draft.confinement.virtual_percent());
}

}  // namespace sluice::conf
