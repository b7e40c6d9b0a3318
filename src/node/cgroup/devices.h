// Keeps the processes of a group from opening certain devices. All others stay open to them.
#pragma once

#include "model/confinement.pb.h"
#include "node/cgroup/group.h"

namespace sluice::cgroup {

using Devices = google::protobuf::RepeatedPtrField<pb::Confinement::Device>;

// Version 1 has a list for this, and the unified hierarchy runs a BPF program. Both go with the group.
Result<> deny_devices(const Group& group, bool is_unified, const Devices& devices);

}  // namespace sluice::cgroup
