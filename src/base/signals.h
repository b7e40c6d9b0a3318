#pragma once

#include <optional>
#include <string_view>

namespace sluice {

// A number, or a name in any letter case with or without SIG.
std::optional<int> parse_signal(std::string_view text);

}  // namespace sluice
