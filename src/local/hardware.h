#pragma once

#include "base/result.h"
#include "model/cluster.pb.h"

namespace sluice {

// A GPU driver can take seconds to start, or hang, so whoever needs only the nodes' names leaves it alone.
enum class Gpus : std::uint8_t { kDetect, kIgnore };

// This machine as a node, as far as this process may use it.
Result<pb::NodeSpec> detect_hardware(Gpus gpus);

}  // namespace sluice
