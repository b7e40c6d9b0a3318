#include "commands/output/layout.h"

#include "base/text.h"

namespace sluice {
namespace {

constexpr std::size_t kDefaultNamedWidth = 20;

// Takes "[.][WIDTH]" from the front of the text.
Result<Column> take_shape(std::string_view& text) {
  Column column;
  if (text.starts_with('.')) {
    column.align = Align::kRight;
    text.remove_prefix(1);
  }
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  if (!digits.empty()) {
    TRY_ASSIGN(column.width, parse_width(digits));
  }
  text.remove_prefix(digits.size());
  return column;
}

}  // namespace

Result<Layout> parse_letter_layout(std::string_view text, const FindLetter& find) {
  if (equals_ignoring_case(text, "%all")) return parse_letter_layout(all_letters(find), find);

  Layout layout{.prefix = std::string{text.substr(0, text.find('%'))}};
  // A run of percent signs counts as one, as in Slurm: tools send "%%i" and expect the job's id.
  for (const std::string_view piece : split(text.substr(layout.prefix.size()), "%")) {
    std::string_view rest = piece;
    TRY_ASSIGN(Column column, take_shape(rest));
    if (const auto field = rest.empty() ? std::nullopt : find(rest.front())) {
      column.field = *field;
      column.suffix = rest.substr(1);
      layout.columns.push_back(std::move(column));
    } else {
      layout.unknown.emplace_back(rest.substr(0, 1));
      (layout.columns.empty() ? layout.prefix : layout.columns.back().suffix).append("%").append(piece);
    }
  }
  return layout;
}

std::string all_letters(const FindLetter& find) {
  std::vector<std::string> pieces;
  for (const char letter : std::string_view{"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"}) {
    if (find(letter)) pieces.push_back({'%', letter});
  }
  return join(pieces, "|");
}

Result<Layout> parse_name_layout(std::string_view text, const FindName& find) {
  Layout layout;
  for (const std::string_view piece : split(text)) {
    const std::string_view name = piece.substr(0, piece.find(':'));
    Column column{.width = kDefaultNamedWidth};
    if (name.size() < piece.size()) {
      std::string_view rest = piece.substr(name.size() + 1);
      TRY_ASSIGN(column, take_shape(rest));
      column.suffix = rest;
    }
    if (const auto field = find(trim(name))) {
      column.field = *field;
      layout.columns.push_back(std::move(column));
    } else {
      layout.unknown.emplace_back(name);
    }
  }
  return layout;
}

}  // namespace sluice
