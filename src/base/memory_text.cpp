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
constexpr std::string_view kUnitsShown = " KMGTP";

std::string format_amount(std::uint64_t amount, std::size_t place) {
  // Slurm moves to the next unit for as long as the whole part is a multiple of half of it.
  std::uint64_t unit = 1;
  while (place + 1 < kUnitsShown.size() && amount / unit >= kUnitRatio && amount / unit % (kUnitRatio / 2) == 0) {
    unit *= kUnitRatio;
    ++place;
  }
  if (amount == 0 || place == 0) return std::to_string(amount);
  if (amount % unit == 0) return std::to_string(amount / unit) + kUnitsShown[place];
  return format("{:.2f}{}", static_cast<double>(amount) / static_cast<double>(unit), kUnitsShown[place]);
}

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

std::string format_mebibytes(std::uint64_t mebibytes) { return format_amount(mebibytes, kUnitsShown.find('M')); }

std::string format_bytes(std::uint64_t bytes) { return format_amount(bytes, 0); }

std::string format_bytes_in(double bytes, char unit) {
  if (bytes == 0) return "0";
  const double amount = std::ldexp(bytes, -static_cast<int>(kUnitsShown.find(unit)) * kBitsPerUnit);
  return format("{:.{}f}{}", amount, amount == std::floor(amount) ? 0 : 2, unit);
}

}  // namespace sluice
