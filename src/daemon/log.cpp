#include "daemon/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>

#include "base/display.h"

namespace sluice {
namespace {

// In the order of LogLevel.
constexpr std::array kLevels = {spdlog::level::off, spdlog::level::err, spdlog::level::info, spdlog::level::debug,
                                spdlog::level::trace};

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("[%Y-%m-%dT%H:%M:%S.%e] %l: %v");
    return made;
  }();
  return instance;
}

}  // namespace

void set_log_level(LogLevel configured, int verbosity) {
  // One -v always shows each job, however quiet the configuration is.
  const int base = static_cast<int>(verbosity > 0 ? std::max(configured, LogLevel::kInfo) : configured);
  logger().set_level(kLevels.at(std::min(static_cast<std::size_t>(base + verbosity), kLevels.size() - 1)));
}

bool is_logged(LogLevel level) { return logger().should_log(kLevels.at(static_cast<std::size_t>(level))); }

void write_log(LogLevel level, std::string_view line) {
  const std::string text = printable(line);
  logger().log(kLevels.at(static_cast<std::size_t>(level)), spdlog::string_view_t{text});
}

}  // namespace sluice
