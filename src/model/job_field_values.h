// What the tables of fields make their values with.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/job_fields.h"
#include "model/job_view.h"

namespace sluice::field_values {

using enum Overflow;
using enum Scope;
using enum Value::Kind;
using View = JobView&;

inline Value text(std::string_view text, Value::Kind kind = kText) {
  return text.empty() ? Value{} : Value{kind, 0, text};
}

template <class Number>
Value number(Number number, Value::Kind kind = kNumber) {
  return {kind, static_cast<std::int64_t>(number)};
}

inline Value when(bool condition, Value value) { return condition ? value : Value{}; }
inline Value nonzero(std::int64_t value, Value::Kind kind = kNumber) { return when(value != 0, {kind, value}); }
inline Value duration(Seconds duration) { return number(duration.count(), kDuration); }
inline Value place(View v) { return number(v.place()); }

}  // namespace sluice::field_values
