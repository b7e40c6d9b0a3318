#include "commands/output/cell.h"

#include <algorithm>

#include "base/display.h"
#include "base/text.h"

namespace sluice {
namespace {

constexpr std::size_t kMaxWidth = 100'000;

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

}  // namespace

void append_cell(std::string& out, std::string_view text, std::size_t width, Align align) {
  if (width == 0) {
    append_printable(out, text);
    return;
  }
  const std::size_t start = out.size();
  // Long listings spend their time here, so plain text, where a byte is a cell, takes a short cut.
  if (std::ranges::all_of(text.substr(0, width + 1), is_plain)) {
    const std::size_t length = std::min(text.size(), width);
    out.append(width, ' ');
    std::copy_n(text.data(), length, &out[start + (align == Align::kRight ? width - length : 0)]);
    return;
  }
  const std::size_t padding = width - append_printable(out, text, width);
  out.insert(align == Align::kRight ? start : out.size(), padding, ' ');
}

Result<std::size_t> parse_width(std::string_view digits) {
  const auto width = parse_number<std::size_t>(digits);
  if (!width || *width > kMaxWidth) return fail("a column's width must be 0 to {}, not '{}'", kMaxWidth, digits);
  return *width;
}

}  // namespace sluice
