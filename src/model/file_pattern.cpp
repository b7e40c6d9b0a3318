#include "model/file_pattern.h"

#include <algorithm>
#include <climits>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace sluice {
namespace {

// What %a gives outside an array.
constexpr std::uint32_t kNoIndex = 4'294'967'294;

std::optional<std::uint32_t> number_for(const PatternValues& values, char letter) {
  switch (letter) {
    case 'j':
    case 'J': return values.job;
    case 'A': return values.array_job.value_or(values.job);
    case 'a': return values.array_index.value_or(kNoIndex);
    case 'b': return values.array_index.value_or(kNoIndex) % 10;
    case 'r': return values.run;
    case 's': return values.step;
    case 'n': return values.node_number;
    case 't': return values.task;
    default: return std::nullopt;
  }
}

std::optional<std::string_view> text_for(const PatternValues& values, char letter) {
  switch (letter) {
    case '%': return "%";
    case 'x': return values.job_name;
    case 'u': return values.user;
    case 's': return "batch";
    case 'N': return values.node.empty() ? std::nullopt : std::optional{values.node};
    default: return std::nullopt;
  }
}

std::string replace_letters(std::string_view pattern, const PatternValues& values) {
  std::string path;
  // As in Slurm, a backslash anywhere turns all replacement off.
  if (pattern.contains('\\')) {
    std::ranges::copy_if(pattern, std::back_inserter(path), [](char letter) { return letter != '\\'; });
    return path;
  }
  while (true) {
    const std::size_t percent = pattern.find('%');
    const std::size_t end =
        percent == std::string_view::npos ? percent : pattern.find_first_not_of("0123456789", percent + 1);
    // One that has grown past all use is left for open to refuse.
    if (end == std::string_view::npos || path.size() > PATH_MAX) return path.append(pattern);
    path += pattern.substr(0, percent);
    const unsigned width = parse_number<unsigned>(pattern.substr(percent + 1, end - percent - 1)).value_or(1);
    if (const auto number = number_for(values, pattern[end])) {
      path += format("{:0{}}", *number, std::clamp(width, 1U, 10U));
      if (pattern[end] == 'J' && values.step) path += format(".{}", *values.step);
    } else {
      path += text_for(values, pattern[end]).value_or(pattern.substr(percent, end + 1 - percent));
    }
    pattern.remove_prefix(end + 1);
  }
}

}  // namespace

std::string expand_pattern(std::string_view pattern, const PatternValues& values, std::string_view work_dir) {
  return equals_ignoring_case(pattern, "none") ? "/dev/null" : path_from(work_dir, replace_letters(pattern, values));
}

bool differs_by_task(std::string_view pattern) {
  return replace_letters(pattern, {}) != replace_letters(pattern, {.node = "n", .node_number = 1, .task = 1});
}

}  // namespace sluice
