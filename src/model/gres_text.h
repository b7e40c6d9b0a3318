// Generic resources and CPU ids, as listings and variables show them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/cluster.pb.h"

namespace sluice {

using GresShares = google::protobuf::RepeatedPtrField<pb::GresShare>;
using Shares = google::protobuf::RepeatedPtrField<pb::Share>;
using TrackedGres = google::protobuf::RepeatedPtrField<std::string>;

// 0-3,8. The numbers must be rising.
std::string fold_ids(std::span<const std::uint32_t> ids);
std::string cpu_ids_text(const pb::Share& share);

// gpu:a100:2. For a node, with the sockets that its devices are near: gpu:a100:2(S:0-1).
std::string gres_text(const pb::Gres& gres);
std::string gres_text(const pb::NodeSpec& node);
// gpu:a100:2(IDX:0-1),tmp:10G
std::string gres_text(const GresShares& shares);
// As GresUsed, which is the same but for GPUs without a type: gpu:(null):0(IDX:N/A).
std::string used_gres_text(const pb::NodeView& node);
// Of all the nodes together, without indices.
std::string total_gres_text(const Shares& shares);

// As TresPerNode and its kin: gres/gpu:a100:2, and for each task gres/gpu:a100=2.
std::string requested_gres_text(const pb::Request& request, pb::GresRequest::Per per);
// As --gpus and its kin take it: a100:2.
std::string requested_gpus_text(const pb::Request& request, pb::GresRequest::Per per);
// cpu=4,gres/gpu=1
std::string tres_per_task_text(const pb::Request& request);

// The items of a list of trackable resources, each after a comma: ",gres/gpu=2,gres/gpu:a100=2".
std::string gres_tres(const pb::NodeSpec& node, const TrackedGres& tracked);
std::string gres_tres(const GresShares& shares, const TrackedGres& tracked);
std::string gres_tres(const Shares& shares, const TrackedGres& tracked);
// The least that an admitted request comes to.
std::string gres_tres(const pb::Request& request);

}  // namespace sluice
