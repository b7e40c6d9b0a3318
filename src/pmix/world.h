// Starts OpenPMIx's server, and tells it of the step's ranks and where they are.
#pragma once

#include <pmix_server.h>

#include "base/result.h"
#include "wire/relay.pb.h"

namespace sluice {

// `folder` is for the library's and the ranks' own files. Gives the loopback port at which the library listens.
Result<std::uint16_t> start_library(pmix_server_module_t& module, const pb::StepPlan& plan, int part,
                                    const std::string& folder);

pmix_proc_t process_named(const std::string& world, pmix_rank_t rank);

}  // namespace sluice
