// The variables that describe a job, in the form of Launch.job_variables.
#pragma once

#include <string>
#include <string_view>

#include "model/job.h"
#include "schedule/inventory.h"

namespace sluice {

// One that does not apply is removed, so that a job submitted from another does not inherit that one's value.
std::string job_variables(const Job& job, const pb::Details& details, const IndexSet* array,
                          const Inventory& inventory);
// Those that only its script gets, as the one task on the first node. Steps and salloc's command do not.
std::string script_variables(const Job& job);

std::string default_variables(const Job& job);

}  // namespace sluice
