// The value of a node's or a partition's field, and how sinfo, scontrol and JSON each write it.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "commands/output/json.h"

namespace sluice::inventory {

// With neither a number nor a text, it is absent. With both, the text is shown and the number gives the order.
struct Value {
  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): a field's reader returns what it has.
  Value(std::integral auto amount) : number{static_cast<std::int64_t>(amount)} {}
  Value(std::string words) : text{std::move(words)} {}
  Value(const char* words) : text{words} {}
  // NOLINTEND(google-explicit-constructor)
  Value(std::int64_t rank, std::string words) : number{rank}, text{std::move(words)} {}

  [[nodiscard]] bool is_absent() const { return !number && text.empty(); }

  std::optional<std::int64_t> number;
  std::string text;
  bool applies = true;  // If it does not, scontrol leaves the key out.
};

inline Value if_known(bool known, Value value) { return known ? std::move(value) : Value{}; }

inline Value only_if(bool applies, Value value) {
  if (!applies) value = {};
  value.applies = applies;
  return value;
}

inline Value only_if_any(std::string text) {
  const bool applies = !text.empty();
  return only_if(applies, std::move(text));
}

enum class Shape : std::uint8_t {
  kText,
  kList,    // Separated by commas.
  kStates,  // Separated by plus signs, in capitals.
  kFlag,
  kNumber,
  kHundredths,
  kOptionalNumber,
  kLimit,  // Unlimited if absent.
  kOptionalDuration,
  kTimeLimit,
  kMoment,
};

struct Form {
  Shape shape = Shape::kText;
  std::string_view absent_in_sinfo;
  std::string_view absent_in_scontrol;
};

namespace form {
inline constexpr Form kText{Shape::kText, "(null)", "(null)"};
inline constexpr Form kBareText{Shape::kText, "", ""};
inline constexpr Form kName{Shape::kText, "N/A", "N/A"};
inline constexpr Form kAllowed{Shape::kText, "all", "ALL"};
inline constexpr Form kReason{Shape::kText, "none", ""};
inline constexpr Form kUser{Shape::kText, "Unknown", ""};
inline constexpr Form kList{Shape::kList, "(null)", "(null)"};
inline constexpr Form kStates{Shape::kStates, "n/a", "NONE"};
inline constexpr Form kFlag{Shape::kFlag, "no", "NO"};
inline constexpr Form kNumber{Shape::kNumber, "0", "0"};
inline constexpr Form kLoad{Shape::kHundredths, "N/A", "N/A"};
inline constexpr Form kReading{Shape::kOptionalNumber, "N/A", "N/A"};
inline constexpr Form kOptionalNumber{Shape::kOptionalNumber, "n/a", "NONE"};
inline constexpr Form kLimit{Shape::kLimit, "UNLIMITED", "UNLIMITED"};
inline constexpr Form kOptionalDuration{Shape::kOptionalDuration, "n/a", "NONE"};
inline constexpr Form kTimeLimit{Shape::kTimeLimit, "infinite", "UNLIMITED"};
inline constexpr Form kMoment{Shape::kMoment, "Unknown", "None"};
}  // namespace form

enum class Dialect : std::uint8_t { kSinfo, kScontrol };

std::string to_text(const Value& value, const Form& form, Dialect dialect);
void write_json(JsonDocument& json, const Value& value, Shape shape);

}  // namespace sluice::inventory
