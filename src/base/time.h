// Times and durations. Messages and the store hold them as whole seconds.
#pragma once

#include <chrono>
#include <cstdint>

namespace sluice {

using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_seconds;
using Instant = std::chrono::sys_time<std::chrono::microseconds>;

// Longer than any real limit, so that it compares rightly, yet small enough to add to a time or turn into an Instant.
inline constexpr Seconds kUnlimited{std::int64_t{1} << 40};
inline constexpr Time kNever{kUnlimited};

constexpr Time to_time(std::int64_t epoch_seconds) { return Time{Seconds{epoch_seconds}}; }
constexpr Time to_time(Instant instant) { return std::chrono::floor<Seconds>(instant); }
constexpr std::int64_t epoch_seconds(Time time) { return time.time_since_epoch().count(); }

inline Instant wall_clock() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

}  // namespace sluice
