#include "config/cgroup_file.h"

#include <array>

#include "config/companion.h"
#include "config/gaps.h"

namespace sluice::conf {
namespace {

using Rules = pb::ConfinementRules;

template <auto setter, auto parse>
Result<> set(Rules& rules, const Field& field) {
  TRY_ASSIGN(const auto value, parse(field.value));
  (rules.*setter)(value);
  return {};
}

Result<double> read_percent(std::string_view text) {
  constexpr double kMost = 1'000'000;
  if (text.ends_with('%')) text.remove_suffix(1);
  const std::optional<double> percent = parse_number<double>(text);
  if (percent >= 0.0 && percent <= kMost) return *percent;
  return fail("expected a percentage such as 100 or 97.5");
}

constexpr auto kPlugins = std::to_array<Choice<Rules::Cgroups>>(
    {{"autodetect", Rules::ANY}, {"cgroup/v1", Rules::V1}, {"cgroup/v2", Rules::V2}, {"disabled", Rules::NONE}});

constexpr Gap kOwnGroups{Finding::Kind::kNoEffect, "Sluice makes its cgroups beneath the one that it is started in"};

constexpr auto kKeys = std::to_array<Key<Rules>>({
    {"AllowedDevicesFile", &gap::kRetired},
    {"AllowedKmemSpace", &gap::kRetired},
    {.name = "AllowedRAMSpace", .read = set<&Rules::set_memory_percent, read_percent>},
    {.name = "AllowedSwapSpace", .read = set<&Rules::set_swap_percent, read_percent>},
    {"CgroupAutomount", &gap::kRetired},
    {"CgroupJobIdPaths", &kOwnGroups},
    {"CgroupMountpoint", &kOwnGroups},
    {.name = "CgroupPlugin", .read = set<&Rules::set_cgroups, read_choice<kPlugins>>},
    {"CgroupReleaseAgentDir", &gap::kRetired},
    {"CgroupSlice", &kOwnGroups},
    {.name = "ConstrainCores", .read = set<&Rules::set_limits_cores, read_flag>},
    {.name = "ConstrainDevices", .read = set<&Rules::set_limits_devices, read_flag>},
    {"ConstrainKmemSpace", &gap::kRetired},
    {.name = "ConstrainRAMSpace", .read = set<&Rules::set_limits_memory, read_flag>},
    {.name = "ConstrainSwapSpace", .read = set<&Rules::set_limits_swap, read_flag>},
    {"EnableControllers", &kOwnGroups},
    {"EnableExtraControllers", &gap::kFeature},
    {"IgnoreSystemd", &kOwnGroups},
    {"IgnoreSystemdOnFailure", &kOwnGroups},
    {"MaxKmemPercent", &gap::kRetired},
    {.name = "MaxRAMPercent", .read = set<&Rules::set_most_memory_percent, read_percent>},
    {.name = "MaxSwapPercent", .read = set<&Rules::set_most_swap_percent, read_percent>},
    {.name = "MemorySwappiness", .read = set<&Rules::set_swappiness, read_count<0, 100>>},
    {"MinKmemSpace", &gap::kRetired},
    {.name = "MinRAMSpace", .read = set<&Rules::set_least_memory, read_mebibytes>},
    {"SignalChildrenProcesses", &gap::kLaunch},
    {"SystemdTimeout", &kOwnGroups},
    {"TaskAffinity", &gap::kRetired},
});

class Reader final : public LineSink {
 public:
  Reader(ClusterDraft& draft, Findings& findings) : draft_{draft}, findings_{findings} {}

  [[nodiscard]] bool is_key(std::string_view word) const override { return find_named(kKeys, word) != nullptr; }
  [[nodiscard]] std::string_view cluster_name() const override { return draft_.cluster_name; }

  Result<> take(Line line) override {
    for (const Entry& entry : line) {
      const Key<Rules>* const key = find_named(kKeys, entry.key);
      if (key == nullptr)
        return entry.place.error(format("unknown key '{}'{}", excerpt(entry.key), suggest(entry.key, names_in(kKeys))));
      TRY(apply_entry(*key, draft_.confinement, entry, findings_));
    }
    return {};
  }

 private:
  ClusterDraft& draft_;
  Findings& findings_;
};

}  // namespace

Result<> read_cgroup_file(const std::string& main_file, ClusterDraft& draft, Findings& findings) {
  Reader reader{draft, findings};
  TRY(read_companion(main_file, "cgroup.conf", reader));

  Rules& rules = draft.confinement;
  if (!rules.has_limits_memory()) rules.set_limits_memory(draft.memory_is_consumed || rules.samples_memory());
  // As in Slurm, there is no limit on swap without one on memory.
  if (rules.has_limits_swap() && rules.limits_swap()) rules.set_limits_memory(true);
  if (!draft.has_task_plugin) {
    if (!rules.has_limits_cores()) rules.set_limits_cores(false);
    rules.set_default_binding("none," + rules.default_binding());
  }
  return {};
}

}  // namespace sluice::conf
