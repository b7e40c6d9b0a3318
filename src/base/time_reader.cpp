// parse_time: a date, a time of day, or both in either order; or an offset from now.
#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"
#include "base/time_text.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Seconds length;
};
constexpr auto kUnits = std::to_array<Unit>(
    {{"", 1s}, {"second", 1s}, {"minute", 1min}, {"hour", 1h}, {"day", 24h}, {"week", std::chrono::weeks{1}}});

struct NamedHour {
  std::string_view name;
  int hour;
};
constexpr auto kNamedHours =
    std::to_array<NamedHour>({{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}});

// A run of Y, m, d, H, M or S is a field of that many digits; a lone letter takes one or two. Longer forms come before
// their own beginnings.
constexpr auto kDateForms =
    std::to_array<std::string_view>({"YYYY-mm-dd", "m/d/YY", "m/d", "m.d.YY", "m.d", "mmddYY", "mmdd"});
constexpr auto kClockForms = std::to_array<std::string_view>({"H:MM:SS", "H:MM"});

struct Fields {
  std::optional<int> year, month, day, hour, minute, second;
  int days_ahead = 0;

  std::optional<int>* named(char letter) {
    const std::array all{&year, &month, &day, &hour, &minute, &second};
    const std::size_t place = std::string_view{"YmdHMS"}.find(letter);
    return place < all.size() ? all.at(place) : nullptr;
  }
};

// The take_ functions remove what they recognise from the front of the text, which is in lower case.
bool take(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

bool take_form(std::string_view& text, std::string_view form, Fields& fields) {
  std::string_view rest = text;
  Fields read = fields;
  while (!form.empty()) {
    const std::string_view run = form.substr(0, form.find_first_not_of(form.front()));
    form.remove_prefix(run.size());
    std::optional<int>* const field = read.named(run.front());
    if (field == nullptr) {
      if (!take(rest, run)) return false;
      continue;
    }
    const std::size_t width = run.size() == 1 && rest.size() > 1 && is_digit(rest[1]) ? 2 : run.size();
    *field = parse_number<std::uint16_t>(rest.substr(0, width));
    if (!*field || rest.size() < width) return false;
    rest.remove_prefix(width);
  }
  if (!rest.empty() && is_digit(rest.front())) return false;
  text = rest;
  fields = read;
  return true;
}

bool take_date(std::string_view& text, const std::tm& today, Fields& fields) {
  const bool is_tomorrow = take(text, "tomorrow");
  if (is_tomorrow || take(text, "today")) {
    fields.year = today.tm_year + 1900;
    fields.month = today.tm_mon + 1;
    fields.day = today.tm_mday;
    fields.days_ahead = is_tomorrow ? 1 : 0;
    return true;
  }
  const auto* const form = std::ranges::find_if(kDateForms, [&](auto each) { return take_form(text, each, fields); });
  if (form == kDateForms.end()) return false;
  if (fields.year && !form->starts_with("YYYY")) *fields.year += 2000;
  return true;
}

bool take_clock(std::string_view& text, Fields& fields) {
  for (const NamedHour& named : kNamedHours) {
    if (!take(text, named.name)) continue;
    fields.hour = named.hour;
    return true;
  }
  if (std::ranges::none_of(kClockForms, [&](auto form) { return take_form(text, form, fields); })) return false;
  text = trim(text);
  // What cannot be on a twelve-hour clock keeps its "am" or "pm", and is refused for it.
  const int hour = fields.hour.value_or(0);
  if (hour <= 12 && take(text, "am")) fields.hour = hour % 12;
  if (hour <= 12 && take(text, "pm")) fields.hour = hour % 12 + 12;
  return true;
}

std::optional<Fields> read_fields(std::string_view text, const std::tm& today) {
  Fields fields;
  while (!text.empty()) {
    const bool taken = (!fields.hour && take_clock(text, fields)) || (!fields.month && take_date(text, today, fields));
    if (!taken) return std::nullopt;
    text = trim(text);
    const bool is_joint = text.starts_with('-') || (text.size() > 1 && text[0] == 't' && is_digit(text[1]));
    if (is_joint) text.remove_prefix(1);
  }
  const auto within = [](std::optional<int> field, int low, int high) {
    return !field || (*field >= low && *field <= high);
  };
  const bool is_sound = (fields.month || fields.hour) && within(fields.month, 1, 12) && within(fields.day, 1, 31) &&
                        within(fields.hour, 0, 23) && within(fields.minute, 0, 59) && within(fields.second, 0, 59);
  return is_sound ? std::optional{fields} : std::nullopt;
}

Time resolve(const Fields& fields, const std::tm& today) {
  std::tm local{.tm_sec = fields.second.value_or(0),
                .tm_min = fields.minute.value_or(0),
                .tm_hour = fields.hour.value_or(0),
                .tm_mday = fields.day.value_or(today.tm_mday) + fields.days_ahead,
                .tm_mon = fields.month.value_or(today.tm_mon + 1) - 1,
                .tm_year = fields.year.value_or(today.tm_year + 1900) - 1900,
                .tm_isdst = -1};
  return to_time(std::mktime(&local));
}

// What follows "now": nothing, +90 or -2 hours.
std::optional<Seconds> parse_offset(std::string_view text) {
  if (text.empty()) return 0s;
  const bool is_back = take(text, "-");
  if (!is_back && !take(text, "+")) return std::nullopt;
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto count = parse_number<std::int32_t>(digits);
  std::string_view name = trim(text.substr(digits.size()));
  if (name.size() > 1 && name.ends_with('s')) name.remove_suffix(1);
  const auto* const unit = std::ranges::find(kUnits, name, &Unit::name);
  if (!count || unit == kUnits.end() || unit->length * *count >= kUnlimited / 2) return std::nullopt;
  return unit->length * (is_back ? -*count : *count);
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, Time now, Tense tense) {
  const std::string lower = to_lower(trim(text));
  std::string_view rest = lower;
  if (take(rest, "now")) {
    const std::optional<Seconds> offset = parse_offset(trim(rest));
    return offset ? std::optional{now + *offset} : std::nullopt;
  }
  if (take(rest, "uts")) {
    const auto seconds = parse_number<std::uint32_t>(rest);
    return seconds ? std::optional{to_time(*seconds)} : std::nullopt;
  }

  const std::time_t now_seconds = epoch_seconds(now);
  std::tm today{};
  ::localtime_r(&now_seconds, &today);
  std::optional<Fields> fields = read_fields(rest, today);
  if (!fields) return std::nullopt;

  const Time time = resolve(*fields, today);
  if (fields->year) return time;
  if (!fields->month) {
    fields->days_ahead = tense == Tense::kFuture && time < now ? 1 : 0;
  } else if (tense == Tense::kFuture && time < now) {
    fields->year = today.tm_year + 1900 + 1;
  } else if (tense == Tense::kPast && *fields->month > today.tm_mon + 1) {
    fields->year = today.tm_year + 1900 - 1;
  }
  return resolve(*fields, today);
}

}  // namespace sluice
