#include "config/cluster_values.h"

#include <array>
#include <unordered_map>

#include "base/resource_limits.h"

namespace sluice::conf {
namespace {

// In these tables, the first name of a value is the one that is shown.

constexpr auto kSchedulers = std::to_array<Choice<bool>>({{"sched/backfill", true}, {"sched/builtin", false}});

constexpr auto kSelectTypes = std::to_array<Choice<bool>>({
    {"select/cons_tres", false},
    {"select/cons_res", false},
    {"select/cray_aries", false},
    {"select/cray", false},
    {"select/serial", false},
    {"select/linear", true},
});

constexpr auto kLimitChecks = std::to_array<Choice<LimitCheck>>({
    {"NO", LimitCheck::kNo},
    {"ANY", LimitCheck::kAny},
    {"ALL", LimitCheck::kAll},
});

// In the order of Slurm's numbers for them.
constexpr auto kLogLevels = std::to_array<Choice<LogLevel>>({
    {"quiet", LogLevel::kQuiet},
    {"fatal", LogLevel::kQuiet},
    {"error", LogLevel::kError},
    {"info", LogLevel::kInfo},
    {"verbose", LogLevel::kDebug},
    {"debug", LogLevel::kDebug},
    {"debug2", LogLevel::kTrace},
    {"debug3", LogLevel::kTrace},
    {"debug4", LogLevel::kTrace},
    {"debug5", LogLevel::kTrace},
});

template <class Table, class Value>
std::string name_of(const Table& choices, Value value) {
  return std::string{std::ranges::find(choices, value, &Choice<Value>::value)->name};
}

// Slurm lets a plugin's name go without its kind.
std::string plugin_name(std::string_view kind, std::string_view text) {
  return text.contains('/') ? std::string{text} : format("{}/{}", kind, text);
}

}  // namespace

void settle(ClusterDraft& draft) {
  if (draft.whole_nodes) draft.granularity = Granularity::kNode;
  if (draft.unpropagated_limits) draft.propagated_limits = ~*draft.unpropagated_limits;
}

Result<> read_cluster_name(ClusterDraft& draft, const Field& field) {
  TRY(check_name(field.value));
  draft.cluster_name = to_lower(field.value);
  draft.has_name = true;
  return {};
}

// HOST or HOST(ADDRESS).
Result<> read_controller(ClusterDraft& draft, const Field& field) {
  for (const std::string_view item : items_of(field.value)) {
    const std::string_view host = item.substr(0, item.find('('));
    if (host.size() < item.size() && !item.ends_with(')')) return fail("expected HOST or HOST(ADDRESS)");
    TRY(check_name(host));
    const bool is_primary = field.key == "ControlMachine";
    draft.controller_hosts.emplace(is_primary ? draft.controller_hosts.begin() : draft.controller_hosts.end(), host);
  }
  return {};
}

Result<> read_mail_program(ClusterDraft& draft, const Field& field) {
  draft.mail_program = field.value.empty() ? Config{}.mail_program : field.value;
  return {};
}

Result<> read_max_job_id(ClusterDraft& draft, const Field& field) {
  TRY_ASSIGN(const std::uint32_t id, read_count<1>(field.value));
  if (id > kMaxJobId) field.suspect(format("MaxJobId is over the limit of {}, which is used instead", kMaxJobId));
  draft.max_job_id = std::min(id, kMaxJobId);
  return {};
}

Result<bool> read_backfill(std::string_view text) { return read_choice<kSchedulers>(plugin_name("sched", text)); }
Result<bool> read_whole_nodes(std::string_view text) { return read_choice<kSelectTypes>(plugin_name("select", text)); }
Result<std::vector<std::uint32_t>> read_exit_codes(std::string_view text) { return read_numbers(text, UINT8_MAX); }

// NAME, NAME:COUNT or the older NAME*COUNT. The counts of a repeated name add up.
Result<std::vector<pb::License>> read_licenses(std::string_view text) {
  std::vector<pb::License> licenses;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const std::string_view item : split(text, ",; \t")) {
    const std::string_view name = item.substr(0, item.find_first_of(":*"));
    if (name.empty()) return fail("expected NAME or NAME:COUNT");
    const auto [position, is_new] = positions.try_emplace(name, licenses.size());
    if (is_new) licenses.emplace_back().set_name(std::string{name});
    pb::License& license = licenses[position->second];
    TRY_ASSIGN(const std::uint32_t count,
               read_count_between(name == item ? "1" : item.substr(name.size() + 1), 0, INT32_MAX - license.total()));
    license.set_total(license.total() + count);
  }
  return licenses;
}

