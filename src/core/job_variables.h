// The variables that tell a script about its job, in the form of Launch.job_variables.
#pragma once

#include <string>
#include <string_view>

#include "model/job.h"

namespace sluice {

// One that does not apply is removed, so that a job submitted from another does not inherit that one's value.
std::string job_variables(const Job& job, const pb::Details& details, const IndexSet* array, std::string_view cluster);

std::string default_variables(const Job& job);

}  // namespace sluice
