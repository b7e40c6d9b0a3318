// Times and durations as Slurm's users type and read them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace sluice {

// M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. "INFINITE", "UNLIMITED" and -1 give kUnlimited.
std::optional<Seconds> parse_duration(std::string_view text);

// The same, rounded up to whole minutes, as time limits are.
std::optional<Seconds> parse_time_limit(std::string_view text);

// Where a time with no date lies: --begin=16:00 is the next 16:00, but sacct -S 16:00 is today's.
enum class Tense : std::uint8_t { kFuture, kPast };

// A local time in any of the forms of --begin: now+1hour, tomorrow, 16:00, 2027-03-04T05:06:07, 03/04/27 and so on.
std::optional<Time> parse_time(std::string_view text, Time now, Tense tense = Tense::kFuture);

// squeue's form: 0:05, 1:00:00, 1-12:00:00, or UNLIMITED.
std::string format_short_duration(Seconds duration);

// scontrol's and sacct's form: 00:00:05, 1-12:00:00, or UNLIMITED.
std::string format_duration(Seconds duration);

// Local time as 2027-03-04T05:06:07, or as SLURM_TIME_FORMAT says.
std::string format_time(Time time);

}  // namespace sluice
