// The queue as JSON, for squeue and `scontrol show job`.
#pragma once

#include <cstdint>

#include "base/result.h"
#include "commands/command_line.h"
#include "commands/listing/job_query.h"

namespace sluice {

enum class QueueDocument : std::uint8_t { kJobs, kStates, kSteps };

// The words are the command's own, for the document's "meta".
Result<> print_queue_json(Console& console, JobQuery query, QueueDocument document, Words words);

}  // namespace sluice
