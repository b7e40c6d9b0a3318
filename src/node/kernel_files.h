// The small text files of /proc, /sys and cgroups.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

// Without its last line break. Empty if it cannot be read.
std::string read_setting(std::string_view folder, std::string_view name);
// On failure, errno is that of the call that failed.
Result<> write_setting(std::string_view folder, std::string_view name, std::string_view value);

// The number after the label, which starts a line or follows a space, as in "RssAnon:  120 kB" or "oom_kill 1".
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label);

struct Mount {
  std::uint64_t id = 0;
  std::string root;  // The part of its file system that it shows.
  std::string point;
  std::string type;
  std::string options;  // The file system's own.
};

// From the text of a mountinfo file.
std::vector<Mount> parse_mounts(std::string_view text);

}  // namespace sluice
