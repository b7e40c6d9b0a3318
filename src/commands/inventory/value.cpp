#include "commands/inventory/value.h"

#include "base/text.h"
#include "base/time_text.h"

namespace sluice::inventory {
namespace {

constexpr int kHundred = 100;

std::optional<std::int64_t> in_minutes(const Value& value) {
  if (!value.number) return std::nullopt;
  return std::chrono::floor<std::chrono::minutes>(Seconds{*value.number}).count();
}

}  // namespace

std::string to_text(const Value& value, const Form& form, Dialect dialect) {
  const bool for_sinfo = dialect == Dialect::kSinfo;
  if (value.is_absent()) return std::string{for_sinfo ? form.absent_in_sinfo : form.absent_in_scontrol};
  if (!value.text.empty()) return form.shape == Shape::kStates && for_sinfo ? to_lower(value.text) : value.text;

  const std::int64_t number = value.number.value_or(0);
  switch (form.shape) {
    case Shape::kFlag: {
      const std::string word = number != 0 ? "yes" : "no";
      return for_sinfo ? word : to_upper(word);
    }
    case Shape::kHundredths: return format("{}.{:02}", number / kHundred, number % kHundred);
    case Shape::kOptionalDuration:
    case Shape::kTimeLimit:
      return for_sinfo ? format_short_duration(Seconds{number}) : format_duration(Seconds{number});
    case Shape::kMoment: return format_time(to_time(number));
    default: return std::to_string(number);
  }
}

void write_json(JsonDocument& json, const Value& value, Shape shape) {
  const bool is_unlimited = value.applies && !value.number;
  switch (shape) {
    case Shape::kText: return json.text(value.text);
    case Shape::kList: return json.texts(split(value.text));
    case Shape::kStates: return json.texts(split(value.text, "+"));
    case Shape::kFlag: return json.boolean(value.number.value_or(0) != 0);
    case Shape::kNumber:
    case Shape::kHundredths: return json.number(value.number.value_or(0));
    case Shape::kOptionalNumber: return json.optional_number(value.number);
    case Shape::kLimit: return is_unlimited ? json.infinite_number() : json.optional_number(value.number);
    case Shape::kOptionalDuration: return json.optional_number(in_minutes(value));
    case Shape::kTimeLimit: return is_unlimited ? json.infinite_number() : json.optional_number(in_minutes(value));
    case Shape::kMoment: return json.optional_number(value.number.value_or(0));
  }
}

}  // namespace sluice::inventory
