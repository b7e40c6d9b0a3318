// The two languages in which users of squeue and sinfo describe a line: --format and --Format.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "commands/output/cell.h"

namespace sluice {

struct Column {
  std::size_t field = 0;  // Its place in the command's table of fields.
  std::size_t width = 0;  // Zero: as wide as each value.
  Align align = Align::kLeft;
  std::string suffix;
};

struct Layout {
  std::string prefix;
  std::vector<Column> columns;
  // Letters or names that are no field. Slurm reports them on standard error, and prints the listing all the same.
  std::vector<std::string> unknown;

  // text_of(column) gives each value or heading, as text or a CellText. Prefix and suffixes come through untouched.
  template <class TextOf>
  void append_line(std::string& out, TextOf text_of) const {
    out += prefix;
    for (const Column& column : columns) {
      append_cell(out, text_of(column), column.width, column.align);
      for (const char letter : column.suffix) out += letter;
    }
    out += '\n';
  }
};

// "%.10i %j|%T". An unknown letter stays in the line as text.
using FindLetter = std::function<std::optional<std::size_t>(char letter)>;
Result<Layout> parse_letter_layout(std::string_view text, const FindLetter& find);

// What "%all" stands for: every letter that is a field, with bars between them.
std::string all_letters(const FindLetter& find);

// "JobID:.10 ,Name:|,State". A name with no colon is twenty cells wide. An unknown name is left out.
using FindName = std::function<std::optional<std::size_t>(std::string_view name)>;
Result<Layout> parse_name_layout(std::string_view text, const FindName& find);

}  // namespace sluice
