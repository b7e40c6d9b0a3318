// What a supervisor and the PMIx server that it starts have agreed on.
#pragma once

#include <string>

#include "wire/relay.pb.h"

namespace sluice {

// The server's descriptors: its link to the supervisor, and the socket at which its clients arrive.
inline constexpr int kPmixLink = 3;
inline constexpr int kPmixListener = 4;

// The servers' own namespace. Each has its part's number as its rank.
inline std::string pmix_server_name(const pb::StepPlan& plan) { return plan.mpi_name() + "-servers"; }

}  // namespace sluice
