// Jobs' values as text. Times are made here and not in the controller, since only the command has the user's zone.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/value.h"

namespace sluice {

struct ValueStyle {
  bool short_durations = false;        // 5:00 for 00:05:00.
  std::string_view never = "Unknown";  // The end of a job that has no time limit.
  bool converts = true;                // 2G for 2048M.
  char unit = 0;                       // One of K, M, G, T and P for all sizes. It overrides `converts`.
};

class ValueText {
 public:
  explicit ValueText(ValueStyle style = {}) : style_{style} {}

  // The text lasts until the next call.
  std::string_view operator()(const Value& value, std::string_view absent = {}) {
    if (value.kind == Value::Kind::kText || value.kind == Value::Kind::kHosts) return value.text;
    return value.is_absent() ? absent : make(value);
  }

 private:
  std::string_view make(const Value& value);
  [[nodiscard]] std::string size(const Value& value) const;
  [[nodiscard]] std::string resources(std::string_view list) const;

  ValueStyle style_;
  std::array<char, 24> digits_{};
  std::string made_;
};

// An item of a Value::Kind::kResources list, such as mem=3072M.
struct Resource {
  std::string_view name;
  Value amount;  // Absent if it is not a number. Then see the text.
  std::string_view text;
};
Resource parse_resource(std::string_view item);

}  // namespace sluice
