// The syntax of slurm.conf: comments, continuation lines, quotes and Include. Knows nothing of what keys mean.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "config/finding.h"

namespace sluice::conf {

// For a file together with all that it includes.
inline constexpr std::size_t kMaxBytes = 64 * kMebibyte;
inline constexpr std::size_t kMaxFiles = 10'000;
inline constexpr std::size_t kMaxIncludeDepth = 16;

// Key=value.
struct Entry {
  std::string_view key;
  std::string_view value;
  Place place;
};

using Line = std::span<const Entry>;

class LineSink {
 public:
  virtual ~LineSink() = default;

  // Tells `Nodes= Default=YES`, two entries, from `SchedulerParameters= bf_window=60`, one.
  [[nodiscard]] virtual bool is_key(std::string_view word) const = 0;
  // For %c in an Include. Empty until the file has named the cluster.
  [[nodiscard]] virtual std::string_view cluster_name() const = 0;
  // The line is never empty, and its text lasts only for the call.
  virtual Result<> take(Line line) = 0;
};

// Hands over the lines in order, with included files in their places, and stops at the first error.
Result<> read_lines(std::string_view text, const std::string& name, LineSink& sink);

}  // namespace sluice::conf
