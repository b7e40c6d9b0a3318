// Counts what happens to jobs, for sdiag.
#pragma once

#include <cstdint>

#include "model/job.h"
#include "model/statistics.pb.h"

namespace sluice {

// One more of whatever it times.
void add_to_timing(pb::Statistics::Timing& timing, std::uint64_t amount);

// `before` is null for a record that is new, as is that of a task which leaves its array's range.
void count_change(pb::Statistics& counts, const Job* before, const Job& after);

}  // namespace sluice
