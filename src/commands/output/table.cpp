#include "commands/output/table.h"

#include <cstdlib>

#include "base/display.h"
#include "base/text.h"
#include "commands/output/cell.h"

namespace sluice {

Result<FieldRequest> parse_field_request(std::string_view item) {
  const auto [name, number] = split_once(trim(item), '%');
  FieldRequest request{.name = name};
  if (number.empty()) return request;
  const bool left = number.starts_with('-');
  TRY_ASSIGN(const std::size_t width, parse_width(number.substr(left ? 1 : 0)));
  request.width = static_cast<int>(width) * (left ? -1 : 1);
  return request;
}

Table::Table(Console& console, TableStyle style, std::vector<TableColumn> columns)
    : console_{&console}, style_{std::move(style)}, columns_{std::move(columns)} {
  if (!style_.headings) return;
  for (const TableColumn& column : columns_) add_fitted(column.title, next_width());
  if (style_.form != TableStyle::Form::kAligned) return;
  for (const TableColumn& column : columns_) {
    add_whole(std::string(column.width != 0 ? next_width() : column.title.size(), '-'));
  }
}

void Table::add(std::string_view text) {
  const std::size_t width = next_width();
  if (width == 0 || display_width(text) <= width) {
    add_fitted(text, width);
    return;
  }
  std::string cut;
  append_printable(cut, text, width - 1);
  add_fitted(cut + '+', width);
}

void Table::add_whole(std::string_view text) { add_fitted(text, text.size() > next_width() ? 0 : next_width()); }

void Table::add_fitted(std::string_view text, std::size_t width) {
  std::string& out = console_->buffer();
  append_cell(out, text, width, columns_[next_].width < 0 ? Align::kLeft : Align::kRight);
  const bool is_last = ++next_ == columns_.size();
  if (style_.form == TableStyle::Form::kAligned) {
    out += ' ';
  } else if (!is_last || style_.form == TableStyle::Form::kTerminated) {
    out += style_.delimiter;
  }
  if (!is_last) return;
  next_ = 0;
  console_->print("\n");
}

std::size_t Table::next_width() const {
  return style_.form == TableStyle::Form::kAligned ? static_cast<std::size_t>(std::abs(columns_[next_].width)) : 0;
}

}  // namespace sluice
