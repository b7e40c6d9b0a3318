// Generic resources as users and administrators write them, and what a request for GPUs implies.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/cluster.pb.h"

namespace sluice {

inline constexpr std::string_view kGpu = "gpu";

// The variables that name a task's GPUs to each vendor's runtime.
inline constexpr std::string_view kCudaVariable = "CUDA_VISIBLE_DEVICES";
inline constexpr std::string_view kRocmVariable = "ROCR_VISIBLE_DEVICES";
inline constexpr std::string_view kIntelVariable = "ZE_AFFINITY_MASK";
inline constexpr std::string_view kOpenClVariable = "GPU_DEVICE_ORDINAL";
inline constexpr std::array kGpuVariables{kCudaVariable, kRocmVariable, kIntelVariable, kOpenClVariable};

// On a node. Low enough that sums of counts cannot overflow.
inline constexpr std::uint64_t kMostGresCount = std::uint64_t{1} << 56;
inline constexpr std::size_t kMostGresKinds = 64;
inline constexpr std::uint32_t kMostDevices = 1024;  // Of one name.

// 4, or 2G for 2 * 1024^3.
std::optional<std::uint64_t> parse_gres_count(std::string_view text);

// NAME[:TYPE][:COUNT], perhaps after "gres/", and with = or : before the count.
Result<pb::GresRequest> parse_gres(std::string_view text, pb::GresRequest::Per per);

// Puts the entry in the place of those that it restates.
void restate_gres(pb::Request& request, const pb::GresRequest& entry);

// Before `changes` is merged into a request: takes out the lists that it replaces, and the counts of tasks and nodes
// that followed from them.
void make_way_for_gres(pb::Request& request, const pb::Request& changes);

// Of all types together.
std::uint64_t gres_per(const pb::Request& request, pb::GresRequest::Per per, std::string_view name = kGpu);
bool asks_for_gpus(const pb::Request& request);

// Fills in the counts of tasks, nodes and GPUs that follow from the others. It changes none that is stated.
void infer_from_gpus(pb::Request& request);

// Refuses counts that are out of all proportion, and a name that comes both with and without a type.
Result<> check_gres_entries(const pb::Request& request);
// Refuses a job whose counts contradict each other.
Result<> check_gpu_counts(const pb::Request& request);

// The GPUs of a share, rising.
std::vector<std::uint32_t> gpus_in(const pb::Share& share);

struct HeldGpu {
  std::uint32_t index = 0;
  const pb::Gres* kind = nullptr;
  const pb::Gres::Device* device = nullptr;  // Null if it has no files.
};
// The same, found among all of the node's.
std::vector<HeldGpu> gpus_among(const google::protobuf::RepeatedPtrField<pb::Gres>& gpus, const pb::Share& share);

}  // namespace sluice
