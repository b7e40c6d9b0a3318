// fmt's formatting through its light header. The implementation is compiled once, in format.cpp.
#pragma once

#include <fmt/core.h>

#include <string>

namespace sluice {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

// An object and not a function, so that argument-dependent lookup never offers std::format or fmt::format beside it.
inline constexpr struct {
  template <class... Args>
  std::string operator()(fmt::format_string<Args...> pattern, Args&&... arguments) const {
    return format_arguments(pattern, fmt::make_format_args(arguments...));
  }
} format;

}  // namespace sluice
