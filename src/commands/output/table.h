// The tables of sacct and sacctmgr: aligned under dashes for people, or delimited for scripts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "commands/console.h"

namespace sluice {

struct TableStyle {
  enum class Form : std::uint8_t {
    kAligned,
    kTerminated,  // --parsable: the delimiter follows every value.
    kSeparated,   // --parsable2: it stands only between them.
  };
  Form form = Form::kAligned;
  bool headings = true;
  std::string delimiter = "|";
};

struct TableColumn {
  std::string_view title;
  int width = 0;  // Negative to align left, as users type it. Zero: as wide as each value.
};

// An item of a format list: "JobName", "JobName%30" or "JobName%-30".
struct FieldRequest {
  std::string_view name;
  std::optional<int> width;
};
Result<FieldRequest> parse_field_request(std::string_view item);

class Table {
 public:
  // Prints the headings, if the style has them.
  Table(Console& console, TableStyle style, std::vector<TableColumn> columns);

  // Each fills the next column, and ends the line after the last.
  void add(std::string_view text);        // Text that is too long is cut, and ends in '+'.
  void add_whole(std::string_view text);  // For numbers, which overflow their column sooner than mislead.

 private:
  void add_fitted(std::string_view text, std::size_t width);
  [[nodiscard]] std::size_t next_width() const;

  Console* console_;
  TableStyle style_;
  std::vector<TableColumn> columns_;
  std::size_t next_ = 0;
};

}  // namespace sluice
