#include "config/finding.h"

#include "base/display.h"

namespace sluice::conf {

std::string excerpt(std::string_view text) {
  constexpr std::size_t kCells = 60;
  constexpr std::size_t kBytes = 4 * kCells;  // Some letters take no cells.
  std::string shown;
  append_printable(shown, text.substr(0, kBytes), kCells);
  if (text.size() > kBytes || display_width(text) > kCells) shown += "...";
  return shown;
}

}  // namespace sluice::conf
