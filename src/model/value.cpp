#include "model/value.h"

namespace sluice {
namespace {

constexpr unsigned kBitsPerByte = 7;
constexpr std::uint64_t kMore = 1U << kBitsPerByte;

}  // namespace

void append_value(std::string& cells, const Value& value) {
  cells += static_cast<char>(value.kind);
  std::uint64_t number = value.is_text() ? value.text.size() : static_cast<std::uint64_t>(value.number);
  for (; number >= kMore; number >>= kBitsPerByte) cells += static_cast<char>(number | kMore);
  cells += static_cast<char>(number);
  if (value.is_text()) cells += value.text;
}

bool take_value(std::string_view& cells, Value& value) {
  std::uint64_t number = 0;
  std::size_t used = 1;
  for (unsigned shift = 0;; shift += kBitsPerByte) {
    if (used >= cells.size() || shift >= 64) return false;
    const auto byte = static_cast<std::uint8_t>(cells[used++]);
    number |= (byte % kMore) << shift;
    if (byte < kMore) break;
  }
  value = {.kind = static_cast<Value::Kind>(cells.front())};
  cells.remove_prefix(used);
  if (!value.is_text()) {
    value.number = static_cast<std::int64_t>(number);
    return true;
  }
  if (value.kind > Value::Kind::kResources || number > cells.size()) return false;
  value.text = cells.substr(0, number);
  cells.remove_prefix(number);
  return true;
}

}  // namespace sluice
