// Sizes past which input is refused. docs/running.md states them for users.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace sluice {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

inline constexpr std::size_t kMaxScriptBytes = 4 * kMebibyte;
inline constexpr std::size_t kMaxEnvironmentBytes = 2 * kMebibyte;  // With the script's arguments.
inline constexpr std::size_t kMaxJobOptionBytes = kMebibyte;        // All of one job's option values together.
inline constexpr std::size_t kMaxJobNameBytes = 1024;
inline constexpr std::size_t kMaxListedRows = 10'000'000;  // Of the queue, with arrays expanded.
inline constexpr std::size_t kMaxMessageBytes = 16 * kMebibyte;
inline constexpr std::size_t kMaxHosts = 1'000'000;
inline constexpr std::uint32_t kMaxArraySize = 4'000'001;

// The longest that a command repeats a call. The controller remembers submissions for longer, to know a repeat.
inline constexpr std::chrono::seconds kLongestRetry{300};

}  // namespace sluice