Result<LimitCheck> read_limit_check(std::string_view text) {
  if (const Result<bool> flag = read_flag(text)) return *flag ? LimitCheck::kAny : LimitCheck::kNo;
  return read_choice<kLimitChecks>(text);
}

Result<LogLevel> read_log_level(std::string_view text) {
  const std::optional<std::size_t> number = parse_number<std::size_t>(text);
  return number ? kLogLevels[std::min(*number, kLogLevels.size() - 1)].value : read_choice<kLogLevels>(text);
}

Result<Seconds> read_min_job_age(std::string_view text) {
  TRY_ASSIGN(const Seconds age, read_seconds(text));
  return age == Seconds{0} ? kUnlimited : age;
}

Result<std::uint32_t> read_resource_limits(std::string_view text) {
  const std::optional<std::uint32_t> limits = parse_resource_limits(text);
  if (!limits || text.empty()) return fail("expected ALL, NONE or a list such as MEMLOCK,STACK");
  return *limits;
}

Result<ReturnToService> read_return_to_service(std::string_view text) {
  TRY_ASSIGN(const std::uint32_t rule, read_count<0, 2>(text));
  return static_cast<ReturnToService>(rule);
}

std::string show_return_to_service(ReturnToService rule) { return show_count(static_cast<std::uint32_t>(rule)); }

std::string show_count(std::uint32_t count) { return std::to_string(count); }
std::string show_flag(bool flag) { return flag ? "Yes" : "No"; }
std::string show_limit_check(LimitCheck check) { return name_of(kLimitChecks, check); }
std::string show_log_level(LogLevel level) { return name_of(kLogLevels, level); }
std::string show_scheduler(bool backfill) { return name_of(kSchedulers, backfill); }
std::string show_seconds(Seconds duration) { return format("{} sec", duration == kUnlimited ? 0 : duration.count()); }
std::string show_select_type(bool whole_nodes) { return name_of(kSelectTypes, whole_nodes); }
std::string show_text(std::string_view text) { return text.empty() ? "(null)" : std::string{text}; }

std::string show_exit_codes(const std::vector<std::uint32_t>& codes) {
  std::vector<std::string> texts(codes.size());
  std::ranges::transform(codes, texts.begin(), show_count);
  return show_text(join(texts));
}

std::string show_licenses(const std::vector<pb::License>& licenses) {
  std::vector<std::string> texts;
  texts.reserve(licenses.size());
  for (const pb::License& license : licenses) texts.push_back(format("{}:{}", license.name(), license.total()));
  return show_text(join(texts));
}

std::string show_memory(const pb::MemoryRule& rule, MemoryPer per) {
  if (rule.has_per_cpu() != (per == MemoryPer::kCpu)) return {};
  if (rule.has_per_cpu()) return std::to_string(rule.per_cpu());
  return rule.has_per_node() ? std::to_string(rule.per_node()) : "UNLIMITED";
}

std::string show_minutes(Seconds duration) {
  if (duration == kUnlimited) return "UNLIMITED";
  return format("{} min", std::chrono::floor<std::chrono::minutes>(duration).count());
}

}  // namespace sluice::conf
