// One value in a column of a listing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace sluice {

enum class Align : std::uint8_t { kLeft, kRight };

// Pads or cuts the text to the width, in display cells, and makes control characters harmless. A width of zero leaves
// the text as long as it is.
void append_cell(std::string& out, std::string_view text, std::size_t width, Align align);

// Text that may be more important than the column: if it is to stay whole, it overflows and is not cut.
struct CellText {
  std::string_view text;
  bool stays_whole = false;
};

inline void append_cell(std::string& out, CellText cell, std::size_t width, Align align) {
  append_cell(out, cell.text, cell.stays_whole && cell.text.size() > width ? 0 : width, align);
}

// A column's width as a user typed it. An absurd one is refused, since every row would be that long.
Result<std::size_t> parse_width(std::string_view digits);

}  // namespace sluice
