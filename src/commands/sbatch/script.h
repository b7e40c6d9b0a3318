// Finding and reading a batch script, and refusing one that could not run.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace sluice {

struct Script {
  std::string text;
  std::string path;      // As found. Empty for --wrap and standard input.
  std::string job_name;  // What the job is called unless it is given a name.

  [[nodiscard]] std::string_view origin() const { return path.empty() ? std::string_view{"stdin"} : path; }
};

// A name without a slash is also looked for in PATH.
Result<Script> script_from_file(const std::string& name);
Result<Script> script_from_input();
Script script_from_command(std::string_view command);

}  // namespace sluice
