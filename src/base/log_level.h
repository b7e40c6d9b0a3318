#pragma once

#include <cstdint>

namespace sluice {

enum class LogLevel : std::uint8_t { kQuiet, kError, kInfo, kDebug, kTrace };

}  // namespace sluice
