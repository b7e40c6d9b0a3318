// How a command calls the controller.
#pragma once

#include <functional>

#include "base/result.h"
#include "base/time.h"
#include "model/problem.h"
#include "wire/cluster_folder.h"
#include "wire/command.pb.h"

namespace sluice {

// Waits through a restart of the controller, and repeats the call if the restart cut it off. A Problem in the reply
// comes back as the error.
Result<pb::Reply> call_controller(pb::Call call, const ClusterFolder& folder = ClusterFolder::find());

// For an answer in parts. Once a part has been taken, the call is not repeated.
using ReplySink = std::function<Result<>(pb::Reply& part)>;
Result<> call_controller(pb::Call call, const ReplySink& sink, const ClusterFolder& folder = ClusterFolder::find());

// For callers that keep a line of their own.
Seconds controller_patience();
Result<> check_size(const pb::Call& call);
Failure no_controller(const Error& cause);

// One attempt, for those who ask whether the controller is there.
Result<pb::Pong> ping_controller(const ClusterFolder& folder = ClusterFolder::find());

}  // namespace sluice
