#include "node/memory_overrun.h"

#include "base/format.h"
#include "base/limits.h"
#include "base/memory_text.h"
#include "model/step.h"

namespace sluice {

// Tools look for "oom_kill event", for "oom-kill event", which older releases of Slurm print, and for
// "Exceeded job memory limit".
std::string describe(const MemoryOverrun& overrun, const pb::RunId& run) {
  using enum MemoryOverrun::Limit;
  const auto show = [](std::uint64_t bytes) { return format_mebibytes((bytes + kMebibyte / 2) / kMebibyte); };
  const std::string cause = overrun.reached == kNode
                                ? "The node ran out of memory, though the job was within its limit"
                                : format("Exceeded {} memory limit", overrun.reached == kStep ? "step" : "job");
  return format("Detected {} oom_kill event{} in StepId={}. {} of {}, with a peak of {} at the oom-kill event.",
                overrun.kills, overrun.kills == 1 ? "" : "s", step_label(run), cause, show(overrun.limit_bytes),
                show(overrun.peak_bytes));
}

}  // namespace sluice
