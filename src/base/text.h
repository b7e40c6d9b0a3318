// Small operations on ASCII keywords and separated lists.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
bool starts_with_ignoring_case(std::string_view text, std::string_view prefix);

// Splits at any of the separators, and drops empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = ",");

// The text before and after the first separator. Without one, all of it is before.
struct Halves {
  std::string_view before, after;
};
Halves split_once(std::string_view text, char separator);

template <class Range>
std::string join(const Range& pieces, std::string_view separator = ",") {
  std::string joined;
  bool first = true;
  for (const auto& piece : pieces) {
    if (!first) joined += separator;
    joined += piece;
    first = false;
  }
  return joined;
}

// Empty unless the whole text is a decimal number that fits the type.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return number;
}

// 4, or 2k for 2048.
std::optional<std::int64_t> parse_count(std::string_view text);

// One word of a POSIX shell command, whatever the text holds.
std::string shell_quote(std::string_view text);

// The variable's value, or empty if it is not set.
std::optional<std::string_view> environment_variable(const char* name);

}  // namespace sluice
