// Lines that people type: answers, commands on standard input, and a script's directives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace sluice {

// The next line of standard input, without its newline. Empty at the end of the input.
std::optional<std::string> read_input_line();

// A file that someone has typed, without any byte-order mark. One that is not 8-bit text is refused.
Result<std::string> read_text_file(const std::string& path, std::size_t limit);

// Splits a line at white space. Quotes and backslashes protect, and a bare # starts a remark.
Result<std::vector<std::string>> split_quoted(std::string_view text);

}  // namespace sluice
