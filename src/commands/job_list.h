#pragma once

#include <string_view>
#include <vector>

namespace sluice {

// The jobs of a list such as 12,13_[1,3]: it is split at the commas and spaces that are outside brackets.
std::vector<std::string_view> split_job_list(std::string_view list);

}  // namespace sluice
