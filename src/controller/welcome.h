// What an agent is told when it joins.
#pragma once

#include "base/ids.h"
#include "model/config.h"
#include "model/orders.pb.h"

namespace sluice {

pb::Welcome welcome_for(const Config& config, NodeId node);

}  // namespace sluice
