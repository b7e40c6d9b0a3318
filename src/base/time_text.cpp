// Durations, and the printing of times. Reading times is in time_reader.cpp.
#include "base/time_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

#include "base/text.h"

namespace sluice {
namespace {

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 60 * kMinute;
constexpr std::int64_t kDay = 24 * kHour;

// Listings print times by the hundred thousand, so these are built on the stack without a format string.
class Digits {
 public:
  Digits& number(std::int64_t value) {
    end_ = std::to_chars(end_, buffer_.end(), value).ptr;
    return *this;
  }
  Digits& pair(std::int64_t value) {
    return mark(static_cast<char>('0' + value / 10)).mark(static_cast<char>('0' + value % 10));
  }
  Digits& mark(char letter) {
    *end_++ = letter;
    return *this;
  }
  [[nodiscard]] std::string text() const { return {buffer_.data(), static_cast<const char*>(end_)}; }

 private:
  std::array<char, 40> buffer_{};
  char* end_ = buffer_.data();
};

enum class Padding : std::uint8_t { kNone, kToHours };

std::string duration_text(Seconds duration, Padding padding) {
  if (duration >= kUnlimited) return "UNLIMITED";
  const std::int64_t seconds = duration.count();
  if (seconds < 0) return "INVALID";

  Digits digits;
  if (seconds >= kDay) digits.number(seconds / kDay).mark('-');
  if (seconds >= kDay || padding == Padding::kToHours) {
    digits.pair(seconds % kDay / kHour).mark(':').pair(seconds % kHour / kMinute);
  } else if (seconds >= kHour) {
    digits.number(seconds / kHour).mark(':').pair(seconds % kHour / kMinute);
  } else {
    digits.number(seconds / kMinute);
  }
  return digits.mark(':').pair(seconds % kMinute).text();
}

// Sums fields such as 1:02:03, whose first counts the given unit and each later one a sixtieth of the one before.
std::optional<std::int64_t> sum_fields(std::string_view text, std::int64_t unit) {
  std::int64_t sum = 0;
  for (std::size_t start = 0; start <= text.size(); unit /= kMinute) {
    const std::size_t end = std::min(text.find(':', start), text.size());
    const auto field = parse_number<std::uint32_t>(text.substr(start, end - start));
    if (!field || unit == 0) return std::nullopt;
    sum += *field * unit;
    start = end + 1;
  }
  return sum;
}

std::tm to_local(Time time) {
  const std::time_t seconds = epoch_seconds(time);
  std::tm local{};
  ::localtime_r(&seconds, &local);
  return local;
}

// The strftime pattern of SLURM_TIME_FORMAT=relative.
const char* relative_pattern(const std::tm& local) {
  const auto day_of = [](const std::tm& moment) {
    const std::chrono::sys_days new_year{std::chrono::year{moment.tm_year + 1900} / 1 / 1};
    return new_year.time_since_epoch().count() + moment.tm_yday;
  };
  const std::tm today = to_local(to_time(wall_clock()));
  const std::int64_t days_ahead = day_of(local) - day_of(today);
  if (days_ahead == 0) return "%H:%M:%S";
  if (days_ahead == -1) return "Ystday %H:%M";
  if (days_ahead == 1) return "Tomorr %H:%M";
  if (days_ahead > 1 && days_ahead < 7) return "%a %H:%M";
  return local.tm_year == today.tm_year ? "%-d %b %H:%M" : "%-d %b %Y";
}

std::string format_with(const char* pattern, const std::tm& local) {
  std::array<char, 256> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), pattern, &local)};
}

}  // namespace

std::optional<Seconds> parse_duration(std::string_view text) {
  if (text == "-1" || equals_ignoring_case(text, "INFINITE") || equals_ignoring_case(text, "UNLIMITED")) {
    return kUnlimited;
  }
  std::optional<std::int64_t> seconds;
  if (const std::size_t dash = text.find('-'); dash == std::string_view::npos) {
    seconds = sum_fields(text, std::ranges::count(text, ':') == 2 ? kHour : kMinute);
  } else if (const auto days = parse_number<std::uint32_t>(text.substr(0, dash))) {
    seconds = dash + 1 == text.size() ? 0 : sum_fields(text.substr(dash + 1), kHour);
    if (seconds) *seconds += *days * kDay;
  }
  if (!seconds) return std::nullopt;
  return std::min(Seconds{*seconds}, kUnlimited);
}

std::optional<Seconds> parse_time_limit(std::string_view text) {
  const std::optional<Seconds> duration = parse_duration(text);
  if (!duration) return std::nullopt;
  return std::min<Seconds>(std::chrono::ceil<std::chrono::minutes>(*duration), kUnlimited);
}

std::string format_short_duration(Seconds duration) { return duration_text(duration, Padding::kNone); }

std::string format_duration(Seconds duration) { return duration_text(duration, Padding::kToHours); }

std::string format_time(Time time) {
  static const std::string kPattern{environment_variable("SLURM_TIME_FORMAT").value_or("")};
  const std::tm local = to_local(time);
  if (kPattern == "relative") return format_with(relative_pattern(local), local);
  if (kPattern.contains('%')) return format_with(kPattern.c_str(), local);

  Digits digits;
  digits.number(local.tm_year + 1900).mark('-').pair(local.tm_mon + 1).mark('-').pair(local.tm_mday).mark('T');
  return digits.pair(local.tm_hour).mark(':').pair(local.tm_min).mark(':').pair(local.tm_sec).text();
}

}  // namespace sluice
