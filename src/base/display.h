// Users' text on its way to a terminal: measured in display cells, and never able to act as a control sequence.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sluice {

// Appends as much of the text as fits the cells, never part of a letter, and returns the cells used.
// Control characters and malformed UTF-8 become '?'.
std::size_t append_printable(std::string& out, std::string_view text, std::size_t max_cells = std::string::npos);

std::string printable(std::string_view text);
std::size_t display_width(std::string_view text);

}  // namespace sluice
