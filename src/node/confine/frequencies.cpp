#include "node/confine/frequencies.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "node/kernel_files.h"

namespace sluice {
namespace {

constexpr std::string_view kUserSpace = "userspace";

// Of one cpufreq policy, as the kernel writes them.
struct Settings {
  std::string governor, least, most, speed;
};

Settings read_settings(const std::string& policy) {
  return {read_setting(policy, "scaling_governor"), read_setting(policy, "scaling_min_freq"),
          read_setting(policy, "scaling_max_freq"), read_setting(policy, "scaling_setspeed")};
}

Result<> write_settings(const std::string& policy, const Settings& settings) {
  // The bounds may not cross on the way, so one of the two orders works.
  static_cast<void>(write_setting(policy, "scaling_max_freq", settings.most));
  TRY(write_setting(policy, "scaling_min_freq", settings.least));
  TRY(write_setting(policy, "scaling_max_freq", settings.most));
  TRY(write_setting(policy, "scaling_governor", settings.governor));
  if (settings.governor == kUserSpace && parse_number<std::uint32_t>(settings.speed))
    TRY(write_setting(policy, "scaling_setspeed", settings.speed));
  return {};
}

// The slowest step that is at least as fast as asked. A driver that lists no steps takes any value in its range.
std::string resolve(const std::string& policy, std::uint32_t asked) {
  std::string listed = read_setting(policy, "scaling_available_frequencies");
  const bool has_steps = !trim(listed).empty();
  if (!has_steps) listed = read_setting(policy, "cpuinfo_min_freq") + ' ' + read_setting(policy, "cpuinfo_max_freq");
  std::vector<std::uint32_t> steps;
  for (const std::string_view word : split(listed, " ")) steps.push_back(parse_number<std::uint32_t>(word).value_or(0));
  if (steps.empty()) return {};
  std::ranges::sort(steps);

  constexpr std::uint32_t kUsualStep = 100'000;
  if (asked == FrequencyRequest::kLow) asked = steps.front();
  if (asked == FrequencyRequest::kMedium)
    asked = has_steps ? steps[(steps.size() - 1) / 2] : (steps.front() + steps.back()) / 2;
  if (asked == FrequencyRequest::kSecondHighest)
    asked = has_steps && steps.size() > 1 ? steps.end()[-2] : steps.back() - std::min(kUsualStep, steps.back());
  asked = std::clamp(asked, steps.front(), steps.back());
  return std::to_string(has_steps ? *std::ranges::lower_bound(steps, asked) : asked);
}

Settings settings_for(const std::string& policy, Settings settings, const FrequencyRequest& request) {
  if (request.least) settings.least = resolve(policy, *request.least);
  if (request.most) settings.most = resolve(policy, *request.most);
  if (request.fixed && !read_setting(policy, "scaling_available_governors").contains(kUserSpace)) {
    settings.least = settings.most = resolve(policy, *request.fixed);
    return settings;
  }
  if (request.fixed) settings.speed = resolve(policy, *request.fixed);
  if (!request.governor.empty()) settings.governor = to_lower(request.governor);
  return settings;
}

struct Record {
  std::string holder;
  std::string policy;
  Settings original;
};

std::optional<Record> read_record(const std::string& folder, const std::string& name) {
  const std::string text = read_setting(folder, name);
  std::string_view rest = text;
  Record record;
  Settings& original = record.original;
  for (std::string* field :
       {&record.holder, &record.policy, &original.governor, &original.least, &original.most, &original.speed}) {
    const auto [line, after] = split_once(rest, '\n');
    *field = line;
    rest = after;
  }
  return record.policy.empty() ? std::nullopt : std::optional{record};
}

Result<> write_record(const std::string& folder, const std::string& name, const Record& record) {
  const Settings& original = record.original;
  TRY(make_folders(folder, 0700));
  return replace_file(path_from(folder, name),
                      format("{}\n{}\n{}\n{}\n{}\n{}\n", record.holder, record.policy, original.governor,
                             original.least, original.most, original.speed),
                      0600);
}

}  // namespace

Result<> Frequencies::set(const std::string& holder, std::span<const std::uint32_t> cpus,
                          const FrequencyRequest& request) {
  for (const std::uint32_t cpu : cpus) {
    const std::string policy = format("{}/cpu{}/cpufreq", cpus_folder_, cpu);
    const Settings current = read_settings(policy);
    if (current.governor.empty()) continue;
    // CPUs that change together are links to one policy.
    const std::string target = read_link(policy).value_or(format("cpu{}", cpu));
    const std::string name = target.substr(target.rfind('/') + 1);
    Record record = read_record(records_folder_, name).value_or(Record{.policy = policy, .original = current});
    if (std::exchange(record.holder, holder) == holder) continue;
    TRY(write_record(records_folder_, name, record));
    are_changed_ = true;
    TRY(write_settings(policy, settings_for(policy, record.original, request)));
  }
  return {};
}

void Frequencies::restore_all_but(const std::set<std::string>& holders) {
  are_changed_ = false;
  for (const std::string& name : list_folder(records_folder_)) {
    const std::optional<Record> record = read_record(records_folder_, name);
    if (record && holders.contains(record->holder)) {
      are_changed_ = true;
      continue;
    }
    // If this fails, the setting could not be changed in the first place.
    if (record) static_cast<void>(write_settings(record->policy, record->original));
    ::unlink(path_from(records_folder_, name).c_str());
  }
}

}  // namespace sluice
