// sacct --json: jobs, each with its steps inside it.
#pragma once

#include "base/result.h"
#include "commands/command_line.h"
#include "commands/listing/job_query.h"

namespace sluice {

// The words are the command's own, for the document's "meta".
Result<> print_history_json(Console& console, JobQuery query, Words words);

}  // namespace sluice
