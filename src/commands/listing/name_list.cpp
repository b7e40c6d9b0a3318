#include "commands/listing/name_list.h"

#include <algorithm>

#include "base/format.h"

namespace sluice {

bool name_less(std::string_view left, std::string_view right) {
  // In ASCII, one bit tells a letter's case.
  const auto folded = [](char letter) { return letter | ('a' ^ 'A'); };
  return std::ranges::lexicographical_compare(left, right, {}, folded, folded);
}

void print_names(Console& console, std::vector<std::string_view> names) {
  constexpr std::size_t kPerLine = 4;
  std::ranges::sort(names, name_less);
  names.erase(std::ranges::unique(names).begin(), names.end());
  for (std::size_t count = 0; const std::string_view name : names) {
    const bool ends_line = ++count % kPerLine == 0 || count == names.size();
    console.print(format("{:<19}{}", name, ends_line ? '\n' : ' '));
  }
}

}  // namespace sluice
