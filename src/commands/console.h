// A command's standard output and standard error.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace sluice {

class Console {
 public:
  explicit Console(std::string_view program) : program_{program} {}

  [[nodiscard]] std::string_view program() const { return program_; }

  // Standard output, buffered. A listing may append to the buffer itself, and then call flush_if_full.
  void print(std::string_view text);
  // A user's text of many lines: exact into a file or a pipe, but without control characters on a terminal.
  void print_document(std::string_view text);
  std::string& buffer() { return buffer_; }
  void flush_if_full();
  // Exits with a message if the output cannot be written, so that a cut listing never passes for a whole one.
  void flush();

  // A line on standard error, as it is but for control characters.
  void complain(std::string_view line);
  // "sbatch: error: MESSAGE", after the preface and, on a terminal, the hint. Returns 1, the usual exit status.
  int error(const Error& failure, std::string_view lead_in = {});
  int error(std::string_view message) { return error(Error{std::string{message}}); }
  // "sbatch: TEXT", if standard error is a terminal: for all that Slurm would not print.
  void hint(std::string_view text);

 private:
  std::string_view program_;
  std::string buffer_;
};

}  // namespace sluice
