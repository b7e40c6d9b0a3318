#include "base/memory_text.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/text.h"

namespace sluice {
namespace {

constexpr std::uint64_t kUnitRatio = 1024;
constexpr int kBitsPerUnit = 10;

// An exbibyte: exact as a double, and safe to multiply by any real count of CPUs or nodes.
constexpr double kMostMebibytes = 0x1p40;

// Each is 1024 of the one before.
constexpr std::string_view kUnitsRead = "KMGT";
constexpr std::string_view kUnitsShown = "MGTP";

}  // namespace

std::optional<std::uint64_t> parse_mebibytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto amount = parse_number<double>(text.substr(0, digits));
  const std::string unit = digits == text.size() ? "M" : to_upper(text.substr(digits));
  const std::size_t place = kUnitsRead.find(unit.front());
  if (!amount || place == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "B")) return std::nullopt;

  const double mebibytes = std::ceil(std::ldexp(*amount, (static_cast<int>(place) - 1) * kBitsPerUnit));
  if (mebibytes > kMostMebibytes) return std::nullopt;
  return static_cast<std::uint64_t>(mebibytes);
}

std::string format_mebibytes(std::uint64_t mebibytes) {
  if (mebibytes == 0) return "0";
  // Slurm moves to the next unit for as long as the whole part is a multiple of half of it.
  std::size_t place = 0;
  std::uint64_t unit = 1;
  while (place + 1 < kUnitsShown.size() && mebibytes / unit >= kUnitRatio && mebibytes / unit % (kUnitRatio / 2) == 0) {
    unit *= kUnitRatio;
    ++place;
  }
  if (mebibytes % unit == 0) return std::to_string(mebibytes / unit) + kUnitsShown[place];
  return format("{:.2f}{}", static_cast<double>(mebibytes) / static_cast<double>(unit), kUnitsShown[place]);
}

}  // namespace sluice
