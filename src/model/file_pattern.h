// The patterns of --output and its kin, such as %x-%j.%3t.out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {

struct PatternValues {
  std::uint32_t job = 0;
  std::uint32_t run = 0;
  std::optional<std::uint32_t> array_job;
  std::optional<std::uint32_t> array_index;
  std::optional<std::uint32_t> step;  // Absent for a script.
  std::string_view job_name;
  std::string_view user;
  std::string_view node;  // %N stays as it is while this is empty.
  std::uint32_t node_number = 0;
  std::uint32_t task = 0;
};

// An absolute path. "none" is /dev/null.
std::string expand_pattern(std::string_view pattern, const PatternValues& values, std::string_view work_dir);

// Whether it gives other names for other tasks or nodes.
bool differs_by_task(std::string_view pattern);

}  // namespace sluice
