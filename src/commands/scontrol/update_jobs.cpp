// scontrol update JobId=... Most keys are those of the job option table.
#include <array>

#include "base/files.h"
#include "base/time_text.h"
#include "commands/host_file.h"
#include "commands/scontrol/session.h"
#include "model/calls.pb.h"
#include "model/job_options.h"

namespace sluice {
namespace {

struct Update {
  JobOptions options;
  pb::ChangeJobs change;
  std::optional<std::string> ids;
  std::string user;

  pb::JobUpdate& values() { return *change.mutable_update(); }
};

// These readers are false for a bad value.
bool read_admin_comment(Update& update, std::string_view value) {
  *update.options.spec.mutable_details()->mutable_admin_comment() = value;
  return true;
}

bool read_throttle(Update& update, std::string_view value) {
  const auto throttle = parse_number<std::uint32_t>(value);
  if (throttle) update.values().set_array_throttle(*throttle);
  return throttle.has_value();
}

bool read_cpus(Update& update, std::string_view value) {
  const auto cpus = parse_number<std::uint32_t>(value);
  if (cpus > 0U) update.values().set_cpus(*cpus);
  return cpus > 0U;
}

bool read_end_time(Update& update, std::string_view value) {
  const std::optional<Time> time = parse_time(value, update.options.now);
  if (time) update.values().set_end_time(epoch_seconds(*time));
  return time.has_value();
}

bool read_user(Update& update, std::string_view value) {
  update.user = value;
  return !value.empty();
}

struct Key {
  std::string_view name;
  bool (*read)(Update& update, std::string_view value) = nullptr;
  const JobOption* option = nullptr;  // With neither, Slurm has the key and we refuse it.
};

constexpr auto kOwnKeys = std::to_array<Key>({
    {"AdminComment", read_admin_comment},
    {"ArrayTaskThrottle", read_throttle},
    {"EndTime", read_end_time},
    {"NumCPUs", read_cpus},
    {"UserId", read_user},
});

constexpr std::string_view kRefusedKeys =
    "BurstBuffer ClusterFeatures Clusters CoreSpec DelayBoot MCSLabel NodeList Reboot ReservationName ResetAccrueTime "
    "SiteFactor Switches ThreadSpec TresBind TresFreq wait-for-switch";

// A key may be cut short while it is still the start of only one. A key that works wins over those that are refused.
std::optional<Key> find_key(std::string_view word) {
  std::vector<Key> keys{kOwnKeys.begin(), kOwnKeys.end()};
  for (const JobOption& option : job_options()) {
    for (const std::string_view name : split(option.update_keys, " "))
      keys.push_back({.name = name, .option = &option});
  }
  const auto differs = [&](const Key& key) { return !abbreviates(word, key.name, 1); };
  std::erase_if(keys, differs);
  if (keys.empty()) {
    for (const std::string_view name : split(kRefusedKeys, " ")) keys.push_back({name});
    std::erase_if(keys, differs);
  }
  return keys.size() == 1 ? std::optional{keys.front()} : std::nullopt;
}

// TimeLimit=+5, TimeLimit+=5 and the same with a minus. TimeLimit=-1 is no change by a minute, but no limit.
std::optional<Seconds> as_time_change(char sign, std::string_view value) {
  if (sign == 0 && value != "-1" && (value.starts_with('+') || value.starts_with('-'))) {
    sign = value.front();
    value.remove_prefix(1);
  }
  const std::optional<Seconds> amount = parse_time_limit(value);
  if (sign == 0 || !amount || *amount == kUnlimited) return std::nullopt;
  return sign == '-' ? -*amount : *amount;
}

int read_assignment(const Session& session, Update& update, std::string_view word) {
  auto [name, value] = split_once(word, '=');
  const char sign = name.ends_with('+') || name.ends_with('-') ? name.back() : '\0';
  if (sign != 0) name.remove_suffix(1);
  const std::optional<Key> key = find_key(name);
  if (key && key->read == nullptr && key->option == nullptr) return session.refuse_unsupported(key->name);
  if (!word.contains('=') && !(key && key->name == "Nice")) {
    return session.complain(format("Invalid input: {}\nRequest aborted", word));
  }
  if (const auto change = as_time_change(sign, value); change && key && key->name == "TimeLimit") {
    update.values().set_time_limit_change(change->count());
    return 0;
  }
  if (!key || sign != 0) {
    return session.complain(format("Update of this parameter is not supported: {}\nRequest aborted", word));
  }
  Error error{format("Invalid {} value: {}", key->name, value)};
  if (key->read != nullptr) return key->read(update, value) ? 0 : session.console->error(error);
  const Result<> applied = key->option->apply(update.options, value);
  if (applied) return 0;
  error.hint = applied.error().hint.empty() ? applied.error().message : applied.error().hint;
  return session.console->error(error);
}

// Without JobId, the name chooses the jobs and is no change to them.
Result<> finish(Update& update) {
  pb::JobSpec& spec = update.options.spec;
  if (update.options.memory_clash) return fail("MinMemoryCPU and MinMemoryNode are mutually exclusive");
  if (!update.ids) {
    update.change.mutable_filter()->add_names(spec.terms().name());
    spec.mutable_terms()->clear_name();
    if (spec.terms().ByteSizeLong() == 0) spec.clear_terms();
  }
  if (!update.user.empty()) update.change.mutable_filter()->add_users(update.user);
  if (spec.has_request()) TRY(settle_host_lists(*spec.mutable_request()));
  if (spec.details().has_work_dir()) {
    TRY_ASSIGN(const std::string folder, current_folder());
    spec.mutable_details()->set_work_dir(path_from(folder, spec.details().work_dir()));
  }
  if (spec.ByteSizeLong() > 0) update.values().mutable_spec()->Swap(&spec);
  update.change.set_verb(pb::ChangeJobs::UPDATE);
  return {};
}

}  // namespace

int update_jobs(Session& session, Words words) {
  Update update{.options = {.now = to_time(wall_clock())}};
  for (std::size_t place = 0; place < words.size(); ++place) {
    const auto [key, value] = split_once(words[place], '=');
    if (abbreviates(key, "JobId", 3)) {
      const bool is_apart = !words[place].contains('=') && place + 1 < words.size();
      update.ids = is_apart ? words[++place] : value;
    } else if (const int status = read_assignment(session, update, words[place]); status != 0) {
      return status;
    }
  }
  if (const Result<> finished = finish(update); !finished) return session.console->error(finished.error());
  if (!update.change.has_update()) return session.complain("No changes specified");
  for (const std::string& warning : update.options.warnings) session.console->hint(warning);
  return change_jobs(session, std::move(update.change), update.ids.value_or(""));
}

}  // namespace sluice
