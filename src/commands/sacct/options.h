// sacct's command line.
#pragma once

#include <expected>
#include <optional>
#include <string>

#include "base/time.h"
#include "commands/command_line.h"
#include "commands/listing/job_query.h"
#include "commands/listing/value_text.h"
#include "commands/output/table.h"

namespace sluice {

struct SacctOptions {
  JobQuery query;      // With its filters and its period.
  std::string fields;  // The list of --format.
  TableStyle table;
  ValueStyle values;
  std::optional<std::string> clusters;
  bool json = false;
  bool scripts = false;
  bool help_format = false;
  bool verbose = false;
};

// The error is the status to exit with.
std::expected<SacctOptions, int> read_sacct_options(Console& console, Words words);

}  // namespace sluice
