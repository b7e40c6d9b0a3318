// Starting other programs.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "base/result.h"

namespace sluice {

struct Program {
  std::vector<std::string> arguments;  // The first is its path.
  std::vector<std::string> variables;  // All of its environment.
  // What its descriptors 1, 2, 3... are copies of; -1 for /dev/null, as its input always is. It gets no others.
  std::vector<int> descriptors;
};

// In a session of its own, in /, with default signal handling. The cost does not grow with the caller's size.
Result<pid_t> spawn(const Program& program);

// False if the process is still there after that long. It need not be a child, and is not reaped.
bool await_exit(pid_t pid, std::chrono::milliseconds patience);

// For execve. The strings must outlive the result.
std::vector<char*> to_argv(const std::vector<std::string>& strings);

// A fixed PATH, and the caller's time zone and language: all that a daemon passes on.
std::vector<std::string> plain_environment();

// The folder that holds bin/ and libexec/, found from the running program so that an installation can be moved.
Result<std::string> installation_prefix();
std::string helper_program(std::string_view prefix, std::string_view name);

}  // namespace sluice
