// Slurm's words for states, reasons and dependencies.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/job.pb.h"

namespace sluice {

std::string_view state_name(pb::JobState state);  // PENDING
std::string_view state_code(pb::JobState state);  // PD

// By name or code, in any letter case.
std::optional<pb::JobState> parse_job_state(std::string_view text);

std::string_view reason_name(pb::Reason reason);

std::string_view dependency_name(pb::Dependency::Kind kind);  // afterok

// afterok:12(unfulfilled),afterany:13_*(failed). Empty if there are none.
std::string describe(const pb::Dependencies& dependencies);

}  // namespace sluice
