#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice {

// The first file of that name that may be run, in a list of folders as PATH has them. A name with a slash is its own.
std::optional<std::string> find_program(const std::string& name, std::string_view folders);

}  // namespace sluice
