#include "base/resource_limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace sluice {
namespace {

struct NamedLimit {
  std::string_view name;
  int resource;
};

constexpr auto kLimits = std::to_array<NamedLimit>({
    {"AS", RLIMIT_AS},
    {"CORE", RLIMIT_CORE},
    {"CPU", RLIMIT_CPU},
    {"DATA", RLIMIT_DATA},
    {"FSIZE", RLIMIT_FSIZE},
    {"MEMLOCK", RLIMIT_MEMLOCK},
    {"NOFILE", RLIMIT_NOFILE},
    {"NPROC", RLIMIT_NPROC},
    {"RSS", RLIMIT_RSS},
    {"STACK", RLIMIT_STACK},
});

}  // namespace

std::uint32_t all_resource_limits() {
  std::uint32_t all = 0;
  for (const NamedLimit& limit : kLimits) all |= 1U << limit.resource;
  return all;
}

std::optional<std::uint32_t> parse_resource_limits(std::string_view list) {
  constexpr std::string_view kPrefix = "RLIMIT_";
  const std::string names = to_upper(list);
  std::uint32_t limits = 0;
  for (std::string_view name : split(names, ", ")) {
    if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
    if (const auto* const limit = std::ranges::find(kLimits, name, &NamedLimit::name); limit != kLimits.end()) {
      limits |= 1U << limit->resource;
    } else if (name == "ALL") {
      limits = all_resource_limits();
    } else if (name != "NONE") {
      return std::nullopt;
    }
  }
  return limits;
}

std::string format_resource_limits(std::uint32_t limits) {
  std::vector<std::string_view> names;
  for (const NamedLimit& limit : kLimits) {
    if ((limits & (1U << limit.resource)) != 0) names.push_back(limit.name);
  }
  if (names.empty()) return "NONE";
  return names.size() == kLimits.size() ? "ALL" : join(names);
}

}  // namespace sluice
