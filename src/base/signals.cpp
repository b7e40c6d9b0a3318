#include "base/signals.h"

#include <csignal>
#include <cstring>

#include "base/text.h"

namespace sluice {

std::optional<int> parse_signal(std::string_view text) {
  text = trim(text);
  if (const auto number = parse_number<int>(text)) return *number > 0 && *number < NSIG ? number : std::nullopt;
  if (starts_with_ignoring_case(text, "SIG")) text.remove_prefix(3);
  for (int number = 1; number < NSIG; ++number) {
    const char* const name = sigabbrev_np(number);
    if (name != nullptr && equals_ignoring_case(text, name)) return number;
  }
  return std::nullopt;
}

}  // namespace sluice
