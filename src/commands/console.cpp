#include "commands/console.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/display.h"
#include "base/files.h"
#include "base/text.h"

namespace sluice {

void Console::print(std::string_view text) {
  buffer_ += text;
  flush_if_full();
}

void Console::print_document(std::string_view text) {
  if (::isatty(STDOUT_FILENO) != 1) return print(text);
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\n\t"), text.size());
    append_printable(buffer_, text.substr(0, end));
    print(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void Console::flush_if_full() {
  constexpr std::size_t kPipeCapacity = 65536;
  if (buffer_.size() >= kPipeCapacity) flush();
}

void Console::flush() {
  const bool written = write_all(STDOUT_FILENO, buffer_);
  buffer_.clear();
  if (!written) std::_Exit(error(fail_errno("cannot write the output").error()));
}

void Console::complain(std::string_view line) {
  flush();
  std::string text;
  for (const std::string_view part : split(line, "\n")) text += printable(part) + '\n';
  write_all(STDERR_FILENO, text);
}

int Console::error(const Error& failure, std::string_view lead_in) {
  for (const std::string_view line : split(failure.preface, "\n")) complain(format("{}: error: {}", program_, line));
  if (!failure.hint.empty()) hint(failure.hint);
  complain(format("{}: error: {}{}", program_, lead_in, failure.message));
  return 1;
}

void Console::hint(std::string_view text) {
  if (::isatty(STDERR_FILENO) == 1) complain(format("{}: {}", program_, text));
}

}  // namespace sluice
