// Slurm's error messages. Scripts and workflow tools match them, so they are exact.
#pragma once

#include <string_view>

namespace sluice::message {

inline constexpr std::string_view kAccessDenied = "Access/permission denied";
inline constexpr std::string_view kAlreadyDone = "Job/step already completing or completed";
inline constexpr std::string_view kBadAccount = "Invalid account or account/partition combination specified";
inline constexpr std::string_view kBadArray = "Invalid job array specification";
inline constexpr std::string_view kBadCpuCount = "More processors requested than permitted";
inline constexpr std::string_view kBadDependency = "Job dependency problem";
inline constexpr std::string_view kBadFeature = "Invalid feature specification";
inline constexpr std::string_view kBadGres = "Invalid generic resource (gres) specification";
inline constexpr std::string_view kBadJobId = "Invalid job id specified";
inline constexpr std::string_view kBadLicense = "Invalid license specification";
inline constexpr std::string_view kBadMemory = "Memory required by task is not available";
inline constexpr std::string_view kBadNodeCount = "Node count specification invalid";
inline constexpr std::string_view kBadNodeName = "Invalid node name specified";
inline constexpr std::string_view kBadNodeState = "Invalid node state specified";
inline constexpr std::string_view kBadPartition = "Invalid partition name specified";
inline constexpr std::string_view kBadQos = "Invalid qos specification";
inline constexpr std::string_view kBadTimeLimit = "Requested time limit is invalid (missing or exceeds some limit)";
inline constexpr std::string_view kBadTimeMin = "Invalid --time-min specification";
inline constexpr std::string_view kCircularDependency = "Circular job dependency";
inline constexpr std::string_view kDisabled = "Requested operation is presently disabled";
inline constexpr std::string_view kGroupNotAllowed = "User's group not permitted to use this partition";
inline constexpr std::string_view kJobFinished = "Job has already finished";
inline constexpr std::string_view kJobNotPending = "Job is no longer pending execution";
inline constexpr std::string_view kJobNotRunning = "Job is not running";
inline constexpr std::string_view kJobNotSuspended = "Job is not suspended";
inline constexpr std::string_view kJobPending = "Job is pending execution";
inline constexpr std::string_view kNoController = "Unable to contact slurm controller (connect failure)";
inline constexpr std::string_view kNoDefaultPartition = "No partition specified or system default partition";
inline constexpr std::string_view kNoSuchNodes = "Requested node configuration is not available";
inline constexpr std::string_view kNodesBusy = "Requested nodes are busy";
inline constexpr std::string_view kNodesNotInPartition = "Requested nodes not in this partition";
inline constexpr std::string_view kNotWholeHetJob =
    "Operation not permitted on individual component of heterogeneous job";
inline constexpr std::string_view kPartitionClosed = "Required partition not available (inactive or drain)";
inline constexpr std::string_view kPartitionInUse = "Partition is in use";
inline constexpr std::string_view kTimedOut = "Socket timed out on send/recv operation";
inline constexpr std::string_view kUnknownUser = "Invalid user: ";  // Followed by the name.

}  // namespace sluice::message
