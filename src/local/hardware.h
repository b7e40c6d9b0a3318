#pragma once

#include "base/result.h"
#include "model/cluster.pb.h"

namespace sluice {

// This machine as a node, with its GPUs, as far as this process may use it.
Result<pb::NodeSpec> detect_hardware();

}  // namespace sluice
