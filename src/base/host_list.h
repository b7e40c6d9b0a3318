// Lists of host names in Slurm's bracket notation, such as rack[1-2]-node[01-16],login.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

// Keeps order, padding and repeats. A list of more than kMaxHosts names is refused before it is expanded.
Result<std::vector<std::string>> expand_hosts(std::string_view list);

// Folds neighbouring names, in the order given.
std::string fold_hosts(std::span<const std::string> names);

// The order of sorted host lists: by prefix, then by number, so n9 comes before n10.
bool host_less(std::string_view left, std::string_view right);

}  // namespace sluice
