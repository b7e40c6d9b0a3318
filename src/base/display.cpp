#include "base/display.h"

#include <utf8proc.h>

#include <algorithm>

namespace sluice {
namespace {

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

bool is_control(utf8proc_int32_t code_point) {
  const utf8proc_property_t* property = utf8proc_get_property(code_point);
  const bool reorders_text =
      (code_point >= 0x202A && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
  return property->category == UTF8PROC_CATEGORY_CC || property->category == UTF8PROC_CATEGORY_ZL ||
         property->category == UTF8PROC_CATEGORY_ZP || reorders_text;
}

}  // namespace

std::size_t append_printable(std::string& out, std::string_view text, std::size_t max_cells) {
  if (is_plain(text)) {
    text = text.substr(0, max_cells);
    out += text;
    return text.size();
  }
  std::size_t cells = 0;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                     static_cast<utf8proc_ssize_t>(text.size()), &code_point);
    const std::string_view letter = text.substr(0, length > 0 ? static_cast<std::size_t>(length) : 1);
    const bool replaced = length <= 0 || is_control(code_point);
    const std::size_t width = replaced ? 1 : static_cast<std::size_t>(utf8proc_charwidth(code_point));
    if (cells + width > max_cells) break;
    out += replaced ? "?" : letter;
    cells += width;
    text.remove_prefix(letter.size());
  }
  return cells;
}

std::string printable(std::string_view text) {
  std::string out;
  append_printable(out, text);
  return out;
}

std::size_t display_width(std::string_view text) {
  if (is_plain(text)) return text.size();
  std::string out;
  return append_printable(out, text);
}

}  // namespace sluice
