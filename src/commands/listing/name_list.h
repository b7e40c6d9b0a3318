// The lists that --helpformat prints.
#pragma once

#include <string_view>
#include <vector>

#include "commands/console.h"

namespace sluice {

// Alphabetical order, whatever the letter case.
bool name_less(std::string_view left, std::string_view right);

// In alphabetical order, four to a line, without repeats.
void print_names(Console& console, std::vector<std::string_view> names);

}  // namespace sluice
