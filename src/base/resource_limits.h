// Sets of the limits that a job can inherit from its submitter. Bit N stands for the RLIMIT_* of value N.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice {

std::uint32_t all_resource_limits();

// ALL, NONE, or a list such as CORE,RLIMIT_STACK, in any letter case.
std::optional<std::uint32_t> parse_resource_limits(std::string_view list);
std::string format_resource_limits(std::uint32_t limits);

}  // namespace sluice
