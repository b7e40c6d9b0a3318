// A daemon's log, on standard error.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/format.h"
#include "base/log_level.h"

namespace sluice {

// Each -v makes it one level more verbose than the configuration says.
void set_log_level(LogLevel configured, int verbosity);
bool is_logged(LogLevel level);
void write_log(LogLevel level, std::string_view line);

template <class... Args>
void log_at(LogLevel level, fmt::format_string<Args...> pattern, Args&&... arguments) {
  if (is_logged(level)) write_log(level, format(pattern, std::forward<Args>(arguments)...));
}

template <class... Args>
void log_error(fmt::format_string<Args...> pattern, Args&&... arguments) {
  log_at(LogLevel::kError, pattern, std::forward<Args>(arguments)...);
}

template <class... Args>
void log_info(fmt::format_string<Args...> pattern, Args&&... arguments) {
  log_at(LogLevel::kInfo, pattern, std::forward<Args>(arguments)...);
}

template <class... Args>
void log_debug(fmt::format_string<Args...> pattern, Args&&... arguments) {
  log_at(LogLevel::kDebug, pattern, std::forward<Args>(arguments)...);
}

}  // namespace sluice
