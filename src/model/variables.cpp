#include "model/variables.h"

#include "base/format.h"

namespace sluice {

std::string fold_counts(std::span<const std::uint32_t> counts) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < counts.size(); first = end) {
    while (end < counts.size() && counts[end] == counts[first]) ++end;
    text += format("{}{}", first > 0 ? "," : "", counts[first]);
    if (end - first > 1) text += format("(x{})", end - first);
  }
  return text;
}

}  // namespace sluice
